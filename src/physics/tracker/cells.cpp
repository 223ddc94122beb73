#include "physics/tracker/cells.hpp"

namespace hemera::tracker {

namespace {

/// A cell as its outer hit sees it.
struct Bone {
    Position direction;
    Real length2;
    Real inner_module;
};

/// For each cell, the number of those that make it redundant.
Array count_shorter_twins(ListTracer& plan, const Tracker& tracker, const Arrays<Hit>& hits,
                          const Arrays<Cell>& cells) {
    const lists::Sorted by_end = plan.sort(cells.field(&Cell::outer));
    const Arrays<Bone> bones = plan.map(by_end.list, [&](Real row) {
        const Hit inner = hits[cells[by_end.source[row]].inner];
        const Position direction = inner.position - hits[by_end.keys[row]].position;
        return Bone{direction, dot(direction, direction), inner.module};
    });
    const lists::Pairs twins =
        plan.expand(lists::rows_with_key(plan, by_end.keys, by_end.keys), [&](Real row, Real partner) {
            const Bone own = bones[row];
            const Bone other = bones[partner];
            const Mask is_shorter = other.length2 < own.length2 || (equal(other.length2, own.length2) && partner < row);
            return is_shorter && !equal(own.inner_module, other.inner_module) &&
                   square(dot(own.direction, other.direction)) >=
                       tracker.links.fishbone_min_cos2 * own.length2 * other.length2;
        });
    return plan.count({lists::taken(plan, by_end.source, twins.source), cells.list});
}

}  // namespace

CellGraph cleaned_graph(ListTracer& plan, const Tracker& tracker, const Arrays<Hit>& hits, const Doublets& doublets,
                        const Arrays<Link>& links) {
    const lists::ListId all = doublets.inner.list;
    const Array links_out = plan.count({links.field(&Link::first), all, /*is_ordered=*/true});
    const Array links_in = plan.count({links.field(&Link::second), all});
    const lists::Subset linked =
        plan.choose(all, [&](Real doublet) { return links_out[doublet] + links_in[doublet] > 0; });
    const Constants may_start(tracker.pairs, &LayerPair::may_start_a_track);
    const Arrays<Cell> cells = plan.map(linked.list, [&](Real cell) {
        const Real doublet = linked.source[cell];
        return Cell{.inner = doublets.points[doublets.inner[doublet]].hit,
                    .outer = doublets.points[doublets.outer[doublet]].hit,
                    .may_start_a_track = may_start[doublets.layer_pair(doublet)] > 0};
    });
    const Array cell_of = lists::places_in(plan, linked, all);
    const Arrays<Link> renumbered =
        plan.map(links.list, [&](Real link) { return Link{cell_of[links[link].first], cell_of[links[link].second]}; });

    const Array twins = count_shorter_twins(plan, tracker, hits, cells);
    const lists::Subset kept = plan.choose(links.list, [&](Real link) {
        return equal(twins[renumbered[link].first] + twins[renumbered[link].second], 0);
    });
    return {cells, lists::taken(plan, renumbered, kept.source)};
}

}  // namespace hemera::tracker
