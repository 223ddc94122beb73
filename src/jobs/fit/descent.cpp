#include "jobs/fit/descent.hpp"

#include <algorithm>

#include "jobs/fit/matrices.hpp"

namespace hemera {

Minimum Descent::descend(Problem problem, EventSet event_set) {
    constexpr int most_attempts = 4;
    for (int attempt = 1;; ++attempt) {
        problem.variables = minuit_module().migrad(problem, wanted_edm);
        Minimum end = examine(problem, event_set);
        if (end.failure.empty() || attempt == most_attempts) return end;
        const FitVariables restart = off_their_limits(damped_descent(problem.variables, event_set));
        if (!std::isfinite(objective.value_at(restart, event_set))) return end;
        problem = objective.problem_from(restart, event_set);
        if (std::ranges::count(end.is_at_limit, true) == 0) problem.covariance = end.problem.covariance;
    }
}

/// This is Newton's method, with a multiple of the diagonal added to the Hessian until its step goes down (Marquardt,
/// J. Soc. Indust. Appl. Math. 11 (1963) 431).
FitVariables Descent::damped_descent(FitVariables variables, EventSet event_set) {
    constexpr int most_steps = 20;
    constexpr int most_dampings = 12;
    constexpr double least_gain = 0.01;
    for (int step = 0; step < most_steps; ++step) {
        const auto [value, gradient] = objective.at(values_of(variables), event_set);
        if (std::isnan(value)) break;
        const Matrix hessian = hessian_of(variables, gradient, objective.gradients(event_set), Differencing::forward);
        double gain = 0;
        for (int damping = 0; damping < most_dampings && !(gain > 0); ++damping) {
            Matrix damped = hessian;
            for (std::size_t i = 0; i < damped.size(); ++i)
                damped[i][i] += 0.01 * std::pow(4, damping) * (hessian[i][i] != 0 ? std::abs(hessian[i][i]) : 1);
            const Matrix inverse = inverse_of(damped, variables).matrix;
            FitVariables moved = variables;
            for (auto variable = moved.begin(); const double shift : times(inverse, gradient)) {
                variable->value -=
                    std::clamp(shift, (variable->value - variable->high) / 2, (variable->value - variable->low) / 2);
                ++variable;
            }
            gain = value - objective.value_at(moved, event_set);
            if (gain > 0) variables = std::move(moved);
        }
        if (!(gain > least_gain)) break;
    }
    return variables;
}

Minimum Descent::examine(Problem problem, EventSet event_set) {
    const auto [value, gradient] = objective.at(values_of(problem.variables), event_set);
    const bool has_many_events = event_set != EventSet::summary && (is_large_ || trusts_summary);
    problem.hessian = hessian_of(problem.variables, gradient, objective.gradients(event_set),
                                 has_many_events ? Differencing::forward : Differencing::central);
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
        const bool is_close = room < std::min(steps[i], (below + above) / 50);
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
            parameters_[*flat].name);
        return end;
    }
    end.edm = scalar_product(gradient, times(end.problem.covariance, gradient)) / 2;
    if (!(end.edm < acceptable_edm) || std::isnan(value))
        end.failure = fmt::format(
            "it ended an expected {:.2g} above the minimum. Start elsewhere, or give the parameters limits", end.edm);
    return end;
}

std::optional<std::size_t> Descent::flat_parameter(const Minimum& end, EventSet event_set) {
    const FitVariables& variables = end.problem.variables;
    const Matrix& covariance = end.problem.covariance;
    for (std::size_t i = 0; i < variables.size(); ++i) {
        const double error = std::sqrt(covariance[i][i]);
        const double size = std::max(std::abs(variables[i].value), 10 * parameters_[i].step);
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

/// Each round minimises the summary, and then makes its gradient there that of all events. If that change would move
/// the minimum by too little to matter, the search is over after one pass over the events.
Minimum Descent::nearby_minimum(FitVariables start, Matrix hessian) {
    constexpr int most_rounds = 4;
    constexpr double tolerated_distance = 3e-4;
    const auto descended = [&](EventSet event_set) {
        Problem problem = objective.problem_from(off_their_limits(start), event_set);
        if (std::isnan(objective.value_at(problem.variables, event_set)))
            return Minimum{.problem = std::move(problem), .failure = "not defined"};
        if (!hessian.empty()) problem.covariance = inverse_of(hessian, start).matrix;
        if (!problem.covariance.empty()) problem.hessian = hessian;
        return descend(std::move(problem), event_set);
    };
    for (int round = 0; round < most_rounds && trusts_summary; ++round) {
        Minimum end = descended(EventSet::summary);
        const Numbers change = std::isnan(end.value) ? Numbers() : objective.match_summary_at(end.problem.variables);
        if (change.empty()) break;
        start = end.problem.variables;
        if (!end.failure.empty()) break;
        hessian = std::ranges::count(end.is_at_limit, true) == 0 ? end.problem.hessian : Matrix();
        if (scalar_product(change, times(end.problem.covariance, change)) / 2 < tolerated_distance) return end;
    }
    return descended(EventSet::all);
}

}  // namespace hemera
