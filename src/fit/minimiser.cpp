#include "fit/minimiser.hpp"

#include <algorithm>
#include <numeric>

namespace hemera {

namespace {

using Variables = std::vector<MinuitModule::Variable>;

/// MIGRAD aims at the first, which is 0.005 of an error away. The exact curvature must then confirm the second.
constexpr double wanted_edm = 1e-5;
constexpr double acceptable_edm = 5e-5;
constexpr int most_attempts = 4;
/// From here on, a fit of a few of the events finds the start and the curvature.
constexpr std::uint64_t events_of_large_fit = 1 << 18;

Numbers values_of(const Variables& variables) {
    Numbers values;
    std::ranges::transform(variables, std::back_inserter(values), &MinuitModule::Variable::value);
    return values;
}

double scalar_product(const Numbers& a, const Numbers& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

Numbers times(const Matrix& matrix, const Numbers& vector) {
    Numbers product;
    for (const Numbers& row : matrix) product.push_back(scalar_product(row, vector));
    return product;
}

/// Minuit cannot leave a limit that it starts on.
Variables off_their_limits(Variables variables) {
    for (auto& [value, error, low, high, is_fixed] : variables) {
        const double margin = 1e-3 * std::min(error, high - low);
        if (!is_fixed) value = std::clamp(value, low + margin, high - margin);
    }
    return variables;
}

bool has_free(const Variables& variables) {
    return !std::ranges::all_of(variables, &MinuitModule::Variable::is_fixed);
}

}  // namespace

Numbers FitResult::values() const {
    Numbers found;
    std::ranges::transform(parameters, std::back_inserter(found), &Parameter::value);
    return found;
}

Minimiser::Minimiser(Likelihood& likelihood)
    : likelihood_(likelihood),
      is_large_(likelihood.events() >= events_of_large_fit),
      corrections_(likelihood.parameters().size(), 1) {
    Variables start;
    for (const FitParameter& given : likelihood.parameters())
        start.push_back({given.value, given.step, given.low, given.high, given.is_fixed});
    start = off_their_limits(start);
    Problem rough{.variables = start};
    if (is_large_ && has_free(start) && std::isfinite(at(values_of(start), true).value)) {
        rough = problem_from(start, true);
        rough.variables = minuit_.migrad(rough, 1e3 * wanted_edm).variables;
        add_curvature(rough, true);
        const bool is_usable = !rough.covariance.empty() && std::ranges::count(is_at_limit_, true) == 0;
        if (!is_usable || !std::isfinite(at(values_of(rough.variables), false).value)) rough = {.variables = start};
    }
    if (!std::isfinite(at(values_of(rough.variables), false).value)) {
        const std::string event = likelihood.first_impossible_event(values_of(start));
        throw InputError("{}, with the start values. Start where it is positive for all events, or narrow the range.",
                         event.empty() ? "the likelihood or its gradient is not finite" : event);
    }
    final_ = problem_from(rough.variables, false);
    final_.covariance = rough.covariance;
    final_.hessian = rough.hessian;
    for (int attempt = 1;; ++attempt) {
        if (has_free(start)) final_.variables = minuit_.migrad(final_, wanted_edm).variables;
        add_curvature(final_, false);
        if (conclude(final_) || attempt == most_attempts) break;
        final_ = problem_from(off_their_limits(final_.variables), false);
    }
    if (result.failure.empty() && likelihood.is_weighted()) correct_for_weights();
}

const Likelihood::Evaluation& Minimiser::at(const Numbers& point, bool is_rough) {
    constexpr std::size_t remembered = 8;
    for (const auto& [known, was_rough, evaluation] : recent_) {
        // Minuit's mapping of limits rounds a point on its way in and out.
        const auto is_same = [](double a, double b) { return std::abs(a - b) <= 4e-16 * std::abs(a); };
        if (was_rough == is_rough && std::ranges::equal(known, point, is_same)) return evaluation;
    }
    Likelihood::Evaluation found = likelihood_.at({point}, is_rough)[0];
    for (std::size_t i = 0; i < point.size(); ++i) {
        if (likelihood_.parameters()[i].is_fixed) found.gradient[i] = 0;
        if (!std::isfinite(found.gradient[i])) found.value = NAN;
    }
    if (!std::isfinite(found.value)) {
        found = {NAN, Numbers(point.size())};
        result.met_impossible_events = true;
    }
    if (recent_.size() == remembered) recent_.pop_back();
    return std::get<2>(recent_.emplace_front(point, is_rough, std::move(found)));
}

MinuitModule::Problem Minimiser::problem_from(Variables variables, bool is_rough) {
    const double offset = at(values_of(variables), is_rough).value;
    // Where the likelihood is not defined, Minuit meets a wall above all that it has seen.
    const auto value = [this, offset, is_rough, highest = 0.0](const Numbers& point) mutable {
        const double rise = at(point, is_rough).value - offset;
        highest = std::fmax(highest, rise);
        return std::isnan(rise) ? 2 * highest + 100 : rise;
    };
    return {value, [this, is_rough](const Numbers& point) { return at(point, is_rough).gradient; },
            std::move(variables)};
}

/// From differences of the exact gradient. With many events it is so straight that one side will do.
Matrix Minimiser::hessian_of(const Problem& problem, bool is_rough) {
    constexpr double step_in_errors = 1e-3;
    const Numbers centre = values_of(problem.variables);
    std::vector<Numbers> points;
    for (std::size_t i = 0; const auto& [value, error, low, high, is_fixed] : problem.variables) {
        const double size = std::min(std::max(step_in_errors * error, 1e-11 * std::abs(value)), (high - low) / 4);
        const double step = value + size > high ? -size : size;
        if (!is_fixed) points.emplace_back(centre)[i] += step;
        if (!is_fixed && !is_large_) points.emplace_back(centre)[i] = std::clamp(value - step, low, high);
        ++i;
    }
    const Numbers at_centre = at(centre, is_rough).gradient;
    const std::vector<Likelihood::Evaluation> found = likelihood_.at(points, is_rough);
    Matrix hessian(centre.size(), Numbers(centre.size()));
    for (std::size_t i = 0, next = 0; i < centre.size(); ++i) {
        if (problem.variables[i].is_fixed) continue;
        const Numbers& other_side = is_large_ ? at_centre : found[next + 1].gradient;
        const double step = points[next][i] - (is_large_ ? centre : points[next + 1])[i];
        for (std::size_t j = 0; j < centre.size(); ++j) {
            const double half =
                problem.variables[j].is_fixed ? 0 : (found[next].gradient[j] - other_side[j]) / step / 2;
            hessian[i][j] += half;
            hessian[j][i] += half;
        }
        next += is_large_ ? 1 : 2;
    }
    return hessian;
}

void Minimiser::add_curvature(Problem& problem, bool is_rough) {
    problem.hessian = hessian_of(problem, is_rough);
    const Numbers gradient = at(values_of(problem.variables), is_rough).gradient;
    Problem inside = problem;
    is_at_limit_.assign(gradient.size(), false);
    for (std::size_t i = 0; auto& [value, error, low, high, is_fixed] : inside.variables) {
        // The limit is close downhill, and the minimum along this axis lies beyond it.
        const double room = gradient[i] > 0 ? value - low : high - value;
        const double slope = std::abs(gradient[i]);
        is_at_limit_[i] = room * slope < 100 * wanted_edm && room * problem.hessian[i][i] < slope;
        is_fixed = is_fixed || is_at_limit_[i++];
    }
    const bool is_finite = std::isfinite(scalar_product(gradient, times(problem.hessian, gradient)));
    problem.covariance = has_free(inside.variables) ? Matrix() : Matrix(gradient.size(), Numbers(gradient.size()));
    if (is_finite && has_free(inside.variables)) problem.covariance = minuit_.hesse(inside).value_or(Matrix());
}

bool Minimiser::conclude(const Problem& problem) {
    const Likelihood::Evaluation found = at(values_of(problem.variables), false);
    result.nll = found.value;
    result.parameters.clear();
    for (const MinuitModule::Variable& variable : problem.variables) result.parameters.push_back({variable.value});
    result.edm = problem.covariance.empty()
                     ? NAN
                     : scalar_product(found.gradient, times(problem.covariance, found.gradient)) / 2;
    if (problem.covariance.empty() || std::isnan(found.value)) {
        result.failure =
            "the likelihood has no single maximum where it ended. Some parameters may not matter, or only in a "
            "combination: fix one, or start elsewhere";
        return false;
    }
    if (!(result.edm < acceptable_edm)) {
        result.failure =
            fmt::format("it ended an expected {:.2g} above the minimum. Start elsewhere, or give the parameters limits",
                        result.edm);
        return false;
    }
    result.failure.clear();
    result.covariance = problem.covariance;
    for (std::size_t i = 0; FitResult::Parameter& parameter : result.parameters) {
        const double slope = std::abs(found.gradient[i]);
        parameter.is_at_limit = is_at_limit_[i];
        // At a limit, it is the distance over which the slope and the curvature add 0.5.
        if (is_at_limit_[i])
            result.covariance[i][i] =
                std::pow(slope + std::sqrt(slope * slope + std::max(problem.hessian[i][i], 0.0)), -2);
        parameter.error = std::sqrt(result.covariance[i][i]);
        ++i;
    }
    return true;
}

/// V C V, with C the covariance of the gradient.
void Minimiser::correct_for_weights() {
    const Matrix spread = likelihood_.gradient_covariance(result.values());
    const Matrix plain = result.covariance;
    for (std::size_t i = 0; i < plain.size(); ++i) {
        result.covariance[i] = times(plain, times(spread, plain[i]));
        if (plain[i][i] > 0) corrections_[i] = std::sqrt(result.covariance[i][i] / plain[i][i]);
        result.parameters[i].error *= corrections_[i];
    }
}

void Minimiser::add_minos() {
    if (!has_free(final_.variables)) return;
    Problem problem = problem_from(off_their_limits(final_.variables), false);
    if (std::ranges::count(is_at_limit_, true) == 0) problem.covariance = final_.covariance;
    for (std::size_t i = 0; const auto& [down, up] : minuit_.minos(problem, wanted_edm)) {
        if (!problem.variables[i].is_fixed) result.parameters[i].minos = {down * corrections_[i], up * corrections_[i]};
        ++i;
    }
}

void Minimiser::add_profile(std::size_t parameter) {
    constexpr int steps_each_way = 12;
    constexpr double reach_in_errors = 3;
    const MinuitModule::Variable best = final_.variables[parameter];
    std::map<double, double> rises{{best.value, 0}};
    for (const double limit : {best.low, best.high}) {
        const double reach = reach_in_errors * result.parameters[parameter].error;
        const double length = std::clamp(limit - best.value, -reach, reach);
        Variables variables = final_.variables;
        variables[parameter].is_fixed = true;
        for (int step = 1; step <= steps_each_way && std::abs(length) > 1e-3 * reach; ++step) {
            variables[parameter].value = std::clamp(best.value + length * step / steps_each_way, best.low, best.high);
            if (!std::isfinite(at(values_of(variables), false).value)) break;
            if (has_free(variables))
                variables = minuit_.migrad(problem_from(off_their_limits(variables), false), 10 * wanted_edm).variables;
            rises[variables[parameter].value] =
                (at(values_of(variables), false).value - result.nll) / std::pow(corrections_[parameter], 2);
        }
    }
    FitResult::Profile& profile = result.profiles.emplace_back(FitResult::Profile{parameter});
    for (const auto& [value, rise] : rises) {
        profile.values.push_back(value);
        profile.rises.push_back(rise);
    }
}

}  // namespace hemera
