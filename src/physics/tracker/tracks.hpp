// Fits the candidates, and keeps the good ones that no better track makes redundant.
#pragma once

#include "physics/tracker/broken_line.hpp"
#include "physics/tracker/candidates.hpp"

namespace hemera::tracker {

struct Track {
    Real event;
    TrackFit fit;
    Real hit_count;
    /// The rows of its hits and cells from the inside. The last of each is repeated up to most_hits_on_path().
    Reals hits;
    Reals cells;
};

/// Returns the candidates of all lengths in one list.
Arrays<Track> fit_candidates(ListTracer& plan, const Tracker& tracker, const Arrays<Hit>& hits, const CellGraph& graph,
                             const Candidates& candidates, bool is_single_precision);

/// Keeps the tracks that pass the cuts and are no duplicates, in the order of their first hits.
///
/// By length, they are ranked by more hits, then by smaller |d0|, then by their order. A track loses to any better one
/// that shares a cell with it. One shared hit suffices if it is the shorter, or has only three.
///
/// By their fit, chi^2 takes the place of |d0|. A track loses if better ones have two of its hits, or one of its three.
///
/// In both, losers still defeat others, so one pass decides.
Arrays<Track> select_tracks(ListTracer& plan, const Tracker& tracker, const Arrays<Hit>& hits, const CellGraph& graph,
                            const Arrays<Track>& fitted);

inline Real pt_of(const TrackFit& fit) {
    return 1 / abs(fit.transverse.q_over_pt);
}

}  // namespace hemera::tracker
