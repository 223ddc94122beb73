#include "jobs/pulses/pulse_fitter.hpp"

#include <stdexcept>

namespace hemera::pulses {

PulseFitter::PulseFitter(const Calorimeter& calorimeter, const PulsePlanOptions& options,
                         const Dispatcher& dispatcher) {
    lists::TracedPlan traced = trace_pulse_fits(calorimeter, options);
    recipe.programs = dispatcher.load(std::move(traced.kernels));
    recipe.plan = std::move(traced.plan);
}

Sweep PulseFitter::sweep_of(WaveformBlock& block) const {
    Sweep sweep{&recipe};
    sweep.inputs.push_back(std::exchange(block.arrays, {}));
    return sweep;
}

FittedBlock PulseFitter::results_of(WaveformBlock block, Sweep& done) {
    if (done.refused_step)
        throw std::runtime_error("a batch of waveforms needs too much memory. Give a smaller --batch-size");
    ListValues numbers = std::move(done.outputs.at(0));
    const std::vector<double> statuses = std::move(numbers.back());
    numbers.pop_back();
    for (std::size_t row = 0; row < block.size(); ++row) {
        PulseStatus& status = block.statuses[row];
        if (status == PulseStatus::ok) status = static_cast<PulseStatus>(statuses[row]);
        for (std::vector<double>& values : numbers) values[row] = status < PulseStatus::failed ? values[row] : NAN;
    }
    std::vector<double> chi_squares = std::move(numbers.back());
    numbers.pop_back();
    return {block.first_entry, std::move(block.channels), std::move(numbers), std::move(chi_squares),
            std::move(block.statuses)};
}

}  // namespace hemera::pulses
