// Joins doublets that have a hit in common and could lie on one prompt track. These links are the graph of the
// cellular automaton.
#pragma once

#include "physics/tracker/doublets.hpp"

namespace hemera::tracker {

/// The outer hit of the first doublet is the inner hit of the second.
struct Link {
    Real first;
    Real second;
};

/// The links are in the order of their first doublets, and then of their second.
Arrays<Link> find_links(ListTracer& plan, const Tracker& tracker, const Arrays<Hit>& hits, const Doublets& doublets);

}  // namespace hemera::tracker
