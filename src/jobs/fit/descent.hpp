// Runs MIGRAD of Minuit (James and Roos, Comput. Phys. Commun. 10 (1975) 343). Whether it has ended at a minimum is
// decided here, from the exact gradient and its differences.
#pragma once

#include "jobs/fit/objective.hpp"

namespace hemera {

/// MIGRAD aims at this expected distance to the minimum, which is about 0.005 of an error away from it.
constexpr double wanted_edm = 1e-5;
/// A minimum is valid if the distance that follows from the exact gradient and the Hessian is below this.
constexpr double acceptable_edm = 5e-5;

/// The point at which MIGRAD has ended, with the Hessian there and the verdict on it.
struct Minimum {
    MinuitModule::Problem problem;
    std::vector<bool> is_at_limit{};
    double value = NAN;
    double edm = NAN;
    /// It is empty for a valid minimum.
    std::string failure{};
};

class Descent {
  public:
    using Problem = MinuitModule::Problem;

    /// `is_large` says that there are so many events that the gradient is almost linear.
    Descent(Likelihood& likelihood, bool is_large)
        : objective(likelihood), parameters_(likelihood.parameters()), is_large_(is_large) {}

    /// Runs MIGRAD, and restarts it a few times if its end is not a valid minimum.
    Minimum descend(Problem problem, EventSet event_set);
    /// Computes the Hessian at the problem's values, and decides whether they are a valid minimum.
    Minimum examine(Problem problem, EventSet event_set);
    /// Finds the minimum for all events, as closely as a profile needs it, from a start near it. `hessian` is that of a
    /// minimum nearby, or is empty.
    Minimum nearby_minimum(FitVariables start, Matrix hessian);

    Objective objective;
    /// For each parameter, the card's step, or a greater one if that was far too small.
    Numbers steps;
    /// Whether the summary has proved to be faithful, so that searches may use it.
    bool trusts_summary = false;

  private:
    /// Goes downhill from where MIGRAD has given up, as it may if the curvature is negative.
    FitVariables damped_descent(FitVariables variables, EventSet event_set);
    /// Finds a parameter along which -ln L does not rise as the Hessian predicts. Its curvature is then only rounding.
    std::optional<std::size_t> flat_parameter(const Minimum& end, EventSet event_set);

    std::vector<FitParameter> parameters_;
    bool is_large_;
};

}  // namespace hemera
