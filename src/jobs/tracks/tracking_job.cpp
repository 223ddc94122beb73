#include "jobs/tracks/tracking_job.hpp"

#include <deque>

#include "core/support/checksum.hpp"
#include "core/support/files.hpp"
#include "input/tracking/truth_reader.hpp"
#include "jobs/tracks/tracking_task.hpp"

namespace hemera {

namespace {

constexpr const char* tracking_task = "tracks";
constexpr std::size_t most_failures_reported = 20;
/// A batch ends early once it has this many bytes, since it may have to go to another rank.
constexpr std::size_t most_bytes_per_item = std::size_t{256} << 20;

std::string identity_of(const TrackerCard& card, const TrackingRequest& request) {
    std::uint32_t conditions = 0;
    for (const std::filesystem::path& file : std::span(card.files).subspan(1)) {
        if (std::filesystem::is_regular_file(file)) conditions = crc32_of(bytes_of(file), conditions);
    }
    std::string text = card.entries.listing() +
                       fmt::format("checksum of conditions = {}\nprecision = {}\nevent memory = {}\nbatch size = {}\n",
                                   conditions, request.is_single_precision ? "float" : "double",
                                   request.limits.event_bytes >> 20, request.limits.batch_size.value_or(1));
    for (const TrackingOutput* output : request.outputs) text += output->identity() + "\n";
    return text;
}

/// Lists the files of the outputs, which must be neither inputs nor each other.
std::vector<std::filesystem::path> checked_output_paths(const TrackerCard& card, const std::vector<TableSource>& events,
                                                        const std::vector<TrackingOutput*>& outputs) {
    std::vector<std::filesystem::path> inputs = card.files;
    for (const TableSource& source : events) {
        if (source.memory) continue;
        inputs.push_back(source.path);
        if (const auto cells = companion_of(source.path, "cells")) inputs.push_back(*cells);
        std::ranges::copy(truth_files_of(source.path), std::back_inserter(inputs));
    }
    std::vector<std::filesystem::path> paths;
    for (const TrackingOutput* output : outputs) {
        const std::optional<std::filesystem::path> path = output->path();
        if (!path) continue;
        refuse_to_replace(*path, inputs);
        const auto is_same = [&](const auto& other) { return is_same_file(other, *path) && *path != "/dev/null"; };
        if (std::ranges::any_of(paths, is_same))
            throw InputError("two tables would go to '{}'. Give them different names.", path->string());
        paths.push_back(*path);
    }
    return paths;
}

/// Takes bytes that put() has written from the front of a result, without copying them.
std::string_view take_extracted(std::string_view& result) {
    std::uint64_t size = 0;
    get(result, size);
    const std::string_view extracted = result.substr(0, size);
    result.remove_prefix(extracted.size());
    return extracted;
}

class TrackingJob {
  public:
    TrackingJob(const TrackerCard& card, const TrackingRequest& request, Dispatcher& dispatcher, Reporter& reporter)
        : card_(card),
          request_(request),
          dispatcher_(dispatcher),
          reporter_(reporter),
          identity_(identity_of(card, request)) {}

    /// On any rank but 0, this works for rank 0 and returns only when the job is over.
    void join() {
        dispatcher_.define(tracking_task, [this](const Bytes& level) {
            return make_tracking_task(card_, chain_for(unpack<tracker::InputLevel>(level)), request_.outputs);
        });
        dispatcher_.lead(identity_);
    }

    TrackingTotals lead() {
        std::vector<TableSource> files = list_event_files(request_.events);
        const std::vector<std::filesystem::path> paths = checked_output_paths(card_, files, request_.outputs);
        series_.emplace(std::move(files), card_, request_.limits.event_bytes);
        if (request_.journal) {
            run_with_journal(identity_, *request_.journal, paths, dispatcher_, reporter_, [&] { work(); });
        } else {
            work();
        }
        return std::move(totals_);
    }

  private:
    /// A work item whose result has not come back yet.
    struct OpenItem {
        std::uint32_t digest;
        double fraction_read;
    };

    const TrackingChain& chain_for(tracker::InputLevel level) {
        tracker::TrackingOptions options{.input = level, .is_single_precision = request_.is_single_precision};
        for (const TrackingOutput* output : request_.outputs) output->ask(options);
        return chain_ ? *chain_ : chain_.emplace(card_.tracker, options, request_.limits, dispatcher_);
    }

    void work() {
        for (TrackingOutput* output : request_.outputs) output->start();
        chain_for(series_->level());
        join();
        const Stopwatch clock;
        dispatcher_.run({tracking_task, pack(series_->level()), [&] { return next_item(); },
                         [&](const Bytes& result) { return take(result); }});
        totals_.seconds = clock.seconds();
        refuse_if_all_failed();
        dispatcher_.dismiss_others();
        for (TrackingOutput* output : request_.outputs) output->finish();
        report_skipped();
    }

