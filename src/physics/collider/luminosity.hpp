// The factors of a hadronic cross section that depend on the scale: the scale itself, alpha_s and the two PDFs.
// Cross sections, further event weights and the matrix element method all take them from here.
#pragma once

#include <array>

#include "physics/collider/beam_sampler.hpp"

namespace hemera {

struct EventScale {
    /// The scale in GeV.
    Real value;
    /// A user's formula may give a scale that is not positive and finite.
    Mask is_valid;
};

/// Evaluates a scale for the momenta of all legs in the laboratory. One from clustering is an InputError.
EventScale scale_of_event(const UserFormula& formula, const Model& model, const FinalState& state,
                          const Momenta& laboratory);

/// Traces alpha_s at a scale, given in GeV^2, as one subroutine call.
Real alpha_s_at(const StrongCoupling& running, Real scale_squared);
/// Traces alpha_s with the collider's running. If alpha_s is fixed, the result is the model's value.
Real alpha_s_at(const Collider& collider, const Model& model, Real scale_squared);

/// The PDFs of both incoming partons. Each flavour is interpolated once. An object serves one trace.
class PartonDensities {
  public:
    /// x f(x, Q^2) of the two partons. Their product is the parton luminosity times x1 x2.
    struct Pair {
        Real first;
        Real second;
    };

    PartonDensities(const Pdf& pdf, std::array<Real, 2> momentum_fractions, Real scale_squared)
        : PartonDensities(pdf, momentum_fractions, {scale_squared, scale_squared}) {}
    PartonDensities(const Pdf& pdf, std::array<Real, 2> momentum_fractions, std::array<Real, 2> scales_squared);

    /// x f(x, Q^2) at the first (0) or second (1) momentum fraction. Flavours are as Collider::in_proton() gives them.
    Real of(std::size_t side, int flavour) { return sides_.at(side)(flavour); }
    Pair of_pair(int first_flavour, int second_flavour) { return {of(0, first_flavour), of(1, second_flavour)}; }

  private:
    std::array<Pdf::At, 2> sides_;
};

/// The densities of the incoming particles for any beams whose subprocesses are not mirrored. An object serves one
/// trace.
class BeamDensities {
  public:
    /// `state` is that of the BeamSampler, if there is one.
    BeamDensities(const Collider& collider, std::array<Real, 2> momentum_fractions, std::array<Real, 2> scales_squared,
                  const std::vector<BeamState>& state);

    /// The product of both densities, each in the measure that BeamState::weight names.
    Real of(const Subprocess& subprocess);

  private:
    Real of_beam(std::size_t beam, const Subprocess& subprocess);

    const Collider& collider_;
    std::array<Real, 2> fractions_;
    std::array<Real, 2> scales_squared_;
    std::array<Real, 2> log_depths_;
    std::array<std::optional<Pdf::At>, 2> partons_;
};

}  // namespace hemera
