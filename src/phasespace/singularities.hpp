#pragma once

#include <optional>
#include <string>
#include <vector>

#include "phasespace/phase_space.hpp"

namespace hemera {

/// A propagator that makes the cross section infinite if a soft or collinear limit is not cut away.
struct Singularity {
    /// The outgoing legs in its momentum, and for a t-channel the incoming one too.
    LegSet legs;
    /// Not zero if the massless legs are soft next to a particle of that mass.
    double mass;

    /// Small only in the singular limit, in GeV^2.
    Real distance(const Momenta& momenta, const FinalState& state) const;
    /// The limit in words, and the cut that removes it.
    std::string description(const Model& model, const FinalState& state) const;
    auto operator<=>(const Singularity&) const = default;
};

/// Those that the named cuts do not plainly remove. Other cuts may still do so.
std::vector<Singularity> unprotected_singularities(const Skeleton& rooted, const Cuts& cuts, Energy energy);

/// A massive s-channel particle that can reach its mass shell but has no width, or one too narrow for double precision.
const Particle* pole_without_width(const Skeleton& rooted, const Cuts& cuts, Energy energy, Widths widths);

}  // namespace hemera