    std::optional<Bytes> next_item() {
        TrackingItem item{.first_event = events_made_};
        std::size_t bytes = 0;
        while (item.events.size() < request_.limits.batch_size.value_or(1) && bytes < most_bytes_per_item) {
            std::optional<FoundEvent> event = series_->next();
            if (!event) break;
            warn_if_renumbered(*event, events_made_ + item.events.size());
            item.digest = crc32_of(event->content, crc32_of(event->name + event->fault, item.digest));
            bytes += event->content.size();
            item.events.push_back(*std::move(event));
        }
        if (item.events.empty()) return std::nullopt;
        events_made_ += item.events.size();
        open_.push_back({item.digest, series_->fraction_read()});
        Bytes packed;
        packed.reserve(bytes + 256 * item.events.size());
        put(packed, item);
        return packed;
    }

    void warn_if_renumbered(const FoundEvent& event, std::uint64_t number) {
        if (event.number_in_table.value_or(number) == number || std::exchange(has_renumbered_, true)) return;
        reporter_.note(
            fmt::format("Warning: the results count events from 0, so {} is their event {}. The table of {} gives "
                        "each event's source.",
                        event.name, number, request_.names.counts));
    }

    bool take(std::string_view result) {
        const OpenItem item = open_.front();
        open_.pop_front();
        std::uint32_t digest = 0;
        get(result, digest);
        if (digest != item.digest)
            throw InputError("the journal is of other events. Give --restart to discard it, or another --journal.");
        while (!result.empty()) {
            EventSummary summary;
            get(result, summary);
            count(summary);
            for (TrackingOutput* output : request_.outputs) output->take(take_extracted(result));
        }
        reporter_.progress("tracking", item.fraction_read);
        return true;
    }

    void count(EventSummary& summary) {
        FailedEvent& outcome = summary.outcome;
        ++totals_.events;
        ++totals_.events_by_status[outcome.status];
        totals_.counts += summary.counts;
        if (outcome.status == EventStatus::ok || totals_.failures.size() == TrackingTotals::most_failures_listed)
            return;
        if (outcome.status == EventStatus::too_large)
            outcome.fault += fmt::format(" Raise {}, or tighten the cuts.", request_.names.event_memory);
        if (totals_.failures.size() < most_failures_reported) {
            reporter_.note(fmt::format("Warning: event {} gets the status {}, and has no tracks. {}", outcome.number,
                                       name_of(outcome.status), outcome.fault));
        }
        totals_.failures.push_back(std::move(outcome));
    }

    void refuse_if_all_failed() const {
        if (totals_.events == 0)
            throw FutileWork("{}: there are no events. Is it complete?", request_.events[0].path.string());
        if (!totals_.events_by_status.contains(EventStatus::ok))
            throw FutileWork("no event could be reconstructed. {}", totals_.failures.front().fault);
        if (totals_.counts["outside_hits"] > 0 && totals_.counts["hits"] == 0)
            throw FutileWork("no hit lies on a module of the card. Check its conditions, and modules.volumes.");
    }

    void report_skipped() const {
        const std::uint64_t failed = totals_.events - totals_.events_by_status.at(EventStatus::ok);
        if (failed > most_failures_reported)
            reporter_.note(fmt::format("Warning: {} events failed in all. The table of {} names each.", failed,
                                       request_.names.counts));
        if (const std::uint64_t bad = totals_.counts["bad_words"]; bad > 0) {
            reporter_.note(fmt::format("Warning: {} of {} {} name no working pixel, and were skipped.", bad,
                                       totals_.counts["inputs"],
                                       series_->level() == tracker::InputLevel::words ? "words" : "rows"));
        }
        if (totals_.counts["hits"] > 0 && totals_.counts["tracks"] == 0)
            reporter_.note(
                "Warning: no track was found. Check the field, the beam spot, the unit of length and the cuts.");
        if (const std::uint64_t outside = totals_.counts["outside_hits"]; outside > 0)
            reporter_.note(fmt::format("{} hits lie on modules that the card lacks, and were left out.", outside));
    }

    const TrackerCard& card_;
    const TrackingRequest& request_;
    Dispatcher& dispatcher_;
    Reporter& reporter_;
    std::string identity_;
    std::optional<TrackingChain> chain_;
    std::optional<EventSeries> series_;
    std::uint64_t events_made_ = 0;
    bool has_renumbered_ = false;
    std::deque<OpenItem> open_;
    TrackingTotals totals_;
};

}  // namespace

std::optional<TrackingTotals> reconstruct_tracks(const TrackerCard& card, const TrackingRequest& request,
                                                 Dispatcher& dispatcher, Reporter& reporter) {
    TrackingJob job(card, request, dispatcher, reporter);
    if (dispatcher.is_leader()) return job.lead();
    job.join();
    return std::nullopt;
}

}  // namespace hemera
