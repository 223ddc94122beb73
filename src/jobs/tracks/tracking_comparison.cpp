#include "jobs/tracks/tracking_comparison.hpp"

#include <cmath>
#include <numbers>

#include <fmt/ranges.h>

#include "core/support/files.hpp"
#include "jobs/tracks/sample_events.hpp"

namespace hemera {

namespace {

using tracker::parameter_names;
using TrackingDifference = TrackingComparison::Difference;

constexpr std::size_t simulated_compared_events = 10;

/// A chain that returns the table of every stage, and its results for the last event.
class ComparedChain {
  public:
    ComparedChain(const TrackerCard& card, tracker::InputLevel level, const TrackingSide& side)
        : chain(card.tracker, {.input = level, .keeps_stages = true, .is_single_precision = side.is_single_precision},
                {}, side.dispatcher),
          queue_(side.dispatcher.devices().at(0)->make_queue()) {}

    void run(const SampleEvent& event) {
        sweep = chain.sweep_of(event.input.arrays);
        queue_->run_and_wait({&sweep});
    }
    EventTable table(std::string_view name) const { return chain.table(sweep, name); }

    TrackingChain chain;
    Sweep sweep{};

  private:
    std::unique_ptr<Queue> queue_;
};

/// A cell that a table lacks is like no other. Zeros and NaNs have no signs in a plan's outputs.
bool are_identical(std::optional<double> one, std::optional<double> other) {
    return one && other && (*one == *other || (std::isnan(*one) && std::isnan(*other)));
}

std::optional<TrackingDifference> first_different_cell(const EventTable& reference, const EventTable& tested) {
    for (std::size_t row = 0; row < std::max(reference.size(), tested.size()); ++row) {
        for (std::size_t i = 0; i < reference.names.size(); ++i) {
            const auto cell = [&](const EventTable& table) {
                return row < table.size() ? std::optional(table.columns[i][row]) : std::nullopt;
            };
            if (are_identical(cell(reference), cell(tested))) continue;
            return TrackingDifference{
                .row = row, .column = reference.names[i], .reference = cell(reference), .tested = cell(tested)};
        }
    }
    return std::nullopt;
}

std::optional<TrackingDifference> first_different_stage(const ComparedChain& reference, const ComparedChain& tested) {
    for (const tracker::OutputTable& stage : reference.chain.outputs()) {
        if (auto difference = first_different_cell(reference.table(stage.name), tested.table(stage.name))) {
            difference->stage = stage.name;
            return difference;
        }
    }
    return std::nullopt;
}

/// For the hits of each track, its row in the tables of the reference and of the tested side.
using TrackPairs = std::map<std::vector<std::uint64_t>, std::array<std::optional<std::size_t>, 2>>;

TrackPairs paired_by_hits(const std::array<EventTable, 2>& sides, const std::vector<std::uint64_t>& hit_ids) {
    TrackPairs pairs;
    for (std::size_t side = 0; side < sides.size(); ++side) {
        const TrackHits hits(sides[side]);
        for (std::size_t row = 0; row < sides[side].size(); ++row) {
            std::vector<std::uint64_t> names;
            hits.append_names(row, hit_ids, names);
            pairs[names][side] = row;
        }
    }
    return pairs;
}

void count_tracks(const std::array<EventTable, 2>& sides, const TrackPairs& pairs, TrackingComparison& result) {
    for (const auto& [hits, rows] : pairs) {
        const auto& [one, other] = rows;
        ++(!other ? result.lost : !one ? result.gained : result.matched);
        if (!one || !other) continue;
        for (auto histogram = result.parameters.begin(); const std::string_view name : parameter_names) {
            const double error = std::sqrt(sides[0][fmt::format("var_{}", name)][*one]);
            const double difference = sides[1][name][*other] - sides[0][name][*one];
            histogram++->add((name == "phi" ? std::remainder(difference, 2 * std::numbers::pi) : difference) / error);
        }
    }
}

std::unique_ptr<TableWriter> create_table_of_pairs(const std::filesystem::path& path) {
    std::vector<Field> fields{{"event", Field::Kind::whole}, {"hits", Field::Kind::text}};
    for (const char* side : {"reference", "tested"}) {
        for (const std::string_view name : parameter_names) fields.push_back({fmt::format("{}_{}", side, name)});
    }
    return create_table(path, "comparison", fields);
}

void write_pairs(std::uint64_t event, const std::array<EventTable, 2>& sides, const TrackPairs& pairs,
                 TableWriter& table) {
    for (const auto& [hits, rows] : pairs) {
        std::vector<Cell> cells{static_cast<double>(event), fmt::to_string(fmt::join(hits, " "))};
        for (auto side = sides.begin(); const std::optional<std::size_t> row : rows) {
            for (const std::string_view name : parameter_names) {
                Cell& cell = cells.emplace_back();
                if (row) cell = (*side)[name][*row];
            }
            ++side;
        }
        table.write(cells);
    }
}

}  // namespace

TrackingComparison compare_tracking(const TrackerCard& card, const TrackingSide& reference, const TrackingSide& tested,
                                    const TrackingComparisonRequest& request, Reporter& reporter) {
    const std::size_t usual = request.events.empty() ? simulated_compared_events : SIZE_MAX;
    SampleEvents events(card, request.events, request.most_events.value_or(usual), TrackingLimits().event_bytes,
                        reporter);
    if (request.table) refuse_to_replace(*request.table, events.files());
    const std::unique_ptr<TableWriter> table = request.table ? create_table_of_pairs(*request.table) : nullptr;
    ComparedChain one(card, events.level(), reference);
    ComparedChain other(card, events.level(), tested);
    TrackingComparison result;
    while (const std::optional<SampleEvent> event = events.next()) {
        reporter.progress("comparing", events.fraction_done());
        one.run(*event);
        other.run(*event);
        if (const ComparedChain& refused = one.sweep.refused_step ? one : other; refused.sweep.refused_step) {
            events.skip(event->number, refused.chain.refusal(refused.sweep, event->name).what());
            continue;
        }
        ++result.events;
        if (std::optional<TrackingDifference> difference = first_different_stage(one, other)) {
            std::tie(difference->event, difference->source) = std::tie(event->number, event->name);
            if (result.differing++ == 0) result.first = std::move(difference);
        }
        result.vertex_flips += one.table("vertices").size() != other.table("vertices").size() ? 1 : 0;
        const std::array sides{one.table("tracks"), other.table("tracks")};
        const TrackPairs pairs = paired_by_hits(sides, event->input.hit_ids);
        count_tracks(sides, pairs, result);
        if (table) write_pairs(event->number, sides, pairs, *table);
    }
    result.skipped = events.skipped();
    if (table) table->finish();
    return result;
}

}  // namespace hemera
