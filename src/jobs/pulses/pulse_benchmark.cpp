#include "jobs/pulses/pulse_benchmark.hpp"

#include <algorithm>

namespace hemera::pulses {

namespace {

/// These are too many for a branch predictor to learn.
constexpr std::size_t most_timed_waveforms = 1 << 16;

/// Runs each block once on the first device, and fills in all but the rate.
PulseSpeed time_stages(PulseFitter fitter, const std::vector<WaveformBlock>& blocks, std::size_t in_time,
                       Device& device) {
    fitter.recipe.is_timed = true;
    const std::unique_ptr<Queue> queue = device.make_queue();
    PulseSpeed speed;
    for (WaveformBlock block : blocks) {
        Sweep sweep = fitter.sweep_of(block);
        add_stage_times({&sweep, 1}, *queue, speed.stages);
        speed.waveforms += block.size();
        const FittedBlock fits = PulseFitter::results_of(std::move(block), sweep);
        for (const double amplitude : fits.amplitudes[in_time]) speed.checksum += std::isnan(amplitude) ? 0 : amplitude;
    }
    for (auto& [name, seconds] : speed.stages) seconds /= static_cast<double>(speed.waveforms);
    return speed;
}

}  // namespace

std::optional<PulseSpeed> time_fits(const PulseCard& card, const PulseBenchmarkRequest& request, Dispatcher& dispatcher,
                                    Reporter& reporter) {
    const PulseFitter fitter(card.calorimeter, {request.is_single_precision}, dispatcher);
    define_plan_timing(dispatcher, [&](const Bytes& /*choice*/) -> const Recipe& { return fitter.recipe; });
    if (!dispatcher.lead(card.identity())) return std::nullopt;
    std::vector<WaveformBlock> blocks;
    for_each_block(request.waveforms, card, std::max(most_timed_waveforms, request.block_size), request.block_size,
                   reporter, [&](WaveformBlock block) { blocks.push_back(std::move(block)); });
    if (blocks.empty()) throw InputError("there are no waveforms to time. Give a file with some, or none for toys.");
    PlanTiming timing{.seconds = request.seconds};
    for (const WaveformBlock& block : blocks) timing.inputs.push_back(block.arrays);
    // The rate comes first, so that the stages find the device warmed up.
    const double rate = rate_of_plan(timing, dispatcher).input_rows;
    dispatcher.dismiss_others();
    PulseSpeed speed = time_stages(fitter, blocks, card.calorimeter.in_time(), *dispatcher.devices().at(0));
    speed.waveforms_per_second = rate;
    return speed;
}

}  // namespace hemera::pulses
