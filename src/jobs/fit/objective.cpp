#include "jobs/fit/objective.hpp"

#include <algorithm>

namespace hemera {

FitVariables off_their_limits(FitVariables variables) {
    for (auto& [value, error, low, high, is_fixed] : variables) {
        const double margin = 1e-3 * std::min(error, high - low);
        if (!is_fixed) value = std::clamp(value, low + margin, high - margin);
    }
    return variables;
}

Objective::Objective(Likelihood& likelihood)
    : scale(likelihood.effective_events_per_weight()), likelihood_(likelihood), tilt_(likelihood.parameters().size()) {}

Gradients Objective::gradients(EventSet event_set) {
    return [this, event_set](const Matrix& points) {
        Matrix found;
        for (auto& [value, gradient] : evaluate(points, event_set))
            found.push_back(std::isnan(value) ? Numbers(gradient.size(), NAN) : std::move(gradient));
        return found;
    };
}

std::vector<Likelihood::Evaluation> Objective::evaluate(const Matrix& points, EventSet event_set) {
    std::vector<Likelihood::Evaluation> found = likelihood_.at(points, event_set);
    for (auto& [value, gradient] : found) {
        value *= scale;
        for (auto parameter = likelihood_.parameters().begin(); double& slope : gradient) {
            slope = parameter++->is_fixed ? 0 : scale * slope;
            if (!std::isfinite(slope + value)) value = NAN;
        }
        met_impossible_events = met_impossible_events || std::isnan(value);
    }
    return found;
}

Likelihood::Evaluation Objective::at(const Numbers& point, EventSet event_set) {
    constexpr std::size_t remembered = 8;
    auto known = std::ranges::find_if(
        recent_, [&](const auto& each) { return std::get<1>(each) == event_set && std::get<0>(each) == point; });
    if (known == recent_.end()) {
        if (recent_.size() == remembered) recent_.pop_back();
        known = recent_.emplace(recent_.begin(), point, event_set, evaluate({point}, event_set)[0]);
    }
    Likelihood::Evaluation found = std::get<2>(*known);
    for (std::size_t i = 0; i < anchor_.size() && event_set == EventSet::summary; ++i) {
        found.value += tilt_[i] * (point[i] - anchor_[i]);
        found.gradient[i] += tilt_[i];
    }
    if (std::isnan(found.value)) found.gradient.assign(point.size(), 0);
    return found;
}

MinuitModule::Problem Objective::problem_from(FitVariables variables, EventSet event_set) {
    const double offset = at(values_of(variables), event_set).value;
    // Where the likelihood is not defined, Minuit meets a wall above all that it has seen.
    const auto value = [this, offset, event_set, highest = 0.0](const Numbers& point) mutable {
        const double rise = at(point, event_set).value - offset;
        highest = std::fmax(highest, rise);
        return std::isnan(rise) ? 2 * highest + 100 : rise;
    };
    return {value, [this, event_set](const Numbers& point) { return at(point, event_set).gradient; },
            std::move(variables)};
}

Numbers Objective::match_summary_at(const FitVariables& variables) {
    const Likelihood::Evaluation rough = at(values_of(variables), EventSet::summary);
    auto [value, change] = at(values_of(variables), EventSet::all);
    if (std::isnan(value + rough.value)) return {};
    if (anchor_.empty()) anchor_ = values_of(variables);
    for (std::size_t i = 0; i < tilt_.size(); ++i) {
        change[i] = variables[i].is_fixed ? 0 : change[i] - rough.gradient[i];
        tilt_[i] += change[i];
    }
    return change;
}

}  // namespace hemera
