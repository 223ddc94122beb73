#pragma once

#include "fit/likelihood.hpp"
#include "fit/minuit_module.hpp"

namespace hemera {

struct FitResult {
    struct Parameter {
        double value;
        /// 0 if it is fixed, or the fit has failed.
        double error = 0;
        bool is_at_limit = false;
        std::optional<std::array<double, 2>> minos{};
    };
    /// The rise of the negative log-likelihood along one parameter, with the others at their best.
    struct Profile {
        std::size_t parameter;
        Numbers values{};
        Numbers rises{};
    };

    Numbers values() const;

    /// Empty for a valid fit.
    std::string failure{};
    double nll = NAN;
    /// The expected distance to the minimum.
    double edm = NAN;
    std::vector<Parameter> parameters{};
    Matrix covariance{};
    std::vector<Profile> profiles{};
    /// Some trial point had an event whose density was not positive.
    bool met_impossible_events = false;
};

/// MIGRAD and HESSE from the parameters' own values; and then, for a valid fit, whatever is asked for.
class Minimiser {
  public:
    explicit Minimiser(Likelihood& likelihood);

    void add_minos();
    void add_profile(std::size_t parameter);

    FitResult result;

  private:
    using Problem = MinuitModule::Problem;

    /// Its values are differences from that at its start, which keeps their digits.
    Problem problem_from(std::vector<MinuitModule::Variable> variables, bool is_rough);
    const Likelihood::Evaluation& at(const Numbers& point, bool is_rough);
    /// Gives the problem its Hessian and, if that is positive definite away from the limits, its covariance.
    void add_curvature(Problem& problem, bool is_rough);
    Matrix hessian_of(const Problem& problem, bool is_rough);
    /// Whether the problem stands at a minimum. It fills in the result.
    bool conclude(const Problem& problem);
    void correct_for_weights();

    Likelihood& likelihood_;
    const MinuitModule& minuit_ = minuit_module();
    bool is_large_;
    Problem final_;
    std::vector<bool> is_at_limit_;
    /// By parameter: its error over what the curvature alone gives.
    Numbers corrections_;
    /// Minuit asks for the value and for the gradient apart.
    std::deque<std::tuple<Numbers, bool, Likelihood::Evaluation>> recent_;
};

}  // namespace hemera
