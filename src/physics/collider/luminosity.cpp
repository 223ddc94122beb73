#include "physics/collider/luminosity.hpp"

#include <limits>

#include "core/support/error.hpp"
#include "jit/ir/subroutine.hpp"
#include "physics/collider/scale_choice.hpp"

namespace hemera {

EventScale scale_of_event(const UserFormula& formula, const Model& model, const FinalState& state,
                          const Momenta& laboratory) {
    if (clustering_factor(formula))
        throw InputError("{}: only generate has the scale from clustering. Give a number or a formula.", formula.place);
    const Real scale = Observables(model, state, laboratory).number(formula);
    return {scale, scale > 0 && scale <= std::numeric_limits<double>::max()};
}

Real alpha_s_at(const StrongCoupling& running, Real scale_squared) {
    Subroutine run([&](Real q_squared) { return running(q_squared); });
    return run(scale_squared);
}

Real alpha_s_at(const Collider& collider, const Model& model, Real scale_squared) {
    return collider.alpha_s ? alpha_s_at(*collider.alpha_s, scale_squared) : parameter(model.alpha_s());
}

PartonDensities::PartonDensities(const Pdf& pdf, std::array<Real, 2> momentum_fractions,
                                 std::array<Real, 2> scales_squared)
    : sides_{Pdf::At(pdf, momentum_fractions[0], scales_squared[0]),
             Pdf::At(pdf, momentum_fractions[1], scales_squared[1])} {}

BeamDensities::BeamDensities(const Collider& collider, std::array<Real, 2> momentum_fractions,
                             std::array<Real, 2> scales_squared, const std::vector<BeamState>& state)
    : collider_(collider), fractions_(momentum_fractions), scales_squared_(scales_squared) {
    for (const std::size_t beam : {0, 1}) {
        if (!state.empty()) {
            log_depths_[beam] = state[0].log_depth(beam);
            fractions_[beam] = exp(-exp(log_depths_[beam]));
        }
        if (collider.sides[beam].has_partons())
            partons_[beam].emplace(collider.pdf_of(beam), fractions_[beam], scales_squared[beam]);
    }
}

Real BeamDensities::of(const Subprocess& subprocess) {
    if (collider_.ultraperipheral) return (*collider_.ultraperipheral)(fractions_);
    const Real first = of_beam(0, subprocess);
    return first * of_beam(1, subprocess);
}

Real BeamDensities::of_beam(std::size_t beam, const Subprocess& subprocess) {
    const Beam& own = collider_.sides[beam];
    const int pdg = subprocess.incoming[beam];
    if (std::optional<Pdf::At>& partons = partons_[beam]) return (*partons)(collider_.in_proton(pdg, beam));
    if (own.spectrum == BeamSpectrum::isr)
        return radiating_lepton_density(pdg, log_depths_[beam], scales_squared_[beam]);
    if (own.spectrum == BeamSpectrum::iww)
        return equivalent_photon_density(own.particle, fractions_[beam], scales_squared_[beam]);
    if (!own.has_effective_bosons()) return 1;
    const Polarisation only = subprocess.incoming_polarisations[beam];
    HEMERA_EXPECT(only.is_set());
    const int helicity = only.allows(0) ? 0 : (only.allows(1) ? 1 : -1);
    return effective_boson_density(own, collider_.electroweak, pdg, helicity, fractions_[beam], scales_squared_[beam]);
}

}  // namespace hemera
