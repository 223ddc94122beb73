// Implements the minimiser with Minuit2's MIGRAD (James and Roos, Comput. Phys. Commun. 10 (1975) 343). This
// is the only code that uses Minuit2.

#include <algorithm>
#include <cmath>
#include <string>

#include <Minuit2/FCNBase.h>
#include <Minuit2/FunctionMinimum.h>
#include <Minuit2/MnMigrad.h>
#include <Minuit2/MnPrint.h>

#include "jobs/fit/minuit_module.hpp"

namespace hemera {

namespace {

namespace minuit = ROOT::Minuit2;
using Problem = MinuitModule::Problem;
using Numbers = MinuitModule::Numbers;

/// One standard deviation corresponds to this rise of -ln L. Minuit calls it UP.
constexpr double rise = 0.5;

/// A free variable as Minuit sees it: measured from its start, in a unit of its own size. Minuit's smallest steps scale
/// with a variable's value, and its mappings of limits with 1 and with the limits' distance. A variable that is very
/// large or very small would otherwise lose its digits.
struct Axis {
    Axis(std::size_t place, const MinuitModule::Variable& given) : index(place), variable(given), unit(given.error) {
        constexpr double farthest_in_errors = 1e5;
        const auto if_near = [&](double distance) {
            return distance < farthest_in_errors * given.error ? distance : HUGE_VAL;
        };
        const double below = if_near(given.value - given.low);
        const double above = if_near(given.high - given.value);
        if (std::isfinite(below) != std::isfinite(above)) unit = std::max(unit, std::min(below, above));
        low = -below / unit;
        high = above / unit;
        for (const double limit : {low, high}) rounding += std::isfinite(limit) ? 1e-15 * (1 + std::abs(limit)) : 0;
    }

    /// The variable's value at Minuit's coordinate x. The start is reproduced to the last bit, so the likelihood need
    /// not be computed there again.
    double value_at(double x) const {
        if (std::abs(x) <= rounding) return variable.value;
        return std::clamp(variable.value + unit * x, variable.low, variable.high);
    }
    /// Whether x is beyond a limit that Minuit was not told of. The function is flat there.
    bool is_past_limit(double x) const {
        const double value = variable.value + unit * x;
        return (std::isinf(low) && value < variable.low) || (std::isinf(high) && value > variable.high);
    }

    std::size_t index;
    MinuitModule::Variable variable;
    double unit;
    /// The limits in Minuit's coordinate. One that is too far away to matter yet is infinite.
    double low;
    double high;
    /// The rounding error that Minuit's mapping of the limits may add to a coordinate.
    double rounding = 0;
};

/// The function of the free variables alone. Minuit mixes up the second derivatives if it knows of a fixed variable.
class Function : public minuit::FCNBase {
  public:
    explicit Function(const Problem& problem) : problem_(problem) {
        // Despite its name, this setting holds only for the calling thread.
        minuit::MnPrint::SetGlobalLevel(-1);
        for (std::size_t i = 0; i < problem.variables.size(); ++i) {
            start_.push_back(problem.variables[i].value);
            if (!problem.variables[i].is_fixed) free.emplace_back(i, problem.variables[i]);
        }
    }

    double Up() const override { return rise; }
    double operator()(const Numbers& point) const override { return problem_.value(whole(point)); }
    bool HasGradient() const override { return true; }
    Numbers Gradient(const Numbers& point) const override {
        const Numbers all = problem_.gradient(whole(point));
        Numbers slopes;
        for (auto x = point.begin(); const Axis& axis : free)
            slopes.push_back(axis.is_past_limit(*x++) ? 0 : all[axis.index] * axis.unit);
        return slopes;
    }
    bool HasG2() const override { return !problem_.hessian.empty(); }
    Numbers G2(const Numbers& /*point*/) const override {
        Numbers curvatures;
        for (const Axis& axis : free)
            curvatures.push_back(problem_.hessian[axis.index][axis.index] * axis.unit * axis.unit);
        return curvatures;
    }

    minuit::FunctionMinimum minimise(double distance) const {
        const auto count = static_cast<unsigned>(free.size());
        const unsigned most_calls = 1000 + 500 * count + 20 * count * count;
        // Minuit stops when the expected distance is below 0.002 times the tolerance times the rise.
        const double tolerance = distance / (0.002 * rise);
        // Strategy 1 takes second differences of the function, whose number grows as the square of the variables'.
        constexpr unsigned most_variables_for_strategy_1 = 20;
        const minuit::MnStrategy strategy(HasG2() || count > most_variables_for_strategy_1 ? 0 : 1);
        if (problem_.covariance.empty()) return minuit::MnMigrad(*this, parameters(), strategy)(most_calls, tolerance);
        minuit::MnUserCovariance covariance(count);
        for (unsigned a = 0; a < count; ++a) {
            for (unsigned b = 0; b <= a; ++b)
                covariance(a, b) = problem_.covariance[free[a].index][free[b].index] / free[a].unit / free[b].unit;
        }
        return minuit::MnMigrad(*this, {parameters(), covariance}, strategy)(most_calls, tolerance);
    }

    std::vector<Axis> free;

  private:
    Numbers whole(const Numbers& point) const {
        Numbers all = start_;
        for (std::size_t i = 0; i < free.size(); ++i) all[free[i].index] = free[i].value_at(point[i]);
        return all;
    }

    minuit::MnUserParameters parameters() const {
        minuit::MnUserParameters all;
        for (unsigned i = 0; i < free.size(); ++i) {
            const double low = free[i].low;
            const double high = free[i].high;
            all.Add(std::to_string(i), 0, free[i].variable.error / free[i].unit);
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
            const Axis& axis = function.free[i];
            variables[axis.index].value = axis.value_at(state.Value(i));
            if (state.Error(i) > 0 && std::isfinite(state.Error(i)))
                variables[axis.index].error = state.Error(i) * axis.unit;
        }
        return variables;
    }
};

}  // namespace

extern "C" const MinuitModule* hemera_open_minuit() {
    static const Module module;
    return &module;
}

}  // namespace hemera
