// The only code that uses Minuit2.

#include <cmath>
#include <string>

#include <Minuit2/FCNBase.h>
#include <Minuit2/FunctionMinimum.h>
#include <Minuit2/MinosError.h>
#include <Minuit2/MnMigrad.h>
#include <Minuit2/MnMinos.h>
#include <Minuit2/MnPrint.h>

#include "fit/minuit_module.hpp"

namespace hemera {

namespace {

namespace minuit = ROOT::Minuit2;
using Problem = MinuitModule::Problem;
using Numbers = MinuitModule::Numbers;

constexpr double rise = 0.5;

/// Of the free variables alone: Minuit mixes up the places of second derivatives if any is fixed.
class Function : public minuit::FCNBase {
  public:
    explicit Function(const Problem& problem) : problem_(problem) {
        minuit::MnPrint::SetGlobalLevel(-1);  // it holds for one thread
        for (std::size_t i = 0; i < problem.variables.size(); ++i) {
            start_.push_back(problem.variables[i].value);
            if (!problem.variables[i].is_fixed) free.push_back(i);
        }
    }

    double Up() const override { return rise; }
    double operator()(const Numbers& point) const override { return problem_.value(whole(point)); }
    bool HasGradient() const override { return true; }
    Numbers Gradient(const Numbers& point) const override {
        const Numbers all = problem_.gradient(whole(point));
        return of_free([&](std::size_t i) { return all[i]; });
    }
    bool HasG2() const override { return !problem_.hessian.empty(); }
    Numbers G2(const Numbers& /*point*/) const override {
        return of_free([&](std::size_t i) { return problem_.hessian[i][i]; });
    }

    minuit::FunctionMinimum minimise(double distance) const {
        const auto count = static_cast<unsigned>(free.size());
        const unsigned most_calls = 1000 + 500 * count + 20 * count * count;
        // Minuit stops at 0.002 times the tolerance times the rise.
        const double tolerance = distance / (0.002 * rise);
        if (problem_.covariance.empty()) return minuit::MnMigrad(*this, parameters())(most_calls, tolerance);
        minuit::MnUserCovariance covariance(count);
        for (unsigned a = 0; a < count; ++a) {
            for (unsigned b = 0; b <= a; ++b) covariance(a, b) = problem_.covariance[free[a]][free[b]];
        }
        return minuit::MnMigrad(*this, {parameters(), covariance}, minuit::MnStrategy(HasG2() ? 0 : 1))(most_calls,
                                                                                                        tolerance);
    }

    std::vector<std::size_t> free;

  private:
    Numbers whole(const Numbers& point) const {
        Numbers all = start_;
        for (std::size_t i = 0; i < free.size(); ++i) all[free[i]] = point[i];
        return all;
    }

    Numbers of_free(const std::function<double(std::size_t)>& value_of) const {
        Numbers values;
        for (const std::size_t i : free) values.push_back(value_of(i));
        return values;
    }

    minuit::MnUserParameters parameters() const {
        minuit::MnUserParameters all;
        for (unsigned i = 0; i < free.size(); ++i) {
            const auto& [value, error, low, high, is_fixed] = problem_.variables[free[i]];
            all.Add(std::to_string(i), value, error);
            if (std::isfinite(low) && std::isfinite(high)) {
                all.SetLimits(i, low, high);
            } else if (std::isfinite(low)) {
                all.SetLowerLimit(i, low);
            } else if (std::isfinite(high)) {
                all.SetUpperLimit(i, high);
            }
        }
        return all;
    }

    const Problem& problem_;
    Numbers start_;
};

class Module : public MinuitModule {
  public:
    std::vector<Variable> migrad(const Problem& problem, double distance) const override {
        const Function function(problem);
        std::vector<Variable> variables = problem.variables;
        if (function.free.empty()) return variables;
        const minuit::MnUserParameterState state = function.minimise(distance).UserState();
        for (unsigned i = 0; i < function.free.size(); ++i) {
            variables[function.free[i]].value = state.Value(i);
            if (state.Error(i) > 0 && std::isfinite(state.Error(i))) variables[function.free[i]].error = state.Error(i);
        }
        return variables;
    }

    std::vector<std::array<double, 2>> minos(const Problem& problem, double distance) const override {
        const Function function(problem);
        std::vector<std::array<double, 2>> ends(problem.variables.size(), {NAN, NAN});
        if (function.free.empty()) return ends;
        const minuit::FunctionMinimum found = function.minimise(distance);
        const bool has_stayed = found.IsValid() && std::abs(found.Fval()) < rise / 50;
        for (unsigned i = 0; i < function.free.size() && has_stayed; ++i) {
            const minuit::MinosError error = minuit::MnMinos(function, found).Minos(i);
            ends[function.free[i]] = {error.LowerValid() || error.AtLowerLimit() ? error.Min() + error.Lower() : NAN,
                                      error.UpperValid() || error.AtUpperLimit() ? error.Min() + error.Upper() : NAN};
        }
        return ends;
    }
};

}  // namespace

extern "C" const MinuitModule* hemera_open_minuit() {
    static const Module module;
    return &module;
}

}  // namespace hemera
