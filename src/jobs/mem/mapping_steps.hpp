// The changes of variables of the matrix element method, each with its Jacobian. They play the part of the blocks of
// MadWeight (arXiv:1007.3300) and MoMEMta (doi:10.1140/epjc/s10052-019-6635-5), but none solves more than a quadratic
// equation. docs/theory/mem-jacobians.md derives them. Other code calls map_to_partons() in parton_mapping.hpp.
//
// In the comments, r is a uniform number in (0, 1), p and m are the momentum and mass of the leg that is being made,
// and K is a momentum that is already known.
#pragma once

#include "jobs/mem/parton_mapping.hpp"
#include "jobs/mem/sampling_densities.hpp"
#include "jobs/mem/unseen_momenta.hpp"

namespace hemera {

/// Traces one PartonPoint. Each function that draws a variable or solves a constraint multiplies the point's volume by
/// its own Jacobian.
class PartonMapper {
  public:
    PartonMapper(const Topology& topology, const MetModel& met, const MappingInput& input, const RandomSource& uniform);

    PartonPoint run(const IntegrationVariables& variables) &&;

  private:
    /// A squared invariant mass as a function of one leg's momentum: s = (K + sign p)^2 = offset + 2 sign K.p.
    struct MassConstraint {
        Momentum known;
        /// The sign is +1 if the leg is part of the mass, and -1 if it is taken away from a known parent.
        Real sign;
        /// The offset is K^2 + m^2.
        Real offset;

        /// The value of K.p that gives the squared mass `s`.
        Real product_for(Real s) const { return sign * (s - offset) / 2; }
    };

    // parton_mapping.cpp defines the functions that all steps share.

    void take_step(const MappingStep& step);
    Real mass(LegIndex leg) const { return parameter(topology_.legs[leg].mass()); }
    void require(Mask condition) { point_.is_valid = point_.is_valid && condition; }
    void set(LegIndex leg, const Momentum& p);
    void set(LegIndex leg, const UnseenMomentum& solution);
    /// The sum of the momenta of those legs that are already known.
    Momentum known_part(LegSet legs) const;
    /// The total momentum of the daughters of `parent_legs_` that are still unknown.
    Momentum rest_of_parent() const { return parent_momentum_ - known_part(parent_legs_); }
    MassConstraint constraint_on(LegIndex leg, LegSet legs) const;
    /// Whether the mass of these legs is a delta function: that of a single particle, or of a narrow resonance.
    bool has_fixed_mass(LegSet legs) const { return legs.is_single() || topology_.peak_of(legs).is_narrow; }
    /// The share of a peak's points that go far off its poles.
    static double broad_share(const Peak& peak);
    /// Draws s from a mixture g of Breit-Wigner shapes, so ds = dr / g(s). A narrow resonance has s = M^2 and the
    /// factor pi M Gamma, which is the area of its peak over the height. A single leg has s = m^2 and the factor 1.
    Real draw_mass_squared(LegSet legs, const std::optional<KinematicRange>& range = {});
    /// Draws the squared mass of `legs`, and returns the K.p that gives it. The Jacobian is d(K.p) = ds / 2.
    DotProduct draw_product(LegIndex leg, LegSet legs);
    /// The event's total pT, less that of the known legs.
    Momentum missing_pt() const;
    /// The total pT of the unknown legs. If MET has a covariance L L^T, this draws its error L z. With h = z^2 / 2 =
    /// 1 / r - 1 and a uniform azimuth, the Gaussian's measure is exp(-h) (1 + h)^2 dr.
    Momentum draw_unknown_pt();
    /// Multiplies the likelihood by MET's Gaussian, for the case that no step has used the total pT.
    void apply_met_gaussian();
    /// Multiplies the likelihood by the recoil's density per d^2pT, once all momenta are known. The factor E / sqrt(E^2
    /// - PT^2) turns the laboratory's dE into that of the frame without pT, in which the cross section is defined.
    void apply_recoil_spectrum();

    // mapping_steps_angles.cpp defines the step that gives a seen leg its true direction.

    /// Draws the errors of eta and phi, as their widths times a vector z. With h = z^2 / 2 = 4 (r^(-1/4) - 1) and a
    /// uniform azimuth, d^2z = 2 pi (1 + h / 4)^5 dr dr'. The ratio of the true and the measured sin(theta) turns the
    /// density in eta into one in theta.
    void draw_direction(LegIndex leg);
    /// Adjusts the energies of a leg whose pT is measured to its true direction, at which |p| is `ratio` times greater.
    void keep_pt(LegIndex leg, Real ratio);
    /// Multiplies the likelihood by the density of the drawn errors, once the leg has its true energy and |p|.
    void apply_angular_resolution(LegIndex leg, Real energy, Real size);

    // mapping_steps_seen.cpp defines the steps that give a seen leg its energy.

