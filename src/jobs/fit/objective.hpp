// The function that a fit minimises: -ln L, scaled so that a rise of 0.5 is about one error whatever the weights.
#pragma once

#include "jobs/fit/curvature.hpp"
#include "jobs/fit/likelihood.hpp"

namespace hemera {

/// Moves each free variable slightly inside its limits, because Minuit cannot leave a limit that it starts on.
FitVariables off_their_limits(FitVariables variables);

class Objective {
  public:
    explicit Objective(Likelihood& likelihood);
    /// The functions that Minuit gets refer to this object, so it cannot be copied.
    Objective(const Objective&) = delete;
    Objective& operator=(const Objective&) = delete;

    /// The value is NaN wherever it or its gradient is not finite.
    Likelihood::Evaluation at(const Numbers& point, EventSet event_set);
    double value_at(const FitVariables& variables, EventSet event_set) {
        return at(values_of(variables), event_set).value;
    }
    Gradients gradients(EventSet event_set);
    /// Poses the problem for Minuit. Its function is the rise from the start, so that no digits are lost.
    MinuitModule::Problem problem_from(FitVariables variables, EventSet event_set);

    /// Tilts the summary so that its gradient by the free variables is that of all events. It returns the change of
    /// that gradient, or nothing if the likelihood is not defined there.
    Numbers match_summary_at(const FitVariables& variables);

    /// The factor on -ln L.
    const double scale;
    /// Whether, at some trial point, the density of an event was not positive.
    bool met_impossible_events = false;

  private:
    std::vector<Likelihood::Evaluation> evaluate(const Matrix& points, EventSet event_set);

    Likelihood& likelihood_;
    /// The summary gets a linear term that is 0 at `anchor_` and has the slopes `tilt_`.
    Numbers tilt_;
    Numbers anchor_;
    /// The last few evaluations. Minuit asks for the value and the gradient separately, but one pass gives both.
    std::deque<std::tuple<Numbers, EventSet, Likelihood::Evaluation>> recent_;
};

}  // namespace hemera
