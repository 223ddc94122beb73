// Finds the minimum of -ln L and the parameters' errors. MIGRAD and MINOS are those of Minuit (James and Roos, Comput.
// Phys. Commun. 10 (1975) 343). Whether a fit is valid is decided here, from the exact gradient and its differences.
#pragma once

#include "jobs/fit/curvature.hpp"
#include "jobs/fit/likelihood.hpp"

namespace hemera {

struct FitResult {
    struct Parameter {
        double value;
        /// The symmetric error. It is 0 if the parameter is fixed or the fit has failed.
        double error = 0;
        bool is_at_limit = false;
        /// The distances to the ends of the MINOS interval. The first is negative, and one that was not found is NaN.
        std::optional<std::array<double, 2>> minos{};
    };
    /// The profile likelihood: the rise of -ln L along one parameter, with the others fitted again at each value.
    struct Profile {
        std::size_t parameter;
        Numbers values{};
        Numbers rises{};
    };

    Numbers values() const;

    /// The reason why the fit has failed. It is empty for a valid fit.
    std::string failure{};
    double nll = NAN;
    /// The expected distance to the minimum, g^T V g / 2, with the gradient g and the covariance V.
    double edm = NAN;
    std::vector<Parameter> parameters{};
    Matrix covariance{};
    /// If `covariance` is the sandwich, this is the one from the Hessian alone. Otherwise it is empty.
    Matrix hesse_covariance{};
    std::vector<Profile> profiles{};
    /// Whether, at some trial point, the density of an event was not positive.
    bool met_impossible_events = false;
};

/// The constructor runs the fit from the parameters' values. MINOS errors and profiles may then be added to a valid
/// fit.
class Minimiser {
  public:
    /// The parameters' steps are tested before the fit, unless they are the `first_errors` of a similar fit.
    enum class Steps : std::uint8_t { guessed, trusted };

    /// The second derivatives of -ln L, and their inverse. That has zeros for parameters that are fixed or at a limit.
    struct Curvature {
        /// The curvature of the likelihood of `factor` times as many events.
        Curvature scaled_by(double factor) const;

        Matrix hessian;
        Matrix inverse;
    };

    /// If the parameters start close to the minimum, the curvature that is `expected` there saves most evaluations.
    explicit Minimiser(Likelihood& likelihood, Steps steps = Steps::guessed,
                       const std::optional<Curvature>& expected = std::nullopt);
    /// A minimiser cannot be copied, since the functions that it gives to Minuit refer to it.
    Minimiser(const Minimiser&) = delete;
    Minimiser& operator=(const Minimiser&) = delete;

    /// Replaces the covariance by the sandwich, which holds even if the model is wrong. Weighted events get it without
    /// being asked. It must come before MINOS and profiles, which are stretched to agree with it.
    void use_sandwich();
    void add_minos();
    void add_profile(std::size_t parameter);
    Curvature curvature() const {
        return Curvature{best_.problem.hessian, best_.problem.covariance}.scaled_by(1 / scale_);
    }

    FitResult result;
    /// For each parameter, the guess of its error with which the fit started.
    Numbers first_errors;

  private:
    using Problem = MinuitModule::Problem;

    /// The point at which MIGRAD has ended, with the Hessian there and the verdict on it.
    struct Minimum {
        Problem problem;
        std::vector<bool> is_at_limit{};
        double value = NAN;
        double edm = NAN;
        std::string failure{};
    };

    struct Shortcut {
        Minimum minimum;
        /// Whether the subsample and all events give the same errors. They do not if a signal is too rare to show in
        /// the subsample, and the minimum may then be a false one.
        bool is_trusted;
    };

    /// Poses the problem for Minuit. Its function is -ln L minus the value at the start, so that no digits are lost.
    Problem problem_from(FitVariables variables, EventSet event_set);
    /// Evaluates -ln L times `scale_`. The value is NaN wherever it or its gradient is not finite.
    std::vector<Likelihood::Evaluation> evaluate(const Matrix& points, EventSet event_set);
    /// Evaluates one point, unless it is among the recent ones.
    Likelihood::Evaluation at(const Numbers& point, EventSet event_set);
    Gradients gradients(EventSet event_set);
    /// The card's values, moved off their limits and given errors of a workable size.
    FitVariables first_variables(Steps steps);
    /// Fits the yields alone, because yields that are far off would drag the shapes with them.
    FitVariables with_fitted_yields(const FitVariables& start, EventSet event_set);
    /// Fits the subsample, and starts the fit of all events from that minimum and Hessian. The result is empty if
    /// either fit fails.
    std::optional<Shortcut> descend_by_shortcut(const FitVariables& start);
    /// Starts MIGRAD with a known curvature. The result is empty if the fit fails.
    std::optional<Shortcut> descend_with(const Curvature& curvature, const FitVariables& start);
    /// Runs MIGRAD, and restarts it a few times if its end is not a valid minimum.
    Minimum descend(Problem problem);
    /// Approaches the minimum in short stages. From a steep start, MIGRAD may otherwise leap past it onto a plateau.
    FitVariables approached_in_stages(FitVariables variables);
    /// Computes the Hessian at the problem's values, and decides whether they are a valid minimum.
    Minimum examine(Problem problem, EventSet event_set);
    /// Finds a parameter along which -ln L does not rise as the Hessian predicts. Its curvature is then only rounding.
    std::optional<std::size_t> flat_parameter(const Minimum& end, EventSet event_set);
    /// Fills in `result` from the best minimum.
    void conclude();

    Likelihood& likelihood_;
    const MinuitModule& minuit_ = minuit_module();
    /// Whether there are so many events that the subsample is fitted first.
    bool is_large_;
    /// The factor on -ln L that makes a rise of 0.5 about one error, whatever the size of the weights.
    double scale_;
    /// For each parameter, the card's step, or a greater one if that was far too small.
    Numbers steps_;
    Minimum best_;
    /// For each parameter, the ratio of its error to that from the Hessian alone. It is 1 without the sandwich.
    Numbers corrections_;
    /// The last few evaluations. Minuit asks for the value and the gradient separately, but one pass gives both.
    std::deque<std::tuple<Numbers, EventSet, Likelihood::Evaluation>> recent_;
};

}  // namespace hemera
