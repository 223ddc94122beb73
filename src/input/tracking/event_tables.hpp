// Turns one event's table of fired pixels or of hits into the input of the tracking.
//
// Tables of hits may be Hemera's own, TrackML's hits.csv, or ACTS's measurements.csv.
#pragma once

#include <tuple>

#include "input/tracking/number_table.hpp"
#include "input/tracking/tracker_card.hpp"
#include "physics/tracker/tracking_plan.hpp"

namespace hemera {

struct TrackingInput {
    /// The arrays that tracker::InputLevel describes. Hits are in the order of their identifiers, or else of their
    /// values.
    std::vector<std::vector<double>> arrays{};
    /// The identifier of each hit, if the input has them.
    std::vector<std::uint64_t> hit_ids{};
    /// The number of hits that were left out because the card lacks their modules.
    std::uint64_t outside_hits = 0;

    static auto fields(auto& self) { return std::tie(self.arrays, self.hit_ids, self.outside_hits); }
};

/// Opens a table with all the columns that events may have. One event may take `most_bytes`.
NumberReader open_event_rows(const TableSource& source, std::size_t most_bytes);
/// Reads those columns of a table that is one event.
NumberTable read_event_rows(const TableSource& source, std::size_t most_bytes);

/// Tells from its columns what a table holds. It is an InputError if that is neither pixels nor hits of this detector.
tracker::InputLevel level_of(const NumberTable& table, const TrackerCard& card);

/// Converts the rows of one event. `cells` lists the pixels of each hit, and may be null.
TrackingInput input_of(const NumberTable& table, const NumberTable* cells, const TrackerCard& card);

/// Reads a file of one event, with the cells that lie beside it. It is an InputError unless it is of that level.
TrackingInput read_event_file(const std::filesystem::path& path, const TrackerCard& card, tracker::InputLevel level,
                              std::size_t most_bytes);

/// Finds the file that has the same start as a file of hits, and ends in "-KIND.csv", compressed or not.
std::optional<std::filesystem::path> companion_of(const std::filesystem::path& hits, std::string_view kind);

}  // namespace hemera
