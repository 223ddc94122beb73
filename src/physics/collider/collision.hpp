// Turns a sampler's random numbers into collisions: the partons' momentum fractions and the momenta of all legs.
//
// With PDFs, the fractions are sampled as tau = x1 x2 = s_hat / s and the rapidity y = ln(x1 / x2) / 2, for which
// dx1 dx2 = dtau dy. Beams whose spectra are not both broad are left to a BeamSampler.
#pragma once

#include <memory>
#include <vector>

#include "numerics/integrate/sampler.hpp"
#include "physics/collider/beam_sampler.hpp"

namespace hemera {

/// Boosts a momentum from the partons' rest frame to the laboratory. If `orientation` is -1, it is then rotated by pi
/// about x, so that the first parton comes from the second beam.
template <class Number>
FourVector<Number> in_laboratory(const FourVector<Number>& p, Number exp_rapidity, Number orientation) {
    const Number forward = (p.e + p.z) * exp_rapidity;
    const Number backward = (p.e - p.z) / exp_rapidity;
    return {(forward + backward) / 2, p.x, orientation * p.y, orientation * (forward - backward) / 2};
}

/// Each SamplerChannel is one group of the phase space's channels. The sampler's dimensions are, in order: the
/// BeamSampler's, or with PDFs the partonic energy and the rapidity; those of the phase space; and one that picks a
/// channel of the group and an orientation of the beams.
class CollisionSampler {
  public:
    struct Collision {
        /// The momenta of all legs in the partons' rest frame.
        Momenta partonic;
        Momenta laboratory;
        /// exp(y), where y is the rapidity of the partons' rest frame in the laboratory, along the first parton.
        Real exp_rapidity;
        /// This is 1 if the first parton comes from the first beam, and -1 if it comes from the second.
        Real orientation;
        /// A uniform random number that is left for picking the flavours of the partons.
        Real flavour_unit;
        /// Whether the point is inside the phase space and passes the cuts.
        Mask passes;
        /// This has one element if there is a BeamSampler, and else none.
        std::vector<BeamState> beams{};
    };

    /// If `mirrored` is set, both orientations of the beams are sampled. The collider and cuts must outlive this
    /// object.
    CollisionSampler(const Collider& collider, const Cuts& cuts, const std::vector<ChannelGroup>& channels,
                     std::unique_ptr<PhaseSpace> phase_space, bool mirrored);

    Sampler& sampler() { return sampler_; }
    const Sampler& sampler() const { return sampler_; }

    /// The number of choices that the sampler's last dimension has in that group.
    std::size_t alternatives(SamplerChannel group) const { return group_sizes_[group] * orientations_; }

    Collision trace() const;
    Reals random_numbers() const { return sampler_.random_numbers(extra_numbers); }
    /// The inverse density of a point in dPhi_n dx1 dx2 / (x1 x2), times the number of orientations. With a
    /// BeamSampler it is that in dPhi_n, and BeamState::weight is the rest.
    Real volume(const Momenta& partonic) const;

  private:
    /// The overall azimuth and Collision::flavour_unit are neither adapted nor stratified.
    static constexpr std::size_t extra_numbers = 2;

    const Collider& collider_;
    const Cuts& cuts_;
    std::unique_ptr<PhaseSpace> phase_space_;
    std::vector<std::size_t> group_sizes_;
    std::size_t orientations_;
    std::optional<BeamSampler> beam_sampler_;
    /// The energy is not sampled for point-like beams, or where a single outgoing particle fixes it.
    bool samples_energy_;
    /// For each group, this holds the ChannelIndex of its first channel and its number of channels.
    jit::Table groups_;
    Sampler sampler_;
};

}  // namespace hemera
