// Lists the paths through the graph of cells that are worth a fit.
//
// A *candidate* is a path from a cell that may start a track to a dead end. One that shares a cell with a longer one is
// dropped. The longest paths to and from each cell tell that beforehand, so only the others are ever listed.
//
// In a crowded detector the longer path has often gone astray, and fails its fit. So if duplicates are chosen by their
// fit, a candidate is dropped only if the longer one has at least three more hits.
#pragma once

#include "physics/tracker/cells.hpp"

namespace hemera::tracker {

struct Candidates {
    /// One list for each number of hits, in ascending order. A row holds a candidate's cells from the inside.
    std::vector<Arrays<Reals>> by_length;
    /// For each cell, the number of candidates of three or more hits that start there, with those that are dropped.
    Array starting_at;
};

/// The most hits that a path through the layer pairs has, and at least TrackCuts::min_hits.
std::size_t most_hits_on_path(const Tracker& tracker);

Candidates find_candidates(ListTracer& plan, const Tracker& tracker, const CellGraph& graph);

}  // namespace hemera::tracker
