#include "jobs/fit/minimiser.hpp"

#include <algorithm>

#include "core/support/contracts.hpp"
#include "jobs/fit/first_steps.hpp"
#include "jobs/fit/matrices.hpp"

namespace hemera {

namespace {

/// MIGRAD aims at this expected distance to the minimum, which is about 0.005 of an error away from it.
constexpr double wanted_edm = 1e-5;
/// A fit is valid if the distance that follows from the exact gradient and the Hessian is below this.
constexpr double acceptable_edm = 5e-5;
constexpr int most_attempts = 4;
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
    : objective(likelihood),
      corrections(likelihood.parameters().size(), 1),
      likelihood_(likelihood),
      is_large_(likelihood.unbinned_events() >= events_of_large_fit) {
    std::optional<Shortcut> shortcut = !expected && likelihood.summarise() ? descend_by_summary(steps) : std::nullopt;
    objective.trusts_summary = shortcut && shortcut->is_trusted;
    best_ = objective.trusts_summary ? shortcut->minimum : descend_without_summary(steps, expected);
    if (shortcut && shortcut->minimum.failure.empty() &&
        !(best_.failure.empty() && best_.value <= shortcut->minimum.value))
        best_ = shortcut->minimum;
    conclude();
    if (result.failure.empty() && likelihood.is_weighted()) use_sandwich();
}

Minimiser::Minimum Minimiser::descend_without_summary(Steps steps, const std::optional<Curvature>& expected) {
    const FitVariables start = first_variables(steps, is_large_ ? EventSet::subsample : EventSet::all);
    first_errors = errors_guessed_for(start);
    std::optional<Shortcut> shortcut =
        expected ? descend_with(expected->scaled_by(objective.scale), start) : std::nullopt;
    if (!shortcut && is_large_) shortcut = descend_by_shortcut(start);
    if (shortcut && shortcut->is_trusted) return shortcut->minimum;
    if (!std::isfinite(objective.value_at(start, EventSet::all))) {
        const std::string event = likelihood_.first_impossible_event(values_of(start));
        throw InputError("{}, with the start values. Check their signs, and start where it is positive for all events.",
                         event.empty() ? "the likelihood or its gradient is not finite" : event);
    }
    Minimum end =
        descend(objective.problem_from(with_fitted_yields(start, EventSet::all), EventSet::all), EventSet::all);
    if (shortcut && (!end.failure.empty() || !(end.value <= shortcut->minimum.value))) return shortcut->minimum;
    return tried_in_stages(std::move(end), start, EventSet::all);
}

Minimiser::Minimum Minimiser::tried_in_stages(Minimum first, const FitVariables& start, EventSet event_set) {
    // After such a leap, the rounding on a plateau may look like a minimum.
    constexpr double suspect_leap_in_sizes = 1e5;
    bool has_leapt = false;
    for (std::size_t i = 0; i < start.size(); ++i) {
        const double size = std::max(std::abs(start[i].value), steps_[i]);
        has_leapt =
            has_leapt || std::abs(first.problem.variables[i].value - start[i].value) > suspect_leap_in_sizes * size;
    }
    if (first.failure.empty() && !has_leapt) return first;
    Minimum second = descend(objective.problem_from(approached_in_stages(start, event_set), event_set), event_set);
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
        return std::abs(objective.value_at(point, EventSet::all) - objective.value_at(point, summary)) < tolerance;
    };
    if (!is_faithful_at(start)) return std::nullopt;
    const Minimum rough = tried_in_stages(
        descend(objective.problem_from(with_fitted_yields(start, summary), summary), summary), start, summary);
    const FitVariables& variables = rough.problem.variables;
    if (!is_faithful_at(variables)) return std::nullopt;
    const double before = objective.value_at(variables, EventSet::all);
    // Where the summary is faithful, a search with all events would fail as its own has.
    if (!rough.failure.empty())
        return Shortcut{examine(objective.problem_from(variables, EventSet::all), EventSet::all), true};

