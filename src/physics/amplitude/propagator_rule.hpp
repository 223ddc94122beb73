// The Feynman rules of internal lines, which turn an amputated current into one with its propagator.
#pragma once

#include <compare>
#include <complex>
#include <vector>

#include "physics/amplitude/tiling.hpp"
#include "physics/amplitude/wavefunctions.hpp"
#include "physics/model/model.hpp"

namespace hemera {

/// The traced numbers that a propagator depends on.
struct InternalLine {
    /// The sum of the momenta of the current's legs, all taken as outgoing.
    Momentum momentum;
    /// The mass has the model's sign, which may be negative for a Majorana fermion. It is real except in the
    /// complex-mass scheme.
    Complex mass;
    /// 1 / m^2, or 0 for a massless particle.
    Complex inverse_mass_squared;
    Complex inverse_denominator;
    /// The width is only set for a custom propagator. Any other has it in `inverse_denominator`.
    Real width;
};

/// The kind of a propagator. Massive bosons are in unitary gauge, massless vectors in Feynman gauge and massless
/// tensors in de Donder gauge, unless the UFO model has a custom propagator (Christensen et al., arXiv:1308.1668).
struct PropagatorRule {
    /// The factor i or -i of a propagator. apply() leaves it out, since a RecursionPlan has it in its weights.
    static std::complex<double> phase(int spin) { return {0, spin == 3 ? -1.0 : 1.0}; }

    /// Multiplies each wavefunction of the tile by the propagator.
    Tile apply(const InternalLine& line, const Tile& amputated) const;

    auto operator<=>(const PropagatorRule&) const = default;

    int spin;
    /// A polarised resonance propagates only these helicities. The list is empty for any other line.
    std::vector<int> helicities{};
    /// The remaining fields are only set for a custom propagator.
    const Model* model = nullptr;
    const ModelDefinition::Propagator* custom = nullptr;
    /// Whether the line is a fermion, and neither an antifermion nor its own antiparticle.
    bool is_particle = false;
};

}  // namespace hemera
