#include "physics/decays/decay_mode.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/support/error.hpp"
#include "core/support/interrupt.hpp"
#include "core/support/item_random.hpp"

namespace hemera {

namespace {

/// A coordinate of Richtmyer's sequence, which fills the unit cube evenly. Each trial of a call has a copy with a
/// random shift of its own, so the scatter among the trials gives the error of a mean.
double lattice_coordinate(std::size_t call, std::size_t trial, std::size_t dimension) {
    constexpr std::array<double, 4 * DecayStep::most_products - 3> primes{2,  3,  5,  7,  11, 13, 17,
                                                                          19, 23, 29, 31, 37, 41};
    const double shift = static_cast<double>(split_mix(trial * primes.size() + dimension) >> 11U) * 0x1p-53;
    const double sum = shift + static_cast<double>(call) * std::sqrt(primes.at(dimension));
    return std::clamp(sum - std::floor(sum), 1e-12, 1 - 1e-12);
}

double mean_of(std::span<const double> values) {
    return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double error_of_mean(std::span<const double> values) {
    const double mean = mean_of(values);
    double squares = 0;
    for (const double value : values) squares += (value - mean) * (value - mean);
    return std::sqrt(squares / static_cast<double>(values.size() * (values.size() - 1)));
}

}  // namespace

DecayMode::DecayMode(const DecayStep& step, const MassWindow& window, std::vector<Product> products)
    : step_(step), products_(std::move(products)), tables_(tabulated(window)) {}

DecayMode::TrialValues DecayMode::summed_weights(const Batch& batch) const {
    const DecayStep::Columns& columns = step_.columns();
    TrialValues sums{};
    for (std::size_t i = 0; i < columns.amplitudes.size(); ++i) {
        const double* const parts = batch[columns.amplitudes[i]];
        for (std::size_t trial = 0; trial < trials_per_call; ++trial) sums[trial] += parts[trial] * parts[trial];
    }
    for (std::size_t trial = 0; trial < trials_per_call; ++trial) {
        const double weight = batch[columns.weight][trial];
        sums[trial] = weight == 0 ? 0 : weight * sums[trial];
        if (!std::isfinite(sums[trial]))
            throw InputError("its amplitude is not finite. Check the model's parameters, and any cuts.");
    }
    return sums;
}

DecayMode::TrialValues DecayMode::lattice_weights(Batch& batch, double mass, std::size_t call) const {
    run_trials(batch, {mass}, mass,
               [&](std::size_t trial, std::size_t dimension) { return lattice_coordinate(call, trial, dimension); });
    return summed_weights(batch);
}

DecayMode::Tables DecayMode::tabulated(const MassWindow& window) const {
    // The weight of two products depends on nothing but their masses, and smoothly. That of more has peaks.
    const bool is_pair = products_.size() == 2;
    const bool has_shapes = std::ranges::any_of(products_, [](const Product& one) { return one.shape != nullptr; });
    const std::size_t calls = is_pair ? (has_shapes ? 32 : 1) : 256;
    const double margin = is_pair ? 1.1 : 2;
    // These trials put the products at the ends of their windows, which the others seldom reach.
    const auto corners = [](std::size_t trial, std::size_t dimension) {
        return dimension < DecayStep::most_products ? static_cast<double>(trial >> dimension & 1U) : 0.5;
    };
    Batch batch;
    std::vector<double> rates;
    std::vector<double> ceilings;
    for (std::size_t node = 0; node <= MassTable::cells; ++node) {
        throw_if_interrupted();
        const double mass = window.mass_at(static_cast<double>(node) / MassTable::cells);
        run_trials(batch, {mass}, mass, corners);
        double greatest = std::ranges::max(summed_weights(batch));
        double sum = 0;
        for (std::size_t call = 0; call < calls; ++call) {
            const TrialValues weights = lattice_weights(batch, mass, call);
            sum += mean_of(weights);
            greatest = std::max(greatest, std::ranges::max(weights));
        }
        rates.push_back(sum / static_cast<double>(calls * step_.parent_states()));
        ceilings.push_back(margin * greatest);
    }
    return {{window, std::move(rates)}, {window, std::move(ceilings)}};
}

DecayMode::Width DecayMode::width_on_shell() const {
    HEMERA_EXPECT(products_.size() == 2);
    DecayMode at_poles = *this;
    for (Product& product : at_poles.products_) product.shape = nullptr;
    return at_poles.width();
}

DecayMode::Width DecayMode::width() const {
    constexpr double accuracy = 5e-4;
    constexpr std::size_t most_calls = 1 << 18;
    const double pole = rates().window().pole();
    Batch batch;
    TrialValues sums{};
    std::size_t calls = 0;
    for (std::size_t goal = products_.size() == 2 ? 16 : 1024; goal <= most_calls; goal *= 2) {
        throw_if_interrupted();
        for (; calls < goal; ++calls)
            std::ranges::transform(sums, lattice_weights(batch, pole, calls), sums.begin(), std::plus());
        if (error_of_mean(sums) <= accuracy * mean_of(sums)) break;
    }
    const double divisor = pole * static_cast<double>(calls * step_.parent_states());
    return {mean_of(sums) / divisor, error_of_mean(sums) / divisor};
}

}  // namespace hemera
