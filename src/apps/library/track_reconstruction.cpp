// Implements the public class TrackReconstruction.
#include <numeric>

#include "apps/library/submissions.hpp"
#include "core/support/memory.hpp"
#include "hemera/reconstruction.hpp"
#include "io/tables/memory_table.hpp"
#include "jobs/tracks/result_arrays.hpp"
#include "physics/amplitude/precision.hpp"

namespace hemera {

/// A detector, and the chains that its events have needed so far.
class LoadedTracker {
  public:
    LoadedTracker(const std::string& path, const ReconstructionOptions& options)
        : card(read_tracker_card(path, overrides_of(options.settings))),
          machine({options.hardware.backend, options.hardware.threads}),
          is_single_precision_(parse_precision(options.hardware.precision) != Precision::full) {}

    const TrackingChain& chain_for(tracker::InputLevel level, bool keeps_hits) {
        const tracker::TrackingOptions options{
            .input = level, .keeps_hits = keeps_hits, .is_single_precision = is_single_precision_};
        const std::scoped_lock lock(mutex_);
        return chains_.try_emplace({level, keeps_hits}, card.tracker, options, TrackingLimits(), machine.dispatcher())
            .first->second;
    }

    const TrackerCard card;
    Machine machine;

  private:
    bool is_single_precision_;
    std::mutex mutex_;
    std::map<std::pair<tracker::InputLevel, bool>, TrackingChain> chains_;
};

namespace {

constexpr const char* name_of_submitted_event = "the event";

class SubmittedEvent : public Submission {
  public:
    SubmittedEvent(LoadedTracker& detector, TrackReconstruction::Event event, TrackReconstruction::Callback callback)
        : detector_(detector), given_(std::move(event)), callback_(std::move(callback)) {}

    std::vector<Sweep> prepare() override {
        if (given_.raw.empty() == given_.columns.empty())
            throw InputError("an event must have either raw bytes or columns. Give one of the two.");
        auto [level, input] = given_.columns.empty() ? raw_input() : table_input();
        event_ = {.hit_ids = std::move(input.hit_ids), .chain = &detector_.chain_for(level, given_.keeps_hits)};
        outside_hits_ = input.outside_hits;
        std::vector<Sweep> sweeps;
        sweeps.push_back(event_.chain->sweep_of(std::move(input.arrays)));
        return sweeps;
    }

    void finish(std::span<Sweep> done) override {
        if (done[0].refused_step) throw event_.chain->refusal(done[0], name_of_submitted_event);
        event_.sweep = done.data();
        result_.tracks = columns_of(ResultTable::tracks);
        result_.vertices = columns_of(ResultTable::vertices);
        if (given_.keeps_hits) result_.hits = columns_of(ResultTable::hits);
        const TrackingCounts counts = counts_of(*event_.chain, done[0], outside_hits_);
        for (const char* name : TrackingCounts::names) result_.counts[name] = counts[name];
    }

    void reply(std::exception_ptr failure) override {
        callback_(failure ? TrackReconstruction::Result() : std::move(result_), failure);
    }

  private:
    using LevelAndInput = std::pair<tracker::InputLevel, TrackingInput>;

    LevelAndInput raw_input() const {
        const std::string_view bytes(reinterpret_cast<const char*>(given_.raw.data()), given_.raw.size());
        FoundEvent found = event_of_bytes(name_of_submitted_event, bytes, detector_.card);
        TrackingInput input = load_event(found, detector_.card, tracker::InputLevel::words, 0);
        if (found.status != EventStatus::ok) throw InputError("{}", found.fault);
        return {tracker::InputLevel::words, std::move(input)};
    }

    LevelAndInput table_input() const {
        const auto table = std::make_shared<MemoryTable>();
        for (const auto& [name, values] : given_.columns) {
            if (lower_case(name) == "hit_id")
                throw InputError("the hits of an event are named by their rows. Leave out the column '{}'.", name);
            table->columns.push_back({{name}, values});
        }
        std::vector<double> row_numbers(table->columns[0].values.size());
        std::iota(row_numbers.begin(), row_numbers.end(), 0.0);
        table->columns.push_back({{"hit_id"}, row_numbers});
        const NumberTable rows = read_event_rows({name_of_submitted_event, table}, TrackingLimits().event_bytes);
        return {level_of(rows, detector_.card), input_of(rows, nullptr, detector_.card)};
    }

    /// The lists of hits go to the result directly.
    NamedColumns columns_of(ResultTable table) {
        NamedColumns columns;
        for (ResultArray& array : arrays_of(table, event_)) {
            if (array.kind == ResultArray::Kind::hit) array.numbers.assign(array.hits.begin(), array.hits.end());
            if (array.kind != ResultArray::Kind::hit_list) {
                columns[array.name] = std::move(array.numbers);
                continue;
            }
            for (auto first = array.hits.begin(); const double count : array.numbers) {
                result_.hits_of_tracks.emplace_back(first, first + static_cast<std::ptrdiff_t>(count));
                first += static_cast<std::ptrdiff_t>(count);
            }
        }
        return columns;
    }

    LoadedTracker& detector_;
    TrackReconstruction::Event given_;
    TrackReconstruction::Callback callback_;
    TrackedEvent event_;
    std::uint64_t outside_hits_ = 0;
    TrackReconstruction::Result result_;
};

}  // namespace

struct TrackReconstruction::State {
    State(const std::string& card, const ReconstructionOptions& options)
        : detector(card, options), submitted(detector.machine.dispatcher()) {}

    LoadedTracker detector;
    SubmissionQueue submitted;
};

TrackReconstruction::TrackReconstruction(const std::string& card, const ReconstructionOptions& options)
    : state_(explaining_lack_of_memory([&] { return std::make_unique<State>(card, options); })) {}

TrackReconstruction::~TrackReconstruction() = default;
TrackReconstruction::TrackReconstruction(TrackReconstruction&& other) noexcept = default;
TrackReconstruction& TrackReconstruction::operator=(TrackReconstruction&& other) noexcept = default;

void TrackReconstruction::submit(Event event, Callback callback) const {
    explaining_lack_of_memory([&] {
        state_->submitted.add(
            std::make_unique<SubmittedEvent>(state_->detector, std::move(event), std::move(callback)));
    });
}

}  // namespace hemera
