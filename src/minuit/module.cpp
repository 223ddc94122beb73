// The only code that uses Minuit2.

#include <cmath>
#include <string>

#include <Minuit2/FCNBase.h>
#include <Minuit2/FunctionMinimum.h>
#include <Minuit2/MinosError.h>
#include <Minuit2/MnHesse.h>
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

class Function : public minuit::FCNBase {
  public:
    Function(const Problem& problem, bool has_hessian) : problem_(problem), has_hessian_(has_hessian) {}

    double Up() const override { return rise; }
    double operator()(const Numbers& point) const override { return problem_.value(point); }
    bool HasGradient() const override { return true; }
    Numbers Gradient(const Numbers& point) const override { return problem_.gradient(point); }

    bool HasG2() const override { return !problem_.hessian.empty(); }
    Numbers G2(const Numbers& /*point*/) const override {
        Numbers diagonal;
        for (const Numbers& row : problem_.hessian) diagonal.push_back(row[diagonal.size()]);
        return diagonal;
    }

    bool HasHessian() const override { return has_hessian_; }
    Numbers Hessian(const Numbers& /*point*/) const override {
        Numbers all;
        for (const Numbers& row : problem_.hessian) all.insert(all.end(), row.begin(), row.end());
        return all;
    }

  private:
    const Problem& problem_;
    bool has_hessian_;
};

minuit::MnUserParameters parameters_of(const Problem& problem, bool with_limits) {
    minuit::MnUserParameters parameters;
    for (unsigned i = 0; const auto& [value, error, low, high, is_fixed] : problem.variables) {
        parameters.Add(std::to_string(i), value, error);
        if (is_fixed) {
            parameters.Fix(i);
        } else if (with_limits && std::isfinite(high - low)) {
            parameters.SetLimits(i, low, high);
        } else if (with_limits && std::isfinite(low)) {
            parameters.SetLowerLimit(i, low);
        } else if (with_limits && std::isfinite(high)) {
            parameters.SetUpperLimit(i, high);
        }
        ++i;
    }
    return parameters;
}

minuit::FunctionMinimum run_migrad(const Function& function, const Problem& problem, double distance) {
    const minuit::MnUserParameters parameters = parameters_of(problem, true);
    const unsigned count = parameters.VariableParameters();
    const unsigned most_calls = 1000 + 500 * count + 20 * count * count;
    // Minuit stops at 0.002 times the tolerance times the rise.
    const double tolerance = distance / (0.002 * rise);
    if (problem.covariance.empty()) return minuit::MnMigrad(function, parameters)(most_calls, tolerance);
    minuit::MnUserCovariance covariance(count);
    for (unsigned a = 0; a < count; ++a) {
        for (unsigned b = 0; b <= a; ++b)
            covariance(a, b) = problem.covariance[parameters.Trafo().ExtOfInt(a)][parameters.Trafo().ExtOfInt(b)];
    }
    return minuit::MnMigrad(function, {parameters, covariance}, minuit::MnStrategy(function.HasG2() ? 0 : 1))(
        most_calls, tolerance);
}

class Module : public MinuitModule {
  public:
    Module() { minuit::MnPrint::SetGlobalLevel(-1); }

    Minimum migrad(const Problem& problem, double distance) const override {
        const minuit::FunctionMinimum found = run_migrad({problem, false}, problem, distance);
        Minimum minimum{found.IsValid(), problem.variables};
        for (unsigned i = 0; Variable& variable : minimum.variables) {
            const minuit::MinuitParameter& parameter = found.UserState().Parameter(i++);
            variable.value = parameter.Value();
            if (parameter.Error() > 0 && std::isfinite(parameter.Error())) variable.error = parameter.Error();
        }
        return minimum;
    }

    std::optional<Matrix> hesse(const Problem& problem) const override {
        constexpr int accurate = 3;
        const minuit::MnUserParameterState state =
            minuit::MnHesse()(Function(problem, true), parameters_of(problem, false));
        if (state.CovarianceStatus() != accurate) return std::nullopt;
        Matrix covariance(problem.variables.size(), Numbers(problem.variables.size()));
        for (unsigned a = 0; a < state.VariableParameters(); ++a) {
            for (unsigned b = 0; b < state.VariableParameters(); ++b)
                covariance[state.ExtOfInt(a)][state.ExtOfInt(b)] = state.Covariance()(a, b);
        }
        return covariance;
    }

    std::vector<std::array<double, 2>> minos(const Problem& problem, double distance) const override {
        const Function function(problem, false);
        const minuit::FunctionMinimum found = run_migrad(function, problem, distance);
        std::vector<std::array<double, 2>> errors(problem.variables.size(), {NAN, NAN});
        for (unsigned i = 0; i < errors.size() && found.IsValid(); ++i) {
            if (problem.variables[i].is_fixed) continue;
            const minuit::MinosError error = minuit::MnMinos(function, found).Minos(i);
            const double shift = found.UserState().Value(i) - problem.variables[i].value;
            errors[i] = {error.LowerValid() || error.AtLowerLimit() ? shift + error.Lower() : NAN,
                         error.UpperValid() || error.AtUpperLimit() ? shift + error.Upper() : NAN};
        }
        return errors;
    }
};

}  // namespace

extern "C" const MinuitModule* hemera_open_minuit() {
    static const Module module;
    return &module;
}

}  // namespace hemera
