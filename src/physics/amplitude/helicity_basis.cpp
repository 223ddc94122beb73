#include "physics/amplitude/helicity_basis.hpp"

#include <algorithm>

namespace hemera {

HelicityBasis::HelicityBasis(const Skeleton& skeleton) {
    for (const LegIndex leg : skeleton.all_legs())
        legs_.push_back(
            {skeleton.helicities(leg), skeleton.leg_particle(leg).is_fermion(), leg.value() < skeleton.incoming});
}

bool HelicityBasis::is_linear(LegIndex leg, std::size_t state) const {
    const int helicity = helicities(leg)[state];
    return !legs_[leg].is_fermion && helicity != 0 && std::ranges::count(helicities(leg), -helicity) > 0;
}

std::array<Complex, 2> HelicityBasis::circular(LegIndex leg, const Complex& a, const Complex& b) const {
    const Complex turned = Complex{0, legs_[leg].is_incoming ? 1 : -1} * b;
    return {a - turned, a + turned};
}

double HelicityBasis::missing_factor(SpinState state, LegSet legs) const {
    double factor = 1;
    for (const LegIndex leg : legs) factor /= is_linear(leg, state[leg]) ? 2 : 1;
    return factor;
}

}  // namespace hemera
