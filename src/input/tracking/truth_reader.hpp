// Reads an event's truth from the files that lie beside its hits, in TrackML's form or in ACTS's.
//
// TrackML has -truth.csv, which gives each hit's particle, and -particles.csv. ACTS has -measurement-simhit-map.csv,
// which leads from each measurement to a row of -hits.csv, and -particles_simulated.csv.
#pragma once

#include <filesystem>
#include <span>

#include "physics/tracker_design/truth.hpp"

namespace hemera {

/// `hit_ids` names the event's hits in ascending order. The truth must list each. A particle that
/// has hits but is not listed gets no charge and no momentum. The hits' layers are left at 0.
tracker::EventTruth read_truth(const std::filesystem::path& hits, std::span<const std::uint64_t> hit_ids);

/// Lists the files of truth that lie beside a file of hits.
std::vector<std::filesystem::path> truth_files_of(const std::filesystem::path& hits);

}  // namespace hemera
