#include "physics/tracker/tracks.hpp"

#include "jit/ir/exact_functions.hpp"

namespace hemera::tracker {

namespace {

/// What a track is before its fit. The members are those of Track.
struct TrackHits {
    Real hit_count;
    Reals hits;
    Reals cells;
};

/// A NaN in the fit fails every comparison, and so the cuts.
Mask passes_cuts(const TrackCuts& cuts, const Track& track) {
    const TrackFit& fit = track.fit;
    const auto is_in = [&](const TrackCuts::Region& region) {
        return abs(fit.transverse.d0) < region.max_d0 && pt_of(fit) > region.min_pt &&
               abs(fit.longitudinal.z0) < region.max_z0;
    };
    const Mask is_triplet = equal(track.hit_count, 3);
    return fit.chi2 < fit.ndf * jit::polynomial(cuts.max_chi2_ndf, min(pt_of(fit), cuts.chi2_pt_cap)) &&
           fit.longitudinal.var_z0 > 0 &&
           ((is_triplet && is_in(cuts.three_hits)) || (!is_triplet && is_in(cuts.more_hits)));
}

/// The keys that rank tracks have this many values for each event and number of hits.
constexpr double grades = 1 << 28;

/// |d0| is resolved to a few parts in 10^9 of the luminous region's length, and a chi^2 below 10 to about 10^-6.
Real rank_key(const Tracker& tracker, const Track& track) {
    constexpr double lengths = Tracker::most_hits_on_track;
    const Real grade = tracker.tracks.duplicates == TrackCuts::Duplicates::by_fit
                           ? grades * track.fit.chi2 / (1 + track.fit.chi2)
                           : abs(track.fit.transverse.d0) * (grades / tracker.doublets.max_z0);
    return (track.event * lengths + (lengths - track.hit_count)) * grades + min(floor(grade), grades - 1);
}

/// Tells whether at least three of a track's hits, and all but one, are on no better track.
Mask has_own_hits(Real rank, const Reals& hits, Real hit_count, const Array& best_on_hit) {
    Real own = 0;
    for (std::size_t i = 0; i < hits.size(); ++i)
        own += select(hit_count > static_cast<double>(i) && equal(best_on_hit[hits[i]], rank), 1, 0);
    return own >= max(hit_count - 1, 3);
}

/// For each row of `things`, the best rank among the rows of `uses` that name it.
Array best_user(ListTracer& plan, const Arrays<Reals>& uses, const Array& ranks, lists::ListId things) {
    std::vector<Arrays<Reals>> pieces;
    pieces.reserve(uses.arrays.size());
    for (const Array& used : uses.arrays) pieces.push_back({uses.list, {used, ranks}, Reals(2)});
    const Arrays<Reals> joined = plan.join(pieces);
    return plan.least({joined.arrays[0], things}, joined.arrays[1]);
}

}  // namespace

Arrays<Track> fit_candidates(ListTracer& plan, const Tracker& tracker, const Arrays<Hit>& hits, const CellGraph& graph,
                             const Candidates& candidates, bool is_single_precision) {
    const ModuleFrames frames(tracker);
    const Constants material(tracker.modules,
                             [&](const Module& module) { return tracker.layers[module.layer].radiation_lengths; });
    const bool has_material =
        std::ranges::any_of(tracker.layers, [](const Layer& layer) { return layer.radiation_lengths > 0; });
    const std::size_t most_hits = most_hits_on_path(tracker);
    std::vector<Arrays<Track>> pieces;
    for (const Arrays<Reals>& paths : candidates.by_length) {
        const std::size_t count = paths.arrays.size() + 1;
        const Arrays<TrackHits> contents = plan.map(paths.list, [&](Real row) {
            TrackHits track{.hit_count = static_cast<double>(count), .hits = {}, .cells = paths[row]};
            for (const Real cell : track.cells) track.hits.push_back(graph.cells[cell].inner);
            track.hits.resize(most_hits, graph.cells[track.cells.back()].outer);
            track.cells.resize(most_hits - 1, Real(track.cells.back()));
            return track;
        });
        const auto measured = plan.map(paths.list, [&](Real row) {
            std::vector<FittedHit> fitted;
            const Reals names = contents[row].hits;
            for (std::size_t i = 0; i < std::min(count, tracker.tracks.most_fitted_hits); ++i) {
                const Hit hit = hits[names[i]];
                fitted.push_back({hit.position, frames.u(hit.module), frames.v(hit.module), hit.u.variance,
                                  hit.v.variance, material[hit.module]});
            }
            return fitted;
        });
        const Arrays<TrackFit> fits =
            plan.apply(measured, {.is_single_precision = is_single_precision}, [&](std::vector<FittedHit> fitted) {
                for (FittedHit& hit : fitted) hit.radiation_lengths *= has_material ? 1 : 0;
                return fit_broken_line(tracker, fitted);
            });
        Arrays<Track>& piece =
            pieces.emplace_back(Arrays<Track>{paths.list, {}, {0, {}, 0, Reals(most_hits), Reals(most_hits - 1)}});
        piece.arrays.push_back(plan.map(paths.list, [&](Real row) { return hits[contents[row].hits[0]].event; }));
        for (const auto* arrays : {&fits.arrays, &contents.arrays})
            piece.arrays.insert(piece.arrays.end(), arrays->begin(), arrays->end());
    }
    return plan.join(pieces);
}

Arrays<Track> select_tracks(ListTracer& plan, const Tracker& tracker, const Arrays<Hit>& hits, const CellGraph& graph,
                            const Arrays<Track>& fitted) {
    const lists::Subset good =
        plan.choose(fitted.list, [&](Real row) { return passes_cuts(tracker.tracks, fitted[row]); });
    const lists::Sorted ranked =
        plan.sort(plan.map(good.list, [&](Real row) { return rank_key(tracker, fitted[good.source[row]]); }));
    // The tracks stay in their order, in which neighbours have neighbouring hits.
    const Array ranks = plan.least({ranked.source, good.list}, lists::row_numbers(plan, ranked.list));
    const auto hits_of = plan.map(good.list, [&](Real row) { return fitted[good.source[row]].hits; });
    const auto cells_of = plan.map(good.list, [&](Real row) { return fitted[good.source[row]].cells; });
    const Array best_on_hit = best_user(plan, hits_of, ranks, hits.list);
    const Array best_on_cell = best_user(plan, cells_of, ranks, graph.cells.list);

    const lists::Subset winners = plan.choose(good.list, [&](Real row) {
        const Real rank = ranks[row];
        const Real hit_count = fitted[good.source[row]].hit_count;
        if (tracker.tracks.duplicates == TrackCuts::Duplicates::by_fit)
            return has_own_hits(rank, hits_of[row], hit_count, best_on_hit);
        Real best_on_hits = rank;
        Real best_on_cells = rank;
        for (const Real hit : hits_of[row]) best_on_hits = min(best_on_hits, best_on_hit[hit]);
        for (const Real cell : cells_of[row]) best_on_cells = min(best_on_cells, best_on_cell[cell]);
        const auto length_class = [&](Real of_rank) { return floor(ranked.keys[of_rank] / grades); };
        const Mask may_share_hits = hit_count > 3 && equal(length_class(best_on_hits), length_class(rank));
        return equal(best_on_cells, rank) && (equal(best_on_hits, rank) || may_share_hits);
    });
    const lists::Sorted ordered = plan.sort(lists::taken(plan, hits_of.arrays[0], winners.source));
    return plan.map(ordered.list, [&](Real row) { return fitted[good.source[winners.source[ordered.source[row]]]]; });
}

}  // namespace hemera::tracker
