#include "jobs/fit/restarts.hpp"

#include <algorithm>
#include <numeric>

namespace hemera {

namespace {

/// The place at the share `along` of the values that a parameter may well have. Limits that are very far apart say
/// nothing about those. `is_position` asks to try it as a position on an observable, if its value lies in a range.
double plausible_value(const FitParameter& parameter, double along, bool is_position, const Intervals& ranges) {
    constexpr double widest_limits_in_steps = 1e4;
    const double centred = 2 * along - 1;
    if (parameter.constraint) return parameter.constraint->mean + 2 * parameter.constraint->sigma * centred;
    if (parameter.high - parameter.low < widest_limits_in_steps * parameter.step) {
        const bool spans_decades = parameter.low > 0 && parameter.high > 10 * parameter.low;
        return spans_decades ? parameter.low * std::pow(parameter.high / parameter.low, along)
                             : std::lerp(parameter.low, parameter.high, along);
    }
    for (const auto& [low, high] : is_position ? ranges : Intervals()) {
        if (low <= parameter.value && parameter.value <= high) return std::lerp(low, high, along);
    }
    return parameter.value == 0 ? 10 * parameter.step * centred : parameter.value * std::pow(10, centred);
}

/// Draws the starts as a Latin hypercube, so that each parameter's starts are spread evenly.
class StartMaker {
  public:
    StartMaker(const FitCard& card, const std::deque<SampleModel>& models)
        : card_(card), random_(card.seed, ItemRandom::Purpose::shuffling, 0), strata_(card.parameters.size()) {
        for (const SampleModel& model : models) {
            for (const std::size_t axis : model.axes) ranges_.push_back(*model.columns[axis].range);
        }
        for (std::vector<std::size_t>& strata : strata_) {
            for (std::size_t i = 0; i < card.restarts; ++i) {
                strata.push_back(i);
                std::swap(strata[i], strata[random_.below(i + 1)]);
            }
        }
    }

    /// Every other start moves only some parameters, since with many of them a wholly random start is seldom any good.
    std::vector<FitParameter> start(std::size_t number) {
        std::vector<FitParameter> parameters = card_.parameters;
        for (std::size_t i = 0; FitParameter& parameter : parameters) {
            const double along =
                (static_cast<double>(strata_[i++][number]) + random_()) / static_cast<double>(card_.restarts);
            const bool is_moved = number % 2 == 0 || parameters.size() < 3 || random_() < 0.5;
            const double value = plausible_value(parameter, along, random_() < 0.7, ranges_);
            if (parameter.is_fixed || !is_moved) continue;
            const bool is_allowed = parameter.low < value && value < parameter.high;
            parameter.value = is_allowed
                                  ? value
                                  : std::lerp(parameter.value, std::clamp(value, parameter.low, parameter.high), along);
        }
        return parameters;
    }

  private:
    const FitCard& card_;
    ItemRandom random_;
    Intervals ranges_;
    std::vector<std::vector<std::size_t>> strata_;
};

/// Moves a start back towards the card's until the likelihood is defined there. Returns whether it is.
bool make_possible(std::vector<FitParameter>& start, const FitCard& card, Likelihood& likelihood) {
    constexpr int most_halvings = 6;
    for (int halving = 0; halving < most_halvings; ++halving) {
        Numbers values;
        std::ranges::transform(start, std::back_inserter(values), &FitParameter::value);
        if (std::isfinite(likelihood.at({values})[0].value)) return true;
        for (std::size_t i = 0; i < start.size(); ++i)
            start[i].value = std::midpoint(start[i].value, card.parameters[i].value);
    }
    return false;
}

bool is_same_minimum(const FitResult& one, const FitResult& other) {
    for (std::size_t i = 0; i < one.parameters.size(); ++i) {
        const double error = std::min(one.parameters[i].error, other.parameters[i].error);
        if (std::abs(one.parameters[i].value - other.parameters[i].value) > 0.2 * error) return false;
    }
    return true;
}

void add_minimum(std::vector<LocalMinimum>& minima, const FitResult& result) {
    const auto known =
        std::ranges::find_if(minima, [&](const auto& each) { return is_same_minimum(each.result, result); });
    known == minima.end() ? minima.push_back({result}) : void(++known->starts);
}

}  // namespace

RestartedFit fit_with_restarts(Likelihood& likelihood, const FitCard& card, const std::deque<SampleModel>& models,
                               Reporter& reporter) {
    // A later fit replaces an earlier one only if it is better by this much, so rounding does not choose among equals.
    constexpr double clear_gain = 1e-3;
    constexpr double rival_rise = 2;
    if (card.restarts == 0) return {std::make_unique<Minimiser>(likelihood)};
    const double scale = likelihood.effective_events_per_weight();
    RestartedFit found;
    StartMaker maker(card, models);
    double least_of_failures = HUGE_VAL;
    for (std::size_t number = 0; number <= card.restarts; ++number) {
        reporter.progress("restarts", static_cast<double>(number) / static_cast<double>(card.restarts + 1));
        std::vector<FitParameter> start = number == 0 ? card.parameters : maker.start(number - 1);
        if (!make_possible(start, card, likelihood)) continue;
        likelihood.set_parameters(std::move(start));
        std::unique_ptr<Minimiser> fit;
        try {
            fit = std::make_unique<Minimiser>(likelihood);
        } catch (const InputError&) {
            // The gradient is not finite at this start.
            continue;
        }
        const FitResult& result = fit->result;
        const bool is_valid = result.failure.empty();
        is_valid ? add_minimum(found.minima, result)
                 : void(least_of_failures = std::fmin(least_of_failures, result.nll));
        if (!found.best || (is_valid && (!found.best->result.failure.empty() ||
                                         scale * (found.best->result.nll - result.nll) > clear_gain)))
            found.best = std::move(fit);
    }
    likelihood.set_parameters(card.parameters);
    // If no start is possible, this throws the error of the card's own.
    if (!found.best) found.best = std::make_unique<Minimiser>(likelihood);
    const FitResult& best = found.best->result;
    for (LocalMinimum& minimum : found.minima)
        minimum.rise =
            is_same_minimum(minimum.result, best) ? 0 : std::max(scale * (minimum.result.nll - best.nll), 0.0);
    std::ranges::stable_sort(found.minima, {}, [&](const LocalMinimum& each) {
        return std::pair(!is_same_minimum(each.result, best), each.rise);
    });
    if (found.minima.size() > 1 && found.minima[1].rise < rival_rise)
        found.warnings.push_back(
            fmt::format("another minimum is only {:.3g} above the best. The errors describe the best one alone.",
                        found.minima[1].rise));
    if (best.failure.empty() && scale * (best.nll - least_of_failures) > 0.05)
        found.warnings.push_back(
            fmt::format("a fit that did not converge got {:.3g} below the best minimum. Give the parameters limits.",
                        scale * (best.nll - least_of_failures)));
    return found;
}

}  // namespace hemera
