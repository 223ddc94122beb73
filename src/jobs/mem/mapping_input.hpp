// The measured quantities from which the parton momenta of one assignment are made. The host fills these structs with
// constants, and a kernel reads the same structs from its columns.
#pragma once

#include "jit/ir/traced_values.hpp"
#include "jobs/mem/topology.hpp"

namespace hemera {

/// What is known about a seen leg from its object. For a tau, everything refers to its visible product. Energies are in
/// GeV.
struct LegMeasurement {
    /// The numbers that only a leg with a transfer function needs.
    struct Smearing {
        /// The width of the distribution of log(kinetic energy) from which the true energy is drawn.
        Real log_width;
        /// The measured energy or pT, whichever the transfer function is in.
        Real measured;
        /// The limits on the true energy.
        Real least_energy;
        Real greatest_energy;
        /// The object's values of its kind's `fields`.
        Reals fields;
    };

    /// The numbers that only a leg with smeared angles needs.
    struct Deflection {
        /// The resolutions that the card's own detector has at the expected energy. They only guide the sampling.
        Angles widths;
        /// The object's values of its kind's `fields`.
        Reals fields;
    };

    /// The mass of a tau's visible product. A lepton counts as massless.
    Real visible_mass() const { return hadronic_mass.value_or(0); }

    Direction direction;
    /// The true energy if the measurement is exact. Otherwise it is the median of the energies that are drawn.
    Real energy;
    std::optional<Smearing> smearing{};
    /// The measured mass of a hadronic tau.
    std::optional<Real> hadronic_mass{};
    std::optional<Deflection> deflection{};
};

/// One entry for each leg of a topology, which is empty unless the leg is seen.
using LegMeasurements = std::vector<std::optional<LegMeasurement>>;

/// The total transverse momentum of the legs_in_total_pt(), as the event gives it.
struct TotalPt {
    Real x;
    Real y;
    /// The factor of MET's covariance. It is not used if MET is exact.
    CholeskyFactor cholesky;
    /// The total pT of the objects that are not assigned.
    Real extra_x;
    Real extra_y;
    /// The median of the recoil's spectrum under the first detector, if there is one.
    Real usual_recoil;
};

struct MappingInput {
    /// An input that has the entries which this topology needs, with every number zero.
    static MappingInput shape_for(const Topology& topology);

    TotalPt total_pt;
    LegMeasurements legs;
    /// For each leg of each interchangeable set in turn, the index of the leg whose momentum it takes after the
    /// mapping.
    Reals source_legs;
};

/// The decay of a tau whose visible product has this true momentum.
TauDecay decay_of(const Topology::Leg& tau, const LegMeasurement& measurement, const Momentum& visible);

}  // namespace hemera