    Problem problem = objective.problem_from(variables, EventSet::all);
    problem.covariance = rough.problem.covariance;
    problem.hessian = rough.problem.hessian;
    for (std::size_t i = 0; i < variables.size(); ++i)
        problem.variables[i].is_fixed = variables[i].is_fixed || rough.is_at_limit[i];
    FitVariables end = minuit_.migrad(problem, wanted_edm / 4);
    for (std::size_t i = 0; i < variables.size(); ++i) end[i] = rough.is_at_limit[i] ? variables[i] : end[i];
    Minimum exact = examine(objective.problem_from(end, EventSet::all), EventSet::all);
    if (!exact.failure.empty())
        exact = descend(objective.problem_from(off_their_limits(end), EventSet::all), EventSet::all);
    const bool is_trusted = exact.failure.empty() && before - exact.value < tolerated_gain;
    return Shortcut{std::move(exact), is_trusted};
}

FitVariables Minimiser::first_variables(Steps steps, EventSet trial_set) {
    steps_.clear();
    FitVariables given;
    for (const FitParameter& each : likelihood_.parameters()) {
        given.push_back({each.value, each.step, each.low, each.high, each.is_fixed});
        steps_.push_back(each.step);
    }
    FitVariables start = off_their_limits(given);
    const auto [value, gradient] = objective.at(values_of(start), trial_set);
    if (steps == Steps::trusted || !std::isfinite(value)) return start;
    start = with_workable_errors(start, gradient, objective.gradients(trial_set),
                                 static_cast<double>(likelihood_.events()));
    for (std::size_t i = 0; i < start.size(); ++i) {
        given[i].error = start[i].error;
        steps_[i] = std::max(steps_[i], start[i].error);
    }
    // A value that started on a limit was moved off it by a share of the card's step, which may have been far too much.
    given = off_their_limits(given);
    const bool is_better = objective.value_at(given, trial_set) < value;
    objective.met_impossible_events = false;
    return is_better ? given : start;
}

FitVariables Minimiser::with_fitted_yields(const FitVariables& start, EventSet event_set) {
    FitVariables variables = start;
    const Numbers slopes = likelihood_.gradient_of_expected(values_of(start));
    for (std::size_t i = 0; i < start.size(); ++i) variables[i].is_fixed = start[i].is_fixed || slopes[i] == 0;
    variables = minuit_.migrad(objective.problem_from(variables, event_set), 1);
    for (std::size_t i = 0; i < start.size(); ++i) {
        // A yield that has run to a limit is put back to its start. A yield of 0 would leave the fit blind to the shape
        // of its component.
        const bool is_stuck =
            std::min(variables[i].value - start[i].low, start[i].high - variables[i].value) < start[i].error;
        variables[i] = is_stuck || variables[i].is_fixed ? start[i] : variables[i];
    }
    return std::isfinite(objective.value_at(variables, event_set)) ? variables : start;
}

std::optional<Minimiser::Shortcut> Minimiser::descend_by_shortcut(const FitVariables& start) {
    if (!std::isfinite(objective.value_at(start, EventSet::subsample))) return std::nullopt;
    Problem problem = objective.problem_from(with_fitted_yields(start, EventSet::subsample), EventSet::subsample);
    problem.variables = minuit_.migrad(problem, 1e3 * wanted_edm);
    const Minimum of_subsample = examine(problem, EventSet::subsample);
    const Matrix& guess = of_subsample.problem.covariance;
    if (guess.empty() || std::ranges::count(of_subsample.is_at_limit, true) > 0) return std::nullopt;
    std::optional<Shortcut> end = descend_with({of_subsample.problem.hessian, guess}, problem.variables);
    if (end) end->is_trusted = have_similar_errors(guess, end->minimum.problem.covariance);
    return end;
}

std::optional<Minimiser::Shortcut> Minimiser::descend_with(const Curvature& curvature, const FitVariables& start) {
    if (!std::isfinite(objective.value_at(start, EventSet::all))) return std::nullopt;
    Problem problem = objective.problem_from(start, EventSet::all);
    problem.covariance = curvature.inverse;
    problem.hessian = curvature.hessian;
    Minimum end = descend(problem, EventSet::all);
    if (!end.failure.empty()) return std::nullopt;
    return Shortcut{std::move(end), true};
}

Minimiser::Minimum Minimiser::descend(Problem problem, EventSet event_set) {
    for (int attempt = 1;; ++attempt) {
        problem.variables = minuit_.migrad(problem, wanted_edm);
        Minimum end = examine(problem, event_set);
        if (end.failure.empty() || attempt == most_attempts) return end;
        const FitVariables restart = off_their_limits(problem.variables);
        if (!std::isfinite(objective.value_at(restart, event_set))) return end;
        problem = objective.problem_from(restart, event_set);
        if (std::ranges::count(end.is_at_limit, true) == 0) problem.covariance = end.problem.covariance;
    }
}

/// In one stage a variable may move by a few times its absolute value or its step, whichever is greater.
FitVariables Minimiser::approached_in_stages(FitVariables variables, EventSet event_set) {
    constexpr int most_stages = 30;
    constexpr double reach_in_sizes = 3;
    for (int stage = 0; stage < most_stages; ++stage) {
        FitVariables fenced = off_their_limits(variables);
        const double before = objective.value_at(fenced, event_set);
        for (auto step = steps_.begin(); MinuitModule::Variable& variable : fenced) {
            const double reach = reach_in_sizes * std::max(std::abs(variable.value), *step++);
            variable.low = std::max(variable.low, variable.value - reach);
            variable.high = std::min(variable.high, variable.value + reach);
        }
        if (!std::isfinite(before)) break;
        fenced = minuit_.migrad(objective.problem_from(fenced, event_set), 1);
        const double gain = before - objective.value_at(fenced, event_set);
        if (!(gain > 1)) break;
        for (std::size_t i = 0; i < fenced.size(); ++i) {
            variables[i].value = fenced[i].value;
            variables[i].error = std::min(fenced[i].error, fenced[i].high - fenced[i].low);
        }
    }
    const FitVariables inside = off_their_limits(variables);
    return std::isfinite(objective.value_at(inside, event_set)) ? inside : variables;
}

Minimiser::Minimum Minimiser::examine(Problem problem, EventSet event_set) {
    const auto [value, gradient] = objective.at(values_of(problem.variables), event_set);
    problem.hessian =
        hessian_of(problem.variables, gradient, objective.gradients(event_set),
                   is_large_ && event_set != EventSet::summary ? Differencing::forward : Differencing::central);
    Minimum end{std::move(problem), {}, value};
    FitVariables inside = end.problem.variables;
    for (std::size_t i = 0; i < inside.size(); ++i) {
        // A variable is at its limit if that is close, and the minimum along this axis lies beyond it or almost on it.
        const double curvature = end.problem.hessian[i][i];
        const double below = inside[i].value - inside[i].low;
        const double above = inside[i].high - inside[i].value;
        const double room = std::min(below, above);
        const double outward = below < above ? gradient[i] : -gradient[i];
        const bool is_pressed = outward > 0 && room * outward < 100 * wanted_edm && room * curvature < outward;
        const bool is_touched = curvature > 0 && room * room * curvature < 10 * wanted_edm;
        const bool is_close = room < std::min(steps_[i], (below + above) / 50);
        end.is_at_limit.push_back(!inside[i].is_fixed && is_close && (is_pressed || is_touched));
        inside[i].is_fixed = inside[i].is_fixed || end.is_at_limit[i];
    }
    auto [covariance, culprit] = inverse_of(end.problem.hessian, inside);
    end.problem.covariance = std::move(covariance);
    if (const std::optional<std::size_t> flat =
            end.problem.covariance.empty() ? culprit : flat_parameter(end, event_set)) {
        end.problem.covariance.clear();
        end.failure = fmt::format(
            "the likelihood has no single maximum in {} where it ended. That parameter may not matter, or only "
            "together with others: fix one, give it limits, or start elsewhere",
            likelihood_.parameters()[*flat].name);
        return end;
    }
    end.edm = scalar_product(gradient, times(end.problem.covariance, gradient)) / 2;
    if (!(end.edm < acceptable_edm) || std::isnan(value))
        end.failure = fmt::format(
            "it ended an expected {:.2g} above the minimum. Start elsewhere, or give the parameters limits", end.edm);
    return end;
}

std::optional<std::size_t> Minimiser::flat_parameter(const Minimum& end, EventSet event_set) {
    const FitVariables& variables = end.problem.variables;
    const Matrix& covariance = end.problem.covariance;
    for (std::size_t i = 0; i < variables.size(); ++i) {
        const double error = std::sqrt(covariance[i][i]);
        const double size = std::max(std::abs(variables[i].value), 10 * likelihood_.parameters()[i].step);
        if (error <= size && covariance[i][i] * end.problem.hessian[i][i] < 1e4) continue;
        for (const double side : {-1 / error, 1 / error}) {
            // The probe goes one error along the valley, or the share of that distance which the limits allow.
            double share = 1;
            for (std::size_t j = 0; j < variables.size(); ++j) {
                const double move = side * covariance[i][j];
                if (move != 0)
                    share = std::min(share,
                                     ((move < 0 ? variables[j].low : variables[j].high) - variables[j].value) / move);
            }
            Numbers point = values_of(variables);
            for (std::size_t j = 0; j < point.size(); ++j) point[j] += share * side * covariance[i][j];
            const bool is_too_low =
                share > 0.1 && objective.at(point, event_set).value - end.value < share * share / 50;
            if (is_too_low || error > 1e3 * (variables[i].high - variables[i].low)) return i;
        }
    }
    return std::nullopt;
}

void Minimiser::conclude() {
    result.failure = best_.failure;
    result.met_impossible_events = objective.met_impossible_events;
    result.nll = best_.value / objective.scale;
    result.edm = best_.edm;
    for (const MinuitModule::Variable& variable : best_.problem.variables)
        result.parameters.push_back({variable.value});
    if (!result.failure.empty()) return;
    const Numbers gradient = objective.at(result.values(), EventSet::all).gradient;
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
    const Matrix spread = times(objective.scale * objective.scale, likelihood_.gradient_covariance(result.values()));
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
