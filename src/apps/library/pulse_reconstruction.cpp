// Implements the public class PulseReconstruction.
#include "apps/library/submissions.hpp"
#include "core/support/memory.hpp"
#include "hemera/reconstruction.hpp"
#include "io/tables/memory_table.hpp"
#include "jobs/pulses/amplitude_table.hpp"
#include "physics/amplitude/precision.hpp"

namespace hemera {

/// A card and its compiled fits.
struct LoadedCalorimeter {
    LoadedCalorimeter(const std::string& path, const ReconstructionOptions& options)
        : card(path, overrides_of(options.settings), silent),
          machine({options.hardware.backend, options.hardware.threads}),
          fitter(card.calorimeter, {parse_precision(options.hardware.precision) == Precision::single},
                 machine.dispatcher()) {
        // The card's names of fields are for files.
        card.fields = {};
    }

    /// The statuses tell all that the warnings would.
    Reporter silent;
    pulses::PulseCard card;
    Machine machine;
    pulses::PulseFitter fitter;
};

namespace {

class SubmittedWaveforms : public Submission {
  public:
    SubmittedWaveforms(LoadedCalorimeter& detector, const PulseReconstruction::Waveforms& waveforms,
                       PulseReconstruction::Callback callback)
        : detector_(detector), given_(waveforms), callback_(std::move(callback)) {}

    std::vector<Sweep> prepare() override {
        const std::size_t samples = detector_.card.calorimeter.samples;
        check_sizes(samples);
        std::vector<std::int64_t> offsets;
        for (std::size_t first = 0; first <= given_.samples.size(); first += samples)
            offsets.push_back(static_cast<std::int64_t>(first));
        const auto table = std::make_shared<MemoryTable>();
        table->columns.push_back({{"samples", Field::Kind::real, true}, given_.samples, offsets});
        if (!given_.gains.empty())
            table->columns.push_back({{"gains", Field::Kind::real, true}, given_.gains, offsets});
        if (!given_.channels.empty()) table->columns.push_back({{"channel"}, given_.channels});
        std::vector<Sweep> sweeps;
        if (given_.samples.empty()) return sweeps;
        for_each_block(TableSource{"the waveforms", table}, detector_.card, offsets.size() - 1,
                       pulses::usual_block_size, detector_.silent, [&](pulses::WaveformBlock block) {
                           sweeps.push_back(detector_.fitter.sweep_of(blocks_.emplace_back(std::move(block))));
                       });
        return sweeps;
    }

    void finish(std::span<Sweep> done) override {
        pulses::AmplitudeArrays arrays;
        pulses::AmplitudeTable table(detector_.card, {}, arrays);
        for (std::size_t i = 0; i < done.size(); ++i) {
            table.append(encode_rows(detector_.card, table.format(),
                                     pulses::PulseFitter::results_of(std::move(blocks_[i]), done[i])));
        }
        for (auto& [name, values] : arrays) result_.columns[name] = std::move(values);
        for (const double status : result_.columns.at("status"))
            result_.statuses.emplace_back(name_of(static_cast<pulses::PulseStatus>(status)));
        for (const char* name : {"entry", "status"}) result_.columns.erase(name);
    }

    void reply(std::exception_ptr failure) override {
        callback_(failure ? PulseReconstruction::Result() : std::move(result_), failure);
    }

  private:
    void check_sizes(std::size_t samples) const {
        const std::size_t numbers = given_.samples.size();
        if (numbers % samples != 0)
            throw InputError("there are {} samples, but a waveform has {}. Give whole waveforms.", numbers, samples);
        const std::size_t gains = detector_.card.calorimeter.gains.size() > 1 ? numbers : 0;
        if (given_.gains.size() != gains) {
            throw InputError("there are {} gains for {} samples. Give one each if the card has several, or else none.",
                             given_.gains.size(), numbers);
        }
        if (given_.channels.size() != numbers / samples &&
            (detector_.card.has_channel_table() || !given_.channels.empty())) {
            throw InputError("there are {} channels for {} waveforms. Give one for each.", given_.channels.size(),
                             numbers / samples);
        }
    }

    LoadedCalorimeter& detector_;
    PulseReconstruction::Waveforms given_;
    PulseReconstruction::Callback callback_;
    std::vector<pulses::WaveformBlock> blocks_;
    PulseReconstruction::Result result_;
};

}  // namespace

struct PulseReconstruction::State {
    State(const std::string& card, const ReconstructionOptions& options)
        : detector(card, options), submitted(detector.machine.dispatcher()) {}

    LoadedCalorimeter detector;
    SubmissionQueue submitted;
};

PulseReconstruction::PulseReconstruction(const std::string& card, const ReconstructionOptions& options)
    : state_(explaining_lack_of_memory([&] { return std::make_unique<State>(card, options); })) {}

PulseReconstruction::~PulseReconstruction() = default;
PulseReconstruction::PulseReconstruction(PulseReconstruction&& other) noexcept = default;
PulseReconstruction& PulseReconstruction::operator=(PulseReconstruction&& other) noexcept = default;

void PulseReconstruction::submit(const Waveforms& waveforms, Callback callback) const {
    explaining_lack_of_memory([&] {
        state_->submitted.add(std::make_unique<SubmittedWaveforms>(state_->detector, waveforms, std::move(callback)));
    });
}

}  // namespace hemera
