// Finds the classes of subprocesses whose amplitudes are one function of the momenta, taken all as outgoing. Such
// classes differ only in which legs are incoming and in the order of the legs, so one kernel can serve them all.
#pragma once

#include <cstddef>
#include <span>
#include <tuple>
#include <vector>

#include "physics/amplitude/denominators.hpp"
#include "physics/process/equivalence.hpp"

namespace hemera {

/// Says how a class gets its amplitude from that of its prototype, which is traced with
/// AmplitudeOptions::has_crossed_legs.
struct Crossing {
    struct Leg {
        /// The class's own leg that takes this place in the prototype.
        LegIndex own;
        /// Whether the leg is incoming in one of the two and outgoing in the other. The prototype then takes its
        /// momentum with a minus sign, and has the opposite helicity and colour.
        bool is_crossed;

        static auto fields(auto& self) { return std::tie(self.own, self.is_crossed); }
    };

    /// The place of the prototype among the classes. It is the first class that has this amplitude.
    std::size_t prototype;
    /// There is one entry for each leg of the prototype.
    std::vector<Leg> legs;

    static auto fields(auto& self) { return std::tie(self.prototype, self.legs); }
};

/// Gives the crossing of each class. A class that is its own prototype keeps its legs as they are.
std::vector<Crossing> find_crossings(std::span<const AmplitudeClass* const> classes, const Model& model,
                                     const WidthRules& widths);

}  // namespace hemera
