#include "jobs/tracks/scoring.hpp"

#include "input/tracking/study_sections.hpp"
#include "input/tracking/truth_reader.hpp"

namespace hemera {

namespace {

/// A run ends at once if its first events all lack their truth.
constexpr std::uint64_t most_faults_before_a_score = 3;

}  // namespace

std::vector<tracker::FoundTrack> found_tracks(const TrackedEvent& event) {
    const EventTable table = event.table("tracks");
    std::vector<tracker::FoundTrack> tracks(table.size());
    for (std::size_t i = 0; i < tracker::parameter_names.size(); ++i) {
        const auto values = table[tracker::parameter_names[i]];
        const auto variances = table[fmt::format("var_{}", tracker::parameter_names[i])];
        for (std::size_t row = 0; row < tracks.size(); ++row) {
            tracks[row].values[i] = values[row];
            tracks[row].variances[i] = variances[row];
        }
    }
    const TrackHits hits(table);
    for (std::size_t row = 0; row < tracks.size(); ++row) hits.append_names(row, {}, tracks[row].hits);
    return tracks;
}

TrackScoring::TrackScoring(const TrackerCard& card, Reporter& reporter)
    : card_(card), reporter_(reporter), wanted_(wanted_particles_of(card)) {}

tracker::Scores TrackScoring::score(const TrackedEvent& event) const {
    const auto modules = event.table("hits")["module"];
    if (event.source.form != FoundEvent::Form::file || event.hit_ids.size() != modules.size()) {
        throw InputError(
            "{}: scoring needs a file of hits for each event, with a column hit_id. Give TrackML's or ACTS's files, or "
            "those of 'hemera simulate'.",
            event.source.name);
    }
    tracker::EventTruth truth = read_truth(event.source.path, event.hit_ids);
    for (std::size_t hit = 0; hit < modules.size(); ++hit)
        truth.hits[hit].layer = card_.tracker.modules[static_cast<std::size_t>(modules[hit])].layer;
    return score_event(card_.tracker, wanted_, truth, found_tracks(event));
}

Bytes TrackScoring::extract(const TrackedEvent& event) const {
    if (!event.is_ok()) return {};
    try {
        return pack(std::string(), score(event));
    } catch (const InputError& error) {
        return pack(std::string(error.what()));
    }
}

void TrackScoring::take(std::string_view extracted) {
    if (extracted.empty()) return;
    std::string fault;
    get(extracted, fault);
    if (fault.empty()) {
        scores_ += unpack<tracker::Scores>(extracted);
        ++scored_events_;
        return;
    }
    if (faults_++ == 0) first_fault_ = fault;
    if (scored_events_ == 0 && faults_ >= most_faults_before_a_score) finish();
}

void TrackScoring::finish() {
    if (scored_events_ == 0) throw FutileWork("{}", first_fault_);
    if (faults_ > 0) {
        reporter_.note(fmt::format("Warning: the truth of {} of the events cannot be read, so they are not scored. {}",
                                   faults_, first_fault_));
    }
}

}  // namespace hemera
