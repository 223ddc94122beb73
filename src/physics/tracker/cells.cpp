#include "physics/tracker/cells.hpp"

namespace hemera::tracker {

namespace {

/// A cell as its outer hit sees it.
struct Bone {
    Position direction;
    Real length2;
    Real inner_module;
};

/// For each cell, the number of those that make it redundant. The cells of a hit are sorted by the cosine of their
/// polar angle, which differs by no more than the angle between them. So each is compared with only a few.
Array count_shorter_twins(ListTracer& plan, const Tracker& tracker, const Arrays<Hit>& hits, const Doublets& doublets,
                          const Array& doublet_of_cell) {
    const double widest_angle = std::acos(std::sqrt(std::min(tracker.links.fishbone_min_cos2, 1.0)));
    const double bins_per_unit = 1 / (widest_angle + 1e-4);
    const double bins_per_point = std::ceil(2 * bins_per_unit) + 3;
    const auto direction_of = [&](Real doublet) {
        return doublets.points[doublets.inner[doublet]].position - doublets.points[doublets.outer[doublet]].position;
    };
    const lists::Sorted sorted = plan.sort(plan.map(doublet_of_cell.list, [&](Real cell) {
        const Position direction = direction_of(doublet_of_cell[cell]);
        const Real cosine = clamp(direction.z / sqrt(dot(direction, direction)), -1, 1);
        return doublets.outer[doublet_of_cell[cell]] * bins_per_point + floor((1 + cosine) * bins_per_unit) + 1;
    }));
    const Arrays<Bone> bones = plan.map(sorted.list, [&](Real row) {
        const Real doublet = doublet_of_cell[sorted.source[row]];
        const Position direction = direction_of(doublet);
        return Bone{direction, dot(direction, direction), hits[doublets.points[doublets.inner[doublet]].hit].module};
    });
    // Each pair is met once, from the cell that comes first.
    const Array end = plan.search(sorted.keys, plan.map(sorted.list, [&](Real row) { return sorted.keys[row] + 2; }));
    const Array next = plan.map(sorted.list, [](Real row) { return row + 1; });
    const lists::Pairs twins = plan.expand(lists::ranges_between(next, end), [&](Real row, Real partner) {
        const Bone own = bones[row];
        const Bone other = bones[partner];
        return !equal(own.inner_module, other.inner_module) &&
               square(dot(own.direction, other.direction)) >=
                   tracker.links.fishbone_min_cos2 * own.length2 * other.length2;
    });
    const Array longer = plan.map(twins.list, [&](Real pair) {
        const Real row = twins.source[pair];
        const Real partner = twins.partner[pair];
        return sorted.source[select(bones[row].length2 > bones[partner].length2, row, partner)];
    });
    return plan.count({longer, doublet_of_cell.list});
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

    const Array twins = count_shorter_twins(plan, tracker, hits, doublets, linked.source);
    const lists::Subset kept = plan.choose(links.list, [&](Real link) {
        return equal(twins[renumbered[link].first] + twins[renumbered[link].second], 0);
    });
    return {cells, lists::taken(plan, renumbered, kept.source)};
}

}  // namespace hemera::tracker
