// Maps a point of the unit cube to the parton momenta behind an observed event, with the Jacobian of that map.
// docs/theory/mem-jacobians.md has the derivations.
#pragma once

#include "jobs/mem/mapping_input.hpp"
#include "jobs/mem/variables.hpp"

namespace hemera {

/// One configuration of the outgoing partons. Its Monte Carlo weight is volume * likelihood.
struct PartonPoint {
    Momenta momenta;
    /// For each seen leg, the true momentum of what the detector sees: the leg itself, or a tau's visible product.
    Momenta visible;
    /// The same momenta, turned into the measured directions.
    Momenta as_directed;

    /// The product of d^3p / 2E over the legs, times the delta function of the total pT, per volume of the unit cube
    /// and per measured polar angle and azimuth of each seen leg. It includes the densities of the tau decays, MET's
    /// Gaussian if MET's error is drawn from it, and pi M Gamma for each narrow resonance.
    Real volume;
    /// The product of the transfer functions, the probabilities of the detection modes, the recoil's spectrum, and
    /// MET's Gaussian unless `volume` includes that.
    Real likelihood;
    /// Whether all steps had a physical solution. Where this is false, the other fields may be NaN.
    Mask is_valid;
};

/// Traces the steps of `variables`. Each call of `uniform` adds a dimension to the integral.
PartonPoint map_to_partons(const Topology& topology, const IntegrationVariables& variables, const MetModel& met,
                           const MappingInput& input, const RandomSource& uniform);

/// The density of the transverse part of MET's error.
Real gaussian_density(const Momentum& error, const CholeskyFactor& covariance);

/// The factor that the spectrum of the recoil gives a final state of this total momentum, beside extra objects with
/// this total pT.
Real recoil_density(const MetModel& met, const Momentum& total, Real extra_x, Real extra_y);

/// Boosts the momenta of a PartonCollision transversely, so that the incoming partons lie along the beams.
Momenta without_total_pt(Momenta all);

struct PartonCollision {
    /// The momenta of all legs in the laboratory, with the incoming ones first.
    Momenta momenta;
    /// The momentum fractions x1 and x2.
    std::array<Real, 2> fractions;
    /// Whether the beams have enough energy.
    Mask is_possible;
};

/// Adds the incoming partons to a final state of total momentum P, which may have a pT. They meet along the beams in
/// the frame that a transverse boost leaves without pT, so x1,2 = (sqrt(E^2 - PT^2) +- Pz) / sqrt(s). MoMEMta offers
/// such a boost too (Brochet et al., doi:10.1140/epjc/s10052-019-6635-5).
PartonCollision add_incoming_partons(const Momenta& outgoing, double sqrt_s);

}  // namespace hemera
