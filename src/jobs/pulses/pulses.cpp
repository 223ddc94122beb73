#include "jobs/pulses/pulses.hpp"

#include <deque>

#include "core/support/checksum.hpp"

namespace hemera::pulses {

namespace {

constexpr const char* fitting_task = "pulses";

/// The start of a work item's result. The encoded rows follow it.
struct ItemSummary {
    /// This shows whether a journal fits the waveforms.
    std::uint32_t digest = 0;
    std::vector<std::uint64_t> entries_by_status{};

    static auto fields(auto& self) { return std::tie(self.digest, self.entries_by_status); }
};

class FittingTask : public Task {
  public:
    FittingTask(const PulseCard& card, const PulseFitter& fitter, AmplitudeFormat format)
        : card_(card), fitter_(fitter), format_(format) {}

    std::unique_ptr<Rounds> begin(const Bytes& item) const override {
        return std::make_unique<BlockRounds>(*this, item);
    }

  private:
    class BlockRounds : public Rounds {
      public:
        BlockRounds(const FittingTask& task, const Bytes& item)
            : task_(task), block_(unpack<WaveformBlock>(item)), digest_(crc32_of(item)) {}

        std::vector<Sweep> next(std::vector<Sweep> done) override {
            std::vector<Sweep> sweeps;
            if (done.empty()) {
                sweeps.push_back(task_.fitter_.sweep_of(block_));
            } else {
                fitted_ = PulseFitter::results_of(std::move(block_), done[0]);
            }
            return sweeps;
        }

        Bytes result() override {
            ItemSummary summary{digest_, std::vector<std::uint64_t>(pulse_statuses)};
            for (const PulseStatus status : fitted_.statuses)
                ++summary.entries_by_status[static_cast<std::size_t>(status)];
            return pack(summary) + encode_rows(task_.card_, task_.format_, std::move(fitted_));
        }

      private:
        const FittingTask& task_;
        WaveformBlock block_;
        std::uint32_t digest_;
        FittedBlock fitted_;
    };

    const PulseCard& card_;
    const PulseFitter& fitter_;
    AmplitudeFormat format_;
};

class PulseJob {
  public:
    PulseJob(const PulseCard& card, const PulseRequest& request, Dispatcher& dispatcher, Reporter& reporter)
        : card_(card), request_(request), dispatcher_(dispatcher), reporter_(reporter) {}

    /// Compiles the kernels. On any rank but 0, this then works for rank 0, and returns only when the job is over.
    void prepare() {
        const PulseFitter& fitter =
            fitter_.emplace(card_.calorimeter, PulsePlanOptions{request_.is_single_precision}, dispatcher_);
        dispatcher_.define(fitting_task, [this, &fitter](const Bytes& format) {
            return std::make_unique<FittingTask>(card_, fitter, unpack<AmplitudeFormat>(format));
        });
        dispatcher_.lead(identity());
    }

    PulseResult lead() {
        WaveformReader reader(request_.waveforms, card_, PulseCard::Use::fit, reporter_);
        const AmplitudeFormat format{.has_channels = reader.has_channels(),
                                     .is_single_precision = request_.is_single_precision};
        if (request_.arrays != nullptr) {
            AmplitudeTable table(card_, format, *request_.arrays);
            fit_all(reader, table);
        } else {
            run_with_journal(identity(), request_.journal, {request_.output}, dispatcher_, reporter_, [&] {
                AmplitudeTable table(card_, format, request_.output);
                fit_all(reader, table);
            });
        }
        return result_;
    }

  private:
    /// A work item whose result has not come back yet.
    struct OpenBlock {
        std::uint32_t digest;
        double fraction_read;
    };

    std::string identity() const {
        return card_.identity() + fmt::format("precision = {}\nbatch size = {}\n",
                                              request_.is_single_precision ? "float" : "double", request_.block_size);
    }

    void fit_all(WaveformReader& reader, AmplitudeTable& table) {
        prepare();
        const Stopwatch clock;
        dispatcher_.run({fitting_task, pack(table.format()), [&] { return next_item(reader); },
                         [&](const Bytes& done) { return take(done, table); }});
        result_.seconds = clock.seconds();
        dispatcher_.dismiss_others();
        table.finish();
    }

    std::optional<Bytes> next_item(WaveformReader& reader) {
        const WaveformBlock block = reader.next(request_.block_size);
        if (block.size() == 0) return std::nullopt;
        Bytes item;
        item.reserve((block.arrays.size() + 2) * (block.size() + 2) * sizeof(double));
        put(item, block);
        open_.push_back({crc32_of(item), reader.fraction_read()});
        return item;
    }

    bool take(std::string_view done, AmplitudeTable& table) {
        ItemSummary summary;
        get(done, summary);
        if (summary.digest != open_.front().digest) {
            throw InputError(
                "the journal is of other waveforms than those of '{}'. Give --restart to discard it, or another "
                "--journal.",
                request_.waveforms.path.string());
        }
        table.append(done);
        for (std::size_t status = 0; status < pulse_statuses; ++status) {
            if (const std::size_t count = summary.entries_by_status.at(status); count > 0)
                result_.entries_by_status[static_cast<PulseStatus>(status)] += count;
        }
        reporter_.progress("fitting", open_.front().fraction_read);
        open_.pop_front();
        return true;
    }

    const PulseCard& card_;
    const PulseRequest& request_;
    Dispatcher& dispatcher_;
    Reporter& reporter_;
    std::optional<PulseFitter> fitter_;
    std::deque<OpenBlock> open_;
    PulseResult result_;
};

}  // namespace

std::optional<PulseResult> fit_waveforms(const PulseCard& card, const PulseRequest& request, Dispatcher& dispatcher,
                                         Reporter& reporter) {
    PulseJob job(card, request, dispatcher, reporter);
    if (!dispatcher.is_leader()) {
        job.prepare();
        return std::nullopt;
    }
    std::vector<std::filesystem::path> inputs = card.files();
    inputs.push_back(request.waveforms.path);
    if (request.arrays == nullptr) refuse_to_replace(request.output, inputs);
    return job.lead();
}

}  // namespace hemera::pulses
