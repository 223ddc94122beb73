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

/// Moves each free variable slightly inside its limits, because Minuit cannot leave a limit that it starts on.
FitVariables off_their_limits(FitVariables variables) {
    for (auto& [value, error, low, high, is_fixed] : variables) {
        const double margin = 1e-3 * std::min(error, high - low);
        if (!is_fixed) value = std::clamp(value, low + margin, high - margin);
    }
    return variables;
}

}  // namespace

Numbers FitResult::values() const {
    Numbers found;
    std::ranges::transform(parameters, std::back_inserter(found), &Parameter::value);
    return found;
}

Minimiser::Curvature Minimiser::Curvature::scaled_by(double factor) const {
    return {times(factor, hessian), times(1 / factor, inverse)};
}

Minimiser::Minimiser(Likelihood& likelihood, Steps steps, const std::optional<Curvature>& expected)
    : likelihood_(likelihood),
      is_large_(likelihood.events() >= events_of_large_fit),
      scale_(likelihood.effective_events_per_weight()),
      corrections_(likelihood.parameters().size(), 1) {
    const FitVariables start = first_variables(steps);
    std::ranges::transform(start, std::back_inserter(first_errors), &MinuitModule::Variable::error);
    std::optional<Shortcut> shortcut = expected ? descend_with(expected->scaled_by(scale_), start) : std::nullopt;
    if (!shortcut && is_large_) shortcut = descend_by_shortcut(start);
    const bool is_trusted = shortcut && shortcut->is_trusted;
    if (!is_trusted && !std::isfinite(at(values_of(start), EventSet::all).value)) {
        const std::string event = likelihood.first_impossible_event(values_of(start));
        throw InputError("{}, with the start values. Check their signs, and start where it is positive for all events.",
                         event.empty() ? "the likelihood or its gradient is not finite" : event);
    }
    if (!is_trusted) best_ = descend(problem_from(with_fitted_yields(start, EventSet::all), EventSet::all));
    if (shortcut && (!best_.failure.empty() || !(best_.value <= shortcut->minimum.value))) best_ = shortcut->minimum;
    if (!best_.failure.empty() && std::isfinite(at(values_of(start), EventSet::all).value)) {
        Minimum second = descend(problem_from(approached_in_stages(start), EventSet::all));
        if (second.failure.empty() && !(second.value > best_.value + acceptable_edm)) best_ = std::move(second);
    }
    conclude();
    if (result.failure.empty() && likelihood.is_weighted()) use_sandwich();
}

FitVariables Minimiser::first_variables(Steps steps) {
    const EventSet trial_set = is_large_ ? EventSet::subsample : EventSet::all;
    FitVariables given;
    for (const FitParameter& each : likelihood_.parameters()) {
        given.push_back({each.value, each.step, each.low, each.high, each.is_fixed});
        steps_.push_back(each.step);
    }
    FitVariables start = off_their_limits(given);
    const auto [value, gradient] = at(values_of(start), trial_set);
    if (steps == Steps::trusted || !std::isfinite(value)) return start;
    start = with_workable_errors(start, gradient, gradients(trial_set), static_cast<double>(likelihood_.events()));
    for (std::size_t i = 0; i < start.size(); ++i) {
        given[i].error = start[i].error;
        steps_[i] = std::max(steps_[i], start[i].error);
    }
    // A value that started on a limit was moved off it by a share of the card's step, which may have been far too much.
    given = off_their_limits(given);
    const bool is_better = at(values_of(given), trial_set).value < value;
    result.met_impossible_events = false;
    return is_better ? given : start;
}

Gradients Minimiser::gradients(EventSet event_set) {
    return [this, event_set](const Matrix& points) {
        Matrix found;
        for (auto& [value, gradient] : evaluate(points, event_set))
            found.push_back(std::isnan(value) ? Numbers(gradient.size(), NAN) : std::move(gradient));
        return found;
    };
}

std::vector<Likelihood::Evaluation> Minimiser::evaluate(const Matrix& points, EventSet event_set) {
    std::vector<Likelihood::Evaluation> found = likelihood_.at(points, event_set);
    for (auto& [value, gradient] : found) {
        value *= scale_;
        for (auto parameter = likelihood_.parameters().begin(); double& slope : gradient) {
            slope = parameter++->is_fixed ? 0 : scale_ * slope;
            if (!std::isfinite(slope + value)) value = NAN;
        }
        result.met_impossible_events = result.met_impossible_events || std::isnan(value);
    }
    return found;
}

