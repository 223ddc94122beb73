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

}  // namespace hemera
