// Finds the minimum of -ln L from the card's start, and the parameters' errors.
#pragma once

#include "jobs/fit/descent.hpp"
#include "jobs/fit/fit_result.hpp"

namespace hemera {

/// The constructor runs the fit from the parameters' values.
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

    /// Replaces the covariance by the sandwich, which holds even if the model is wrong. Weighted events get it without
    /// being asked. It must come before any Profiler, whose results are stretched to agree with it.
    void use_sandwich();
    Curvature curvature() const {
        return Curvature{best_.problem.hessian, best_.problem.covariance}.scaled_by(1 / objective_.scale);
    }
    /// The variables at the minimum, with the objective's Hessian and its inverse.
    const MinuitModule::Problem& minimum() const { return best_.problem; }

    FitResult result;
    Descent descent;
    /// For each parameter, the ratio of its error to that from the Hessian alone. It is 1 without the sandwich.
    Numbers corrections;
    /// For each parameter, the guess of its error with which the fit started.
    Numbers first_errors;

  private:
    using Problem = MinuitModule::Problem;

    struct Shortcut {
        Minimum minimum;
        /// Whether the subsample or the summary agrees with all events. It does not if a signal is too rare or too
        /// narrow to show in it, and the minimum may then be a false one.
        bool is_trusted;
    };

    /// The card's values, moved off their limits and given errors of a workable size.
    FitVariables first_variables(Steps steps, EventSet trial_set);
    /// Searches with the summary, and ends with all events. The result is empty if the summary is of no use.
    std::optional<Shortcut> descend_by_summary(Steps steps);
    Minimum descend_without_summary(Steps steps, const std::optional<Curvature>& expected);
    /// If the `first` descent has failed or has leapt very far, this tries again in stages, and returns the better of
    /// the two.
    Minimum tried_in_stages(Minimum first, const FitVariables& start, EventSet event_set);
    /// Fits the yields alone, because yields that are far off would drag the shapes with them.
    FitVariables with_fitted_yields(const FitVariables& start, EventSet event_set);
    /// Fits the subsample, and starts the fit of all events from that minimum and Hessian. The result is empty if
    /// either fit fails.
    std::optional<Shortcut> descend_by_shortcut(const FitVariables& start);
    /// Starts MIGRAD with a known curvature. The result is empty if the fit fails.
    std::optional<Shortcut> descend_with(const Curvature& curvature, const FitVariables& start);
    /// Approaches the minimum in short stages. From a steep start, MIGRAD may otherwise leap past it onto a plateau.
    FitVariables approached_in_stages(FitVariables variables, EventSet event_set);
    /// Fills in `result` from the best minimum.
    void conclude();

    Likelihood& likelihood_;
    Objective& objective_ = descent.objective;
    const MinuitModule& minuit_ = minuit_module();
    /// Whether there are so many events that the subsample is fitted first.
    bool is_large_;
    Minimum best_;
};

}  // namespace hemera