Likelihood::Evaluation Minimiser::at(const Numbers& point, EventSet event_set) {
    constexpr std::size_t remembered = 8;
    for (const auto& [known, known_set, evaluation] : recent_) {
        if (known_set == event_set && known == point) return evaluation;
    }
    Likelihood::Evaluation found = evaluate({point}, event_set)[0];
    if (std::isnan(found.value)) found.gradient.assign(point.size(), 0);
    if (recent_.size() == remembered) recent_.pop_back();
    return std::get<2>(recent_.emplace_front(point, event_set, std::move(found)));
}

MinuitModule::Problem Minimiser::problem_from(FitVariables variables, EventSet event_set) {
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

FitVariables Minimiser::with_fitted_yields(const FitVariables& start, EventSet event_set) {
    FitVariables variables = start;
    const Numbers slopes = likelihood_.gradient_of_expected(values_of(start));
    for (std::size_t i = 0; i < start.size(); ++i) variables[i].is_fixed = start[i].is_fixed || slopes[i] == 0;
    variables = minuit_.migrad(problem_from(variables, event_set), 1);
    for (std::size_t i = 0; i < start.size(); ++i) {
        // A yield that has run to a limit is put back to its start. A yield of 0 would leave the fit blind to the shape
        // of its component.
        const bool is_stuck =
            std::min(variables[i].value - start[i].low, start[i].high - variables[i].value) < start[i].error;
        variables[i] = is_stuck || variables[i].is_fixed ? start[i] : variables[i];
    }
    return std::isfinite(at(values_of(variables), event_set).value) ? variables : start;
}

std::optional<Minimiser::Shortcut> Minimiser::descend_by_shortcut(const FitVariables& start) {
    constexpr double tolerated_change_of_variance = 0.2;
    if (!std::isfinite(at(values_of(start), EventSet::subsample).value)) return std::nullopt;
    Problem problem = problem_from(with_fitted_yields(start, EventSet::subsample), EventSet::subsample);
    problem.variables = minuit_.migrad(problem, 1e3 * wanted_edm);
    const Minimum of_subsample = examine(problem, EventSet::subsample);
    const Matrix& guess = of_subsample.problem.covariance;
    if (guess.empty() || std::ranges::count(of_subsample.is_at_limit, true) > 0) return std::nullopt;
    std::optional<Shortcut> end = descend_with({of_subsample.problem.hessian, guess}, problem.variables);
    for (std::size_t i = 0; end && i < start.size(); ++i) {
        const double variance = end->minimum.problem.covariance[i][i];
        end->is_trusted =
            end->is_trusted && std::abs(guess[i][i] - variance) <= tolerated_change_of_variance * variance;
    }
    return end;
}

std::optional<Minimiser::Shortcut> Minimiser::descend_with(const Curvature& curvature, const FitVariables& start) {
    if (!std::isfinite(at(values_of(start), EventSet::all).value)) return std::nullopt;
    Problem problem = problem_from(start, EventSet::all);
    problem.covariance = curvature.inverse;
    problem.hessian = curvature.hessian;
    Minimum end = descend(problem);
    if (!end.failure.empty()) return std::nullopt;
    return Shortcut{std::move(end), true};
}

Minimiser::Minimum Minimiser::descend(Problem problem) {
    for (int attempt = 1;; ++attempt) {
        problem.variables = minuit_.migrad(problem, wanted_edm);
        Minimum end = examine(problem, EventSet::all);
        if (end.failure.empty() || attempt == most_attempts) return end;
        const FitVariables restart = off_their_limits(problem.variables);
        if (!std::isfinite(at(values_of(restart), EventSet::all).value)) return end;
        problem = problem_from(restart, EventSet::all);
        if (std::ranges::count(end.is_at_limit, true) == 0) problem.covariance = end.problem.covariance;
    }
}

/// In one stage a variable may move by a few times its absolute value or its step, whichever is greater.
FitVariables Minimiser::approached_in_stages(FitVariables variables) {
    constexpr int most_stages = 30;
    constexpr double reach_in_sizes = 3;
    for (int stage = 0; stage < most_stages; ++stage) {
        FitVariables fenced = off_their_limits(variables);
        const double before = at(values_of(fenced), EventSet::all).value;
        for (auto step = steps_.begin(); MinuitModule::Variable& variable : fenced) {
            const double reach = reach_in_sizes * std::max(std::abs(variable.value), *step++);
            variable.low = std::max(variable.low, variable.value - reach);
            variable.high = std::min(variable.high, variable.value + reach);
        }
        if (!std::isfinite(before)) break;
        fenced = minuit_.migrad(problem_from(fenced, EventSet::all), 1);
        const double gain = before - at(values_of(fenced), EventSet::all).value;
        if (!(gain > 1)) break;
        for (std::size_t i = 0; i < fenced.size(); ++i) {
            variables[i].value = fenced[i].value;
            variables[i].error = std::min(fenced[i].error, fenced[i].high - fenced[i].low);
        }
    }
    const FitVariables inside = off_their_limits(variables);
    return std::isfinite(at(values_of(inside), EventSet::all).value) ? inside : variables;
}

Minimiser::Minimum Minimiser::examine(Problem problem, EventSet event_set) {
    const auto [value, gradient] = at(values_of(problem.variables), event_set);
    problem.hessian = hessian_of(problem.variables, gradient, gradients(event_set),
                                 is_large_ ? Differencing::forward : Differencing::central);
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
            const bool is_too_low = share > 0.1 && at(point, event_set).value - end.value < share * share / 50;
            if (is_too_low || error > 1e3 * (variables[i].high - variables[i].low)) return i;
        }
    }
    return std::nullopt;
}

