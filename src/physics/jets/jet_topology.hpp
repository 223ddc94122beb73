// Divides a final state into jets and the heavy cores that recoil against them, which is how JetPhaseSpace sees it.
#pragma once

#include <optional>
#include <vector>

#include "physics/amplitude/denominators.hpp"
#include "physics/phasespace/bounds.hpp"

namespace hemera {

/// A heavy particle, a pair of leptons, or the parent of a written decay. Masses and widths are in GeV.
struct Core {
    struct Pole {
        double mass;
        double width;

        bool operator==(const Pole&) const = default;
    };

    LegSet legs;
    /// Both ends are equal for a single particle.
    ValueRange mass;
    /// The propagators that carry just these legs.
    std::vector<Pole> poles{};
    /// A single particle has no products, and any other core has two.
    std::vector<Core> products{};

    bool operator==(const Core&) const = default;
};

struct JetTopology {
    /// The light particles with a cut on their pT. Here photons and b quarks count as jets too.
    LegSet jets;
    std::vector<Core> cores;
    /// A lower limit on the pT of the hardest jet, of the second hardest, and so on.
    std::vector<double> least_pt_by_rank;
    /// A lower limit on the scalar sum of the jets' pT.
    double least_ht = 0;
    /// If a cut on the clustering leaves only a few jets below some pT, this is that pT. Otherwise it is 0.
    double soft_pt = 0;

    bool operator==(const JetTopology&) const = default;
};

/// Gives the topology of a hadron collision whose amplitude has these denominators. There is none where only the
/// channels of the diagrams can follow the integrand: if a resonance that is no core can be on shell, or if the cuts
/// leave separate regions or narrow windows. `xqcut` is the cut on the clustering, or 0.
std::optional<JetTopology> jet_topology(const Cuts& cuts, Energy energy, const std::vector<Denominator>& denominators,
                                        double xqcut);

}  // namespace hemera
