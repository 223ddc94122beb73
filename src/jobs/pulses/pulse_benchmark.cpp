#include "jobs/pulses/pulse_benchmark.hpp"

#include <algorithm>
#include <numeric>

namespace hemera::pulses {

namespace {

constexpr const char* timed_fits_task = "timed pulses";
/// These are too many for a branch predictor to learn.
constexpr std::size_t most_timed_waveforms = 1 << 16;

/// An item is the number of a block, and its result the number of waveforms in that.
class TimedFits : public SingleRoundTask {
  public:
    TimedFits(const PulseFitter& fitter, std::vector<WaveformBlock> blocks)
        : fitter_(fitter), blocks_(std::move(blocks)) {}

    std::vector<Sweep> plan(const Bytes& item) const override {
        WaveformBlock block = blocks_[unpack<std::size_t>(item)];
        std::vector<Sweep> sweeps;
        sweeps.push_back(fitter_.sweep_of(block));
        return sweeps;
    }
    Bytes finish(const Bytes& /*item*/, const std::vector<Sweep>& sweeps) const override {
        return pack(sweeps[0].outputs.at(0).at(0).size());
    }

  private:
    const PulseFitter& fitter_;
    std::vector<WaveformBlock> blocks_;
};

/// Runs each block once on the first device, and fills in all but the rate.
PulseSpeed time_stages(PulseFitter fitter, const std::vector<WaveformBlock>& blocks, std::size_t in_time,
                       Device& device) {
    fitter.recipe.is_timed = true;
    const lists::Plan& plan = *fitter.recipe.plan;
    const std::unique_ptr<Queue> queue = device.make_queue();
    PulseSpeed speed;
    for (const std::string& stage : plan.stages) speed.stages.emplace_back(stage, 0);
    double& copies = speed.stages.emplace_back("copies", 0).second;
    for (WaveformBlock block : blocks) {
        Sweep sweep = fitter.sweep_of(block);
        queue->run_and_wait({&sweep});
        for (std::size_t i = 0; i < plan.steps.size(); ++i)
            speed.stages[plan.steps[i].stage].second += sweep.times.programs[i];
        copies += sweep.times.copies + sweep.times.numbering;
        speed.waveforms += block.size();
        const FittedBlock fits = PulseFitter::results_of(std::move(block), sweep);
        for (const double amplitude : fits.amplitudes[in_time]) speed.checksum += std::isnan(amplitude) ? 0 : amplitude;
    }
    for (auto& [name, seconds] : speed.stages) seconds /= static_cast<double>(speed.waveforms);
    return speed;
}

double rate_of_fits(const std::vector<WaveformBlock>& blocks, double seconds, Dispatcher& dispatcher) {
    Stopwatch clock;
    std::size_t items = 0;
    std::size_t fitted = 0;
    const auto next = [&] {
        if (items == 0) clock = {};
        return items == 0 || clock.seconds() < seconds ? std::optional(pack(items++ % blocks.size())) : std::nullopt;
    };
    const auto take = [&](const Bytes& result) {
        fitted += unpack<std::size_t>(result);
        return true;
    };
    dispatcher.run({timed_fits_task, pack(blocks), next, take});
    return static_cast<double>(fitted) / clock.seconds();
}

}  // namespace

std::optional<PulseSpeed> time_fits(const PulseCard& card, const PulseBenchmarkRequest& request, Dispatcher& dispatcher,
                                    Reporter& reporter) {
    const PulseFitter fitter(card.calorimeter, {request.is_single_precision}, dispatcher);
    dispatcher.define(timed_fits_task, [&](const Bytes& blocks) {
        return std::make_unique<TimedFits>(fitter, unpack<std::vector<WaveformBlock>>(blocks));
    });
    if (!dispatcher.lead(card.identity())) return std::nullopt;
    std::vector<WaveformBlock> blocks;
    for_each_block(request.waveforms, card, std::max(most_timed_waveforms, request.block_size), request.block_size,
                   reporter, [&](WaveformBlock block) { blocks.push_back(std::move(block)); });
    if (blocks.empty()) throw InputError("there are no waveforms to time. Give a file with some, or none for toys.");
    // The rate comes first, so that the stages find the device warmed up.
    const double rate = rate_of_fits(blocks, request.seconds, dispatcher);
    dispatcher.dismiss_others();
    PulseSpeed speed = time_stages(fitter, blocks, card.calorimeter.in_time(), *dispatcher.devices().at(0));
    speed.waveforms_per_second = rate;
    return speed;
}

}  // namespace hemera::pulses
