// The diagrams along which an event may be clustered: those whose vertices all have three lines.
#pragma once

#include <cstdint>
#include <vector>

#include "physics/phasespace/final_state.hpp"

namespace hemera {

/// All that the clustering needs to know of a line's particle. A heavy parton is a quark that is no jet, but whose
/// emissions get their own alpha_s.
enum class LineKind : std::uint8_t { colourless, gluon, light_quark, heavy_parton, other_coloured, other_octet };
constexpr double line_kinds = 8;

/// The heaviest quarks that count as jets and as partons.
struct FlavourLimits {
    int jets;
    int partons;
};

/// The legs of each object that is clustered: the two incoming particles, and then the outgoing ones, where the parent
/// of a written decay stands for all its products.
std::vector<LegSet> objects_of(const FinalState& state);

/// The diagrams of a collision as trees that share their branches and have their roots at the first incoming particle.
/// Their leaves are the other objects.
struct CubicDiagrams {
    /// A vertex, seen from the line that leads to the root.
    struct Split {
        /// The places of its other two lines in `lines`. The first has the lower objects.
        std::size_t first;
        std::size_t second;
        /// The sum of its squared couplings.
        double strength;
    };
    struct Line {
        /// The objects that lie beyond the line, as seen from the root.
        LegSet objects;
        LineKind kind;
        /// This is null for a root, and for a line that only divides a larger vertex.
        const Particle* particle;
        /// The power of g_s in each of the trees beyond the line.
        int strong_power = 0;
        /// Whether it continues a particle that has radiated, and so is never taken as an on-shell resonance.
        bool has_radiated = false;
        std::vector<Split> splits{};

        bool is_t_channel() const { return objects.contains(LegIndex(1)); }
    };

    /// The skeleton must be rooted at the first leg. Larger vertices count only if no diagram is without them, and are
    /// then divided.
    CubicDiagrams(const Skeleton& rooted, const FinalState& state, FlavourLimits limits);

    std::size_t size() const { return objects.size(); }

    std::vector<LegSet> objects;
    /// The lines of the objects come first, and each other line comes after those of its splits.
    std::vector<Line> lines;
    /// The lines that hold all objects but the first. There is one for each power of g_s.
    std::vector<std::size_t> roots;
};

}  // namespace hemera
