#include "physics/calorimeter/toy_waveforms.hpp"

#include <cmath>
#include <numbers>

#include "core/support/item_random.hpp"
#include "physics/calorimeter/pulse_problem.hpp"

namespace hemera::pulses {

namespace {

double toy_amplitude(bool is_in_time, ItemRandom& random) {
    if (random() >= (is_in_time ? 1.0 / 2 : 1.0 / 3)) return 0;
    return is_in_time ? std::pow(3000.0, random()) : -5 * std::log(random());
}

Reals toy_noise(const Factorisation& covariance, ItemRandom& random) {
    Reals independent;
    for (const Real inverse_variance : covariance.inverse_pivots()) {
        const double radius = std::sqrt(-2 * std::log(random()));
        independent.push_back(radius * std::cos(2 * std::numbers::pi * random()) / sqrt(inverse_variance));
    }
    return covariance.correlated(independent);
}

}  // namespace

std::vector<std::vector<double>> toy_waveforms(const Calorimeter& calorimeter, std::uint64_t seed, std::uint64_t series,
                                               std::size_t count) {
    const std::size_t samples = calorimeter.samples;
    const double pedestal = calorimeter.value_of(calorimeter.gains[0].pedestal, 0);
    const PulseProblem empty = problem_of(calorimeter, flat_waveform(calorimeter, pedestal));
    const Factorisation covariance(empty.noise, Reals(samples, 1), 0);
    const double noise = std::sqrt(empty.noise[0][0].constant());
    std::vector<std::vector<double>> waveforms(samples);
    ItemRandom random(seed, ItemRandom::Purpose::simulating, series);
    for (std::size_t entry = 0; entry < count; ++entry) {
        Reals charges = toy_noise(covariance, random);
        for (std::size_t k = 0; k < empty.pulses.size(); ++k) {
            const double amplitude = noise * toy_amplitude(calorimeter.crossings[k] == 0, random);
            for (std::size_t i = 0; i < samples; ++i) charges[i] += amplitude * empty.pulses[k].values[i];
        }
        for (std::size_t i = 0; i < samples; ++i) waveforms[i].push_back(pedestal + charges[i].constant());
    }
    return waveforms;
}

}  // namespace hemera::pulses