    /// The leg's measurement, with the true direction in place of a smeared one.
    const LegMeasurement& measurement(LegIndex leg) const;
    /// The mass of what the detector sees, which is the leg itself or a tau's visible product.
    Real seen_mass(LegIndex leg) const;
    /// The |p| of what the detector sees, at this energy.
    Real size_at(LegIndex leg, Real energy) const;
    TauDecay decay(LegIndex leg) const;
    /// Gives the seen particle this true energy along its true direction, and applies its transfer function. The
    /// measure is d^3p / 2E = (pT / 2) dE dtheta dphi.
    void set_visible(LegIndex leg, Real energy);
    /// Does set_visible() for a leg that does not decay, which fixes the leg's momentum.
    void set_energy(LegIndex leg, Real energy);
    LogStudent kinetic_energies(LegIndex leg) const;
    /// The limit on the energy of a seen leg of a NarrowChain, once the chain's other seen leg is known.
    std::optional<Real> greatest_energy(LegIndex leg) const;
    /// Draws a true energy near the measured one from a LogStudent density g, so dE = dr / g(E - m).
    Real draw_seen_energy(LegIndex leg);
    /// Draws a leg's energy with draw_seen_energy(). For a tau, 1 / E is uniform between its bounds instead, so
    /// dE = (1 / E_min - 1 / E_max) E^2 dr.
    void energy_from_transfer(LegIndex leg);
    /// Solves K.p = K0 E - Kn |p| for E, where Kn is K's component along the leg. The Jacobian is
    /// dE = ds / (2 (K0 - Kn E / |p|)). This is the change of variables of MoMEMta's secondary block C/D.
    void energy_from_mass(LegIndex leg, LegSet legs);
    /// Solves |p1| n1 + |p2| n2 = the unknown pT, for the measured directions n1 and n2. The delta function of pT gives
    /// |p1| |p2| / (E1 E2 |n1x n2y - n1y n2x|). This is the change of variables of MoMEMta's main block A.
    void energies_from_pt(LegIndex first, LegIndex second);
    /// Draws the squared mass s of two taus, and b = P1.v2 uniformly in its logarithm, where v2 is the second tau's
    /// visible product. The Jacobian is db d(P1.P2) = b log(b_max / b_min) dr ds / 2.
    void tau_pair(LegIndex first, LegIndex second);

    // mapping_steps_unseen.cpp defines the steps that make a momentum whose direction is not measured.

    /// Makes the momentum P of a leg or a resonance from the unknown pT, a mass and a rapidity, with
    /// d^4P = d^2PT ds dy / 2. Relative to a known K, the variable is u = sinh((y - y_K) / 2), so
    /// dy = 2 du / sqrt(1 + u^2) and (P +- K)^2 = (its value at u = 0) +- 4 mT(P) mT(K) u^2.
    void momentum_from_pt(const MappingStep& step);
    /// Draws exp(y) = r / (1 - r), so dy = dr / (r (1 - r)).
    Real draw_free_exp_rapidity();
    /// Draws u uniformly where the squared mass `greatest_rest` - `slope` u^2 is enough for the unknown legs among
    /// `legs`. The Jacobian is the length of that interval.
    Real draw_u_within_reach(LegSet legs, Real greatest_rest, Real slope);
    /// Draws u so that s = `least` + `slope` u^2 follows the peak of `legs`. A fixed mass has the two solutions +-u,
    /// and the Jacobian ds / (slope |u|) for one of them at random. Otherwise du = dr / g(u), for Cauchy densities g
    /// around the propagator's complex poles in u.
    Real draw_u_on_peak(LegSet legs, Real least, Real slope);
    /// Makes a leg with momentum_from_products(). Each mass gives one dot product. If there is only one mass, the
    /// second product is the energy.
    void momentum_from_masses(LegIndex leg, const std::vector<LegSet>& masses);
    /// Draws the energy between the limits that K.p sets. It is uniform if K is the decaying parent. If the leg is part
    /// of `legs`, K is its sister, and 1 / (E + 80 GeV) is uniform.
    Real draw_unseen_energy(LegIndex leg, LegSet legs, const DotProduct& product);
    /// Makes a leg that no mass constrains, with d^3p / 2E = pT dpT dphi dy / 2 and pT = 40 GeV r / (1 - r).
    void free_momentum(LegIndex leg);

    // mapping_appeal.cpp defines the functions that aim the azimuth of momentum_from_masses().

    /// What MET, the recoil's spectrum and the selection say about the momentum of an unseen leg. Each of these three
    /// functions gives an empty result if they say nothing yet.
    Appeal appeal_of(LegIndex leg) const;
    Appeal appeal_of_met(LegIndex leg) const;
    Appeal appeal_of_recoil(LegIndex leg) const;
    /// The total momentum of these legs. Those that are still unknown must be seen, and count as measured.
    Momentum expected_part(LegSet legs) const;

    const Topology& topology_;
    const MetModel& met_;
    const MappingInput& input_;
    const RandomSource& uniform_;
    LegMeasurements legs_;
    /// For each leg with smeared angles, the measured minus the true ones.
    std::vector<Angles> angle_errors_;
    /// Whether a step takes a momentum from the total pT.
    bool uses_total_pt_ = false;
    PartonPoint point_;
    /// The legs whose momenta have not been made yet.
    LegSet unknown_;
    /// The legs and the momentum of the resonance that momentum_from_pt() has made before its daughters, if any.
    LegSet parent_legs_;
    Momentum parent_momentum_;
};

}  // namespace hemera
