// Keeps the doublets that have links, and drops those that overlapping modules have doubled.
#pragma once

#include "physics/tracker/links.hpp"

namespace hemera::tracker {

/// A doublet that has a link.
struct Cell {
    /// The rows of its two hits.
    Real inner;
    Real outer;
    Mask may_start_a_track{false};
};

struct CellGraph {
    /// The cells are in the order of their doublets, and so of their events.
    Arrays<Cell> cells;
    /// The links between the cells that are left, in the order of their first cells.
    Arrays<Link> links;
};

/// The cleaning is CMS's *fishbone*. Of two cells that end on one hit, start in different modules and are almost
/// parallel, the longer loses its links. It does so even if the shorter is dropped too, so one pass decides.
CellGraph cleaned_graph(ListTracer& plan, const Tracker& tracker, const Arrays<Hit>& hits, const Doublets& doublets,
                        const Arrays<Link>& links);

}  // namespace hemera::tracker
