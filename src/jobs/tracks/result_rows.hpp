// Defines the tables of `hemera tracks`, and writes an event's rows of each as CSV.
#pragma once

#include "jobs/tracks/tracked_event.hpp"

namespace hemera {

enum class ResultTable : std::uint8_t { tracks, hits, vertices, doublets, counts };

/// A column of results, and where its values come from.
struct ResultColumn {
    enum class Source : std::uint8_t {
        /// The chain's column of the same name, which holds real numbers, covariances, whole numbers, or rows of hits.
        real,
        covariance,
        whole,
        hit,
        /// The row's own number, as such or as the name of a hit.
        row,
        own_hit,
        /// The names of a track's hits.
        hit_list,
    };

    std::string_view name;
    Source source;
};

std::string_view name_of(ResultTable table);
/// The columns that follow `event`, in any table but that of counts.
const std::vector<ResultColumn>& columns_of(ResultTable table);
/// Has the chain return the table.
void switch_on(ResultTable table, tracker::TrackingOptions& options);
std::vector<Field> fields_of(ResultTable table);

/// Real numbers have eight digits, and the covariances of tracks six. Only the last cell of a row can have a comma in
/// it, and is then quoted.
std::string csv_rows(ResultTable table, const TrackedEvent& event);

}  // namespace hemera
