// Groups tracks into vertices along the beam, by the density of their z0 (Rodriguez and Laio, Science 344 (2014) 1492).
#pragma once

#include "physics/tracker/tracks.hpp"

namespace hemera::tracker {

struct Vertex {
    Real event;
    Real z;
    Real variance;
    Real chi2;
    Real tracks;
    Real sum_pt2;
};

struct Vertices {
    /// These are in the order of their events, and then of falling sums of pT^2.
    Arrays<Vertex> vertices;
    /// The vertex of each track. It is negative if the track has none.
    Array of_track;
};

/// The keys that order tracks and vertices allow this many events.
constexpr std::size_t most_events_of_tracks = 1 << 19;

Vertices find_vertices(ListTracer& plan, const VertexCuts& cuts, const Arrays<Track>& tracks);

}  // namespace hemera::tracker
