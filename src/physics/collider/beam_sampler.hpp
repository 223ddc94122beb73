// Samples the energy of a collision where the beams fix its shape: with one point-like beam, with initial-state
// radiation, or with an energy spread.
//
// A radiating beam has the depth t = -ln(x). The sum T of both depths comes from a mixture of the soft peak and of the
// s-channel propagators, and ln(t1 / t2) then follows the two beams' peaks at x = 1. All this is done in logarithms of
// the depths, which keep their digits there.
#pragma once

#include <span>
#include <vector>

#include "physics/collider/collider.hpp"
#include "physics/phasespace/channels.hpp"

namespace hemera {

/// What the weight needs to know of the beams in one collision.
struct BeamState {
    /// The inverse density in the product of d ln(t) for each beam with ISR, and of dx / x for each other one that
    /// radiates. It includes the Gaussians of the energy spread.
    Real weight;
    /// ln(t) for each beam. It has no meaning for one that does not radiate.
    Real first_log_depth;
    Real second_log_depth;

    Real log_depth(std::size_t beam) const { return beam == 0 ? first_log_depth : second_log_depth; }
};

class BeamSampler {
  public:
    struct Point {
        /// The squared energy of the collision.
        Real s;
        BeamState state;
        /// Each beam's energy over its mean.
        std::array<Real, 2> stretches;
        Mask valid;
    };

    /// The channels tell where the cross section peaks. The collider must outlive this object.
    BeamSampler(const Collider& collider, const FinalState& state, const std::vector<ChannelGroup>& channels);

    std::size_t dimensions() const;
    /// Takes the first dimensions() of the units.
    Point trace(std::span<const Real> units) const;
    /// exp(y) of the partons' rest frame in the laboratory, given the momenta in that frame.
    Real exp_rapidity(const Point& point, const Momenta& partonic) const;

  private:
    bool samples_depth() const { return radiating_ > 0 && !peaks_.empty(); }
    void spread_energies(std::span<const Real> units, Point& point) const;
    /// These two lower point.s by the radiation, and return ln(T).
    Real sample_depth(Real unit, Point& point) const;
    Real depth_of_single_particle(Point& point) const;
    void share_depth(Real log_depth, Real unit, Point& point) const;

    const Collider& collider_;
    std::size_t radiating_;
    std::size_t spreading_;
    /// Near x = 1, each beam's density in ln(t) is taken to rise as t to this power. It is 0 without radiation.
    std::array<double, 2> exponents_{};
    /// The distinct distributions of s among the channels. There are none for a single outgoing particle.
    std::vector<MassDistribution> peaks_;
    double least_s_;
};

}  // namespace hemera
