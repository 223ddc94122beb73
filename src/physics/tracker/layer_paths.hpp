// Follows the pairs of layers from the inside out, as the hits of a track do.
#pragma once

#include <algorithm>

#include "physics/tracker/tracker.hpp"

namespace hemera::tracker {

/// The number of layers on the longest path through the pairs. A cycle gives more than there are layers.
inline std::size_t longest_path(const Tracker& tracker) {
    std::vector<std::size_t> ending_at(tracker.layers.size(), 1);
    for (std::size_t round = 0; round < tracker.layers.size(); ++round) {
        for (const LayerPair& pair : tracker.pairs)
            ending_at[pair.outer] = std::max(ending_at[pair.outer], ending_at[pair.inner] + 1);
    }
    return std::ranges::max(ending_at);
}

}  // namespace hemera::tracker
