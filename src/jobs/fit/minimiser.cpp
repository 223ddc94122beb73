#include "jobs/fit/minimiser.hpp"

#include <algorithm>

#include "core/support/contracts.hpp"
#include "jobs/fit/first_steps.hpp"
#include "jobs/fit/matrices.hpp"

namespace hemera {

namespace {

/// With at least this many events, a fit of the subsample provides the start and the Hessian.
constexpr std::uint64_t events_of_large_fit = 1 << 18;

Numbers errors_guessed_for(const FitVariables& variables) {
    Numbers errors;
    std::ranges::transform(variables, std::back_inserter(errors), &MinuitModule::Variable::error);
    return errors;
}

bool have_similar_errors(const Matrix& guess, const Matrix& covariance) {
    constexpr double tolerated_change_of_variance = 0.2;
    for (std::size_t i = 0; i < guess.size(); ++i) {
        if (!(std::abs(guess[i][i] - covariance[i][i]) <= tolerated_change_of_variance * covariance[i][i]))
            return false;
    }
    return true;
}

}  // namespace

Minimiser::Curvature Minimiser::Curvature::scaled_by(double factor) const {
    return {times(factor, hessian), times(1 / factor, inverse)};
}

Minimiser::Minimiser(Likelihood& likelihood, Steps steps, const std::optional<Curvature>& expected)
    : descent(likelihood, likelihood.unbinned_events() >= events_of_large_fit),
      corrections(likelihood.parameters().size(), 1),
      likelihood_(likelihood),
      is_large_(likelihood.unbinned_events() >= events_of_large_fit) {
    std::optional<Shortcut> shortcut = !expected && likelihood.summarise() ? descend_by_summary(steps) : std::nullopt;
    descent.trusts_summary = shortcut && shortcut->is_trusted;
    best_ = descent.trusts_summary ? shortcut->minimum : descend_without_summary(steps, expected);
    if (shortcut && shortcut->minimum.failure.empty() &&
        !(best_.failure.empty() && best_.value <= shortcut->minimum.value))
        best_ = shortcut->minimum;
    conclude();
    if (result.failure.empty() && likelihood.is_weighted()) use_sandwich();
}

Minimum Minimiser::descend_without_summary(Steps steps, const std::optional<Curvature>& expected) {
    const FitVariables start = first_variables(steps, is_large_ ? EventSet::subsample : EventSet::all);
    first_errors = errors_guessed_for(start);
    std::optional<Shortcut> shortcut =
        expected ? descend_with(expected->scaled_by(objective_.scale), start) : std::nullopt;
    if (!shortcut && is_large_) shortcut = descend_by_shortcut(start);
    if (shortcut && shortcut->is_trusted) return shortcut->minimum;
    if (!std::isfinite(objective_.value_at(start, EventSet::all))) {
        const std::string event = likelihood_.first_impossible_event(values_of(start));
        throw InputError("{}, with the start values. Check their signs, and start where it is positive for all events.",
                         event.empty() ? "the likelihood or its gradient is not finite" : event);
    }
    Minimum end = descent.descend(objective_.problem_from(with_fitted_yields(start, EventSet::all), EventSet::all),
                                  EventSet::all);
    if (shortcut && (!end.failure.empty() || !(end.value <= shortcut->minimum.value))) return shortcut->minimum;
    return tried_in_stages(std::move(end), start, EventSet::all);
}

Minimum Minimiser::tried_in_stages(Minimum first, const FitVariables& start, EventSet event_set) {
    // After such a leap, the rounding on a plateau may look like a minimum.
    constexpr double suspect_leap_in_sizes = 1e5;
    bool has_leapt = false;
    for (std::size_t i = 0; i < start.size(); ++i) {
        const double size = std::max(std::abs(start[i].value), descent.steps[i]);
        has_leapt =
            has_leapt || std::abs(first.problem.variables[i].value - start[i].value) > suspect_leap_in_sizes * size;
    }
    if (first.failure.empty() && !has_leapt) return first;
    Minimum second =
        descent.descend(objective_.problem_from(approached_in_stages(start, event_set), event_set), event_set);
    return second.failure.empty() && !(second.value > first.value + acceptable_edm) ? second : first;
}

std::optional<Minimiser::Shortcut> Minimiser::descend_by_summary(Steps steps) {
    constexpr double tolerated_gain = 0.5;
    constexpr EventSet summary = EventSet::summary;
    const FitVariables start = first_variables(steps, summary);
    first_errors = errors_guessed_for(start);
    // A peak that is narrower than the summary's bins shows as a difference between the two likelihoods.
    const auto is_faithful_at = [&](const FitVariables& point) {
        const double tolerance = 0.5 + 1e-7 * static_cast<double>(likelihood_.events());
        return std::abs(objective_.value_at(point, EventSet::all) - objective_.value_at(point, summary)) < tolerance;
    };
    if (!is_faithful_at(start)) return std::nullopt;
    const Minimum rough = tried_in_stages(
        descent.descend(objective_.problem_from(with_fitted_yields(start, summary), summary), summary), start, summary);
    const FitVariables& variables = rough.problem.variables;
    if (!is_faithful_at(variables)) return std::nullopt;
    descent.trusts_summary = true;
    const double before = objective_.value_at(variables, EventSet::all);
    // Where the summary is faithful, a search with all events would fail as its own has.
    if (!rough.failure.empty())
        return Shortcut{descent.examine(objective_.problem_from(variables, EventSet::all), EventSet::all), true};

    Problem problem = objective_.problem_from(variables, EventSet::all);
    problem.covariance = rough.problem.covariance;
    problem.hessian = rough.problem.hessian;
    for (std::size_t i = 0; i < variables.size(); ++i)
        problem.variables[i].is_fixed = variables[i].is_fixed || rough.is_at_limit[i];
    FitVariables end = minuit_.migrad(problem, wanted_edm / 4);
    for (std::size_t i = 0; i < variables.size(); ++i) end[i] = rough.is_at_limit[i] ? variables[i] : end[i];
    // The errors of the variables set the steps of the Hessian, so they must be those with the others held fixed.
    for (std::size_t i = 0; i < end.size(); ++i)
        end[i].error = problem.hessian[i][i] > 0 ? 1 / std::sqrt(problem.hessian[i][i]) : end[i].error;
    Minimum exact = descent.examine(objective_.problem_from(end, EventSet::all), EventSet::all);
    if (!exact.failure.empty())
        exact = descent.descend(objective_.problem_from(off_their_limits(end), EventSet::all), EventSet::all);
    const bool is_trusted = exact.failure.empty() && before - exact.value < tolerated_gain;
    return Shortcut{std::move(exact), is_trusted};
}

FitVariables Minimiser::first_variables(Steps steps, EventSet trial_set) {
    descent.steps.clear();
    FitVariables given;
    for (const FitParameter& each : likelihood_.parameters()) {
        given.push_back({each.value, each.step, each.low, each.high, each.is_fixed});
        descent.steps.push_back(each.step);
    }
    FitVariables start = off_their_limits(given);
    const auto [value, gradient] = objective_.at(values_of(start), trial_set);
    if (steps == Steps::trusted || !std::isfinite(value)) return start;
    start = with_workable_errors(start, gradient, objective_.gradients(trial_set),
                                 static_cast<double>(likelihood_.events()));
    for (std::size_t i = 0; i < start.size(); ++i) {
        given[i].error = start[i].error;
        descent.steps[i] = std::max(descent.steps[i], start[i].error);
    }
    // A value that started on a limit was moved off it by a share of the card's step, which may have been far too much.
    given = off_their_limits(given);
    const bool is_better = objective_.value_at(given, trial_set) < value;
    objective_.met_impossible_events = false;
    return is_better ? given : start;
}

FitVariables Minimiser::with_fitted_yields(const FitVariables& start, EventSet event_set) {
    FitVariables variables = start;
    const Numbers slopes = likelihood_.gradient_of_expected(values_of(start));
    for (std::size_t i = 0; i < start.size(); ++i) variables[i].is_fixed = start[i].is_fixed || slopes[i] == 0;
    variables = minuit_.migrad(objective_.problem_from(variables, event_set), 1);
    for (std::size_t i = 0; i < start.size(); ++i) {
        // A yield that has run to a limit is put back to its start. A yield of 0 would leave the fit blind to the shape
        // of its component.
        const bool is_stuck =
            std::min(variables[i].value - start[i].low, start[i].high - variables[i].value) < start[i].error;
        variables[i] = is_stuck || variables[i].is_fixed ? start[i] : variables[i];
    }
    return std::isfinite(objective_.value_at(variables, event_set)) ? variables : start;
}

std::optional<Minimiser::Shortcut> Minimiser::descend_by_shortcut(const FitVariables& start) {
    if (!std::isfinite(objective_.value_at(start, EventSet::subsample))) return std::nullopt;
    Problem problem = objective_.problem_from(with_fitted_yields(start, EventSet::subsample), EventSet::subsample);
    problem.variables = minuit_.migrad(problem, 1e3 * wanted_edm);
    const Minimum of_subsample = descent.examine(problem, EventSet::subsample);
    const Matrix& guess = of_subsample.problem.covariance;
    if (guess.empty() || std::ranges::count(of_subsample.is_at_limit, true) > 0) return std::nullopt;
    std::optional<Shortcut> end = descend_with({of_subsample.problem.hessian, guess}, problem.variables);
    if (end) end->is_trusted = have_similar_errors(guess, end->minimum.problem.covariance);
    return end;
}

std::optional<Minimiser::Shortcut> Minimiser::descend_with(const Curvature& curvature, const FitVariables& start) {
    if (!std::isfinite(objective_.value_at(start, EventSet::all))) return std::nullopt;
    Problem problem = objective_.problem_from(start, EventSet::all);
    problem.covariance = curvature.inverse;
    problem.hessian = curvature.hessian;
    Minimum end = descent.descend(problem, EventSet::all);
    if (!end.failure.empty()) return std::nullopt;
    return Shortcut{std::move(end), true};
}

/// In one stage a variable may move by a few times its absolute value or its step, whichever is greater.
FitVariables Minimiser::approached_in_stages(FitVariables variables, EventSet event_set) {
    constexpr int most_stages = 30;
    constexpr double reach_in_sizes = 3;
    for (int stage = 0; stage < most_stages; ++stage) {
        FitVariables fenced = off_their_limits(variables);
        const double before = objective_.value_at(fenced, event_set);
        for (auto step = descent.steps.begin(); MinuitModule::Variable& variable : fenced) {
            const double reach = reach_in_sizes * std::max(std::abs(variable.value), *step++);
            variable.low = std::max(variable.low, variable.value - reach);
            variable.high = std::min(variable.high, variable.value + reach);
        }
        if (!std::isfinite(before)) break;
        fenced = minuit_.migrad(objective_.problem_from(fenced, event_set), 1);
        const double gain = before - objective_.value_at(fenced, event_set);
        if (!(gain > 1)) break;
        for (std::size_t i = 0; i < fenced.size(); ++i) {
            variables[i].value = fenced[i].value;
            variables[i].error = std::min(fenced[i].error, fenced[i].high - fenced[i].low);
        }
    }
    const FitVariables inside = off_their_limits(variables);
    return std::isfinite(objective_.value_at(inside, event_set)) ? inside : variables;
}

void Minimiser::conclude() {
    result.failure = best_.failure;
    result.met_impossible_events = objective_.met_impossible_events;
    result.nll = best_.value / objective_.scale;
    result.edm = best_.edm;
    for (const MinuitModule::Variable& variable : best_.problem.variables)
        result.parameters.push_back({variable.value});
    if (!result.failure.empty()) return;
    const Numbers gradient = objective_.at(result.values(), EventSet::all).gradient;
    result.covariance = best_.problem.covariance;
    for (std::size_t i = 0; FitResult::Parameter& parameter : result.parameters) {
        const double slope = std::abs(gradient[i]);
        parameter.is_at_limit = best_.is_at_limit[i];
        // At a limit, the error is the distance over which the slope and the curvature together add 0.5.
        if (parameter.is_at_limit)
            result.covariance[i][i] =
                std::pow(slope + std::sqrt(slope * slope + std::max(best_.problem.hessian[i][i], 0.0)), -2);
        parameter.error = std::sqrt(result.covariance[i][i]);
        ++i;
    }
}

/// With weights or with a wrong model, the inverse Hessian V is not the covariance. That is V C V, where C is the
/// covariance of the gradient (White, Econometrica 50 (1982) 1; Langenbruch, Eur. Phys. J. C82 (2022) 393).
void Minimiser::use_sandwich() {
    HEMERA_EXPECT(result.failure.empty());
    if (!result.hesse_covariance.empty()) return;
    const Matrix spread = times(objective_.scale * objective_.scale, likelihood_.gradient_covariance(result.values()));
    const Matrix& inverse = best_.problem.covariance;
    const Matrix& plain = result.hesse_covariance = result.covariance;
    for (std::size_t i = 0; i < plain.size(); ++i) {
        result.covariance[i] = times(inverse, times(spread, inverse[i]));
        // A parameter at its limit is not in V. Its one-sided variance grows as it would if it alone were free.
        if (const double curvature = best_.problem.hessian[i][i]; best_.is_at_limit[i])
            result.covariance[i][i] = plain[i][i] * (curvature > 0 ? spread[i][i] / curvature : 1);
        if (plain[i][i] > 0) corrections[i] = std::sqrt(result.covariance[i][i] / plain[i][i]);
        result.parameters[i].error *= corrections[i];
    }
}

}  // namespace hemera
