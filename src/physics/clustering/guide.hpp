// Draws the diagram that guides an event's clustering. It plays the part of MadEvent's integration channel.
#pragma once

#include "jit/ir/traced_values.hpp"
#include "physics/clustering/cubic_diagrams.hpp"
#include "physics/kinematics/momentum.hpp"

namespace hemera {

/// One of the CubicDiagrams, which differs from point to point. A set of objects is the number with its bits.
struct Guide {
    struct Line {
        Real objects;
        Real kind;
    };

    /// Gives a guide whose lists have the right lengths for that number of objects.
    static Guide shape(std::size_t objects) { return {std::vector<Line>(objects - 2), Reals(objects), 0, 0, 0}; }

    /// The internal lines and the root.
    std::vector<Line> lines;
    /// For each object, the largest resonance on shell that it comes from. This is 0 if there is none.
    Reals resonances;
    /// The place of the diagram's root in CubicDiagrams::roots.
    Real root;
    /// The diagram's share of all, over the probability with which it was drawn.
    Real weight;
    /// This is 1 or -1 at random. It decides the ties that MadEvent leaves to rounding.
    Real tie_order;
};

struct GuideSettings {
    /// A resonance is on shell within this many widths of its mass.
    double bwcutoff;
    /// A diagram that is unlikely to pass this cut, in GeV, is drawn less often.
    double xqcut;
};

/// Draws a diagram, with a share that estimates its square from its couplings and propagators. `momenta` are those of
/// the objects. The result depends on all digits of `unit`, and is as good as independent of its leading ones.
Guide draw_guide(const CubicDiagrams& diagrams, const Momenta& momenta, Real unit, GuideSettings settings);

/// Derives uniform numbers from the digits of one. Each value of `block` gives four others.
std::array<Real, 4> scrambled_units(Real unit, std::uint64_t block);

}  // namespace hemera
