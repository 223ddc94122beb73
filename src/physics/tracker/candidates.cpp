#include "physics/tracker/candidates.hpp"

#include "physics/tracker/layer_paths.hpp"

namespace hemera::tracker {

namespace {

/// What lies ahead of a cell, or ahead of a link's first cell along that link.
struct Onward {
    /// The most cells on the way to a dead end, this one included.
    Real cells;
    Real paths;
};

/// Reads the longest paths that lead to and from each cell. Each round of steps follows the links one cell further.
class PathLengths {
  public:
    PathLengths(ListTracer& plan, const CellGraph& graph, std::size_t most_links) : cells_(graph.cells) {
        const Arrays<Link>& links = graph.links;
        const lists::Groups by_first{links.field(&Link::first), cells_.list, /*is_ordered=*/true};
        const lists::Sorted inwards = plan.sort(links.field(&Link::second));
        const Array first_inwards = lists::taken(plan, by_first.rows, inwards.source);
        for (std::size_t round = 0; round < most_links; ++round) {
            const auto ahead = plan.map(links.list, [&](Real link) { return onward(links[link].second); });
            const Array longest = plan.greatest(by_first, ahead.field(&Onward::cells));
            after_ = {cells_.list, {longest, plan.sum(by_first, ahead.field(&Onward::paths))}};
            const Array behind =
                plan.map(inwards.list, [&](Real link) { return cells_from_start(first_inwards[link]); });
            before_ = plan.greatest({inwards.keys, cells_.list, /*is_ordered=*/true}, behind);
        }
    }

    Onward onward(Real cell) const {
        if (!after_) return {1, 1};
        return {.cells = 1 + max((*after_)[cell].cells, 0), .paths = max((*after_)[cell].paths, 1)};
    }
    /// The most cells on a way from a start, this one included. It is -infinity if no start leads here.
    Real cells_from_start(Real cell) const {
        const Real as_start = select(cells_[cell].may_start_a_track, 1, -INFINITY);
        return before_ ? max((*before_)[cell] + 1, as_start) : as_start;
    }
    Real cells_through(Real cell) const { return cells_from_start(cell) + onward(cell).cells - 1; }

  private:
    Arrays<Cell> cells_;
    std::optional<Arrays<Onward>> after_;
    std::optional<Array> before_;
};

/// How many cells shorter than a rival a candidate may be.
double allowed_shortfall(const TrackCuts& cuts) {
    return cuts.duplicates == TrackCuts::Duplicates::by_fit ? 2 : 0;
}

}  // namespace

std::size_t most_hits_on_path(const Tracker& tracker) {
    return std::max(tracker.tracks.min_hits, std::min(longest_path(tracker), Tracker::most_hits_on_track));
}

Candidates find_candidates(ListTracer& plan, const Tracker& tracker, const CellGraph& graph) {
    const std::size_t most_hits = most_hits_on_path(tracker);
    const PathLengths lengths(plan, graph, most_hits - 2);
    const auto cells_ahead = [&](Real cell) { return lengths.onward(cell).cells; };
    const double shortfall = allowed_shortfall(tracker.tracks);
    const lists::Subset longest = plan.choose(graph.links.list, [&](Real row) {
        const Link link = graph.links[row];
        return cells_ahead(link.first) <= cells_ahead(link.second) + (1 + shortfall) &&
               lengths.cells_from_start(link.second) <= lengths.cells_from_start(link.first) + (1 + shortfall);
    });
    const Arrays<Link> links = lists::taken(plan, graph.links, longest.source);
    const Arrays<Range> links_from = lists::rows_of_each(plan, graph.cells.list, links.field(&Link::first));

    const lists::Subset starts = plan.choose(graph.cells.list, [&](Real cell) {
        return graph.cells[cell].may_start_a_track && lengths.cells_from_start(cell) <= 1 + shortfall &&
               cells_ahead(cell) + 1 >= static_cast<double>(tracker.tracks.min_hits);
    });
    Candidates candidates{.by_length = {}, .starting_at = plan.map(graph.cells.list, [&](Real cell) {
                              return select(graph.cells[cell].may_start_a_track && cells_ahead(cell) > 1,
                                            lengths.onward(cell).paths, 0);
                          })};
    Arrays<Reals> paths{starts.list, {starts.source}, Reals(1)};
    for (std::size_t hits = 3; hits <= most_hits; ++hits) {
        const auto stays_in_the_race = [&](Real path, Real link) {
            if (shortfall == 0) return Mask(true);
            Reals cells = paths[path];
            cells.push_back(links[link].second);
            Real needed = static_cast<double>(tracker.tracks.min_hits - 1);
            for (const Real cell : cells) needed = max(needed, lengths.cells_through(cell) - shortfall);
            return static_cast<double>(hits - 2) + cells_ahead(cells.back()) >= needed;
        };
        const lists::Pairs steps = plan.expand(lists::taken(plan, links_from, paths.arrays.back()), stays_in_the_race);
        paths = plan.map(steps.list, [&](Real step) {
            Reals cells = paths[steps.source[step]];
            cells.push_back(links[steps.partner[step]].second);
            return cells;
        });
        if (hits < tracker.tracks.min_hits) continue;
        const lists::Subset ended =
            plan.choose(paths.list, [&](Real path) { return equal(cells_ahead(paths[path].back()), 1); });
        candidates.by_length.push_back(lists::taken(plan, paths, ended.source));
    }
    return candidates;
}

}  // namespace hemera::tracker
