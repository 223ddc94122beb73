// Counts the decays whose weights were above their ceilings. Their events carry the excess in their weights.
#pragma once

#include <cstddef>
#include <tuple>

namespace hemera {

struct DecayOverweights {
    std::size_t events = 0;
    /// The sum over those events of their weights' factors less 1.
    double excess = 0;

    DecayOverweights& operator+=(const DecayOverweights& other) {
        events += other.events;
        excess += other.excess;
        return *this;
    }
    static auto fields(auto& self) { return std::tie(self.events, self.excess); }
};

}  // namespace hemera