void Minimiser::conclude() {
    result.failure = best_.failure;
    result.nll = best_.value / scale_;
    result.edm = best_.edm;
    for (const MinuitModule::Variable& variable : best_.problem.variables)
        result.parameters.push_back({variable.value});
    if (!result.failure.empty()) return;
    const Numbers gradient = at(result.values(), EventSet::all).gradient;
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
    const Matrix spread = times(scale_ * scale_, likelihood_.gradient_covariance(result.values()));
    const Matrix& inverse = best_.problem.covariance;
    const Matrix& plain = result.hesse_covariance = result.covariance;
    for (std::size_t i = 0; i < plain.size(); ++i) {
        result.covariance[i] = times(inverse, times(spread, inverse[i]));
        // A parameter at its limit is not in V. Its one-sided variance grows as it would if it alone were free.
        if (const double curvature = best_.problem.hessian[i][i]; best_.is_at_limit[i])
            result.covariance[i][i] = plain[i][i] * (curvature > 0 ? spread[i][i] / curvature : 1);
        if (plain[i][i] > 0) corrections_[i] = std::sqrt(result.covariance[i][i] / plain[i][i]);
        result.parameters[i].error *= corrections_[i];
    }
}

void Minimiser::add_minos() {
    HEMERA_EXPECT(result.failure.empty());
    Problem problem = problem_from(best_.problem.variables, EventSet::all);
    problem.variables = off_their_limits(problem.variables);
    if (std::ranges::count(best_.is_at_limit, true) == 0) problem.covariance = best_.problem.covariance;
    for (std::size_t i = 0; const auto& [low, high] : minuit_.minos(problem, wanted_edm)) {
        FitResult::Parameter& parameter = result.parameters[i];
        const MinuitModule::Variable& variable = problem.variables[i];
        if (!variable.is_fixed) {
            parameter.minos = {
                std::clamp((low - parameter.value) * corrections_[i], variable.low - parameter.value, 0.0),
                std::clamp((high - parameter.value) * corrections_[i], 0.0, variable.high - parameter.value)};
        }
        ++i;
    }
}

void Minimiser::add_profile(std::size_t parameter) {
    HEMERA_EXPECT(result.failure.empty() && parameter < result.parameters.size());
    constexpr int steps_each_way = 12;
    constexpr double reach_in_errors = 3;
    const MinuitModule::Variable best = best_.problem.variables[parameter];
    std::map<double, double> rises{{best.value, 0}};
    for (const double limit : {best.low, best.high}) {
        const double reach = reach_in_errors * result.parameters[parameter].error;
        const double length = std::clamp(limit - best.value, -reach, reach);
        FitVariables variables = best_.problem.variables;
        variables[parameter].is_fixed = true;
        for (int step = 1; step <= steps_each_way && std::abs(length) > 1e-3 * reach; ++step) {
            variables[parameter].value = std::clamp(best.value + length * step / steps_each_way, best.low, best.high);
            if (!std::isfinite(at(values_of(variables), EventSet::all).value)) break;
            variables = minuit_.migrad(problem_from(off_their_limits(variables), EventSet::all), 10 * wanted_edm);
            rises[variables[parameter].value] =
                (at(values_of(variables), EventSet::all).value - best_.value) / std::pow(corrections_[parameter], 2);
        }
    }
    FitResult::Profile& profile = result.profiles.emplace_back(FitResult::Profile{parameter});
    for (const auto& [value, rise] : rises) {
        profile.values.push_back(value);
        profile.rises.push_back(rise);
    }
}

}  // namespace hemera
