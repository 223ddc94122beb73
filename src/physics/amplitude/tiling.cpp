#include "physics/amplitude/tiling.hpp"

#include <algorithm>
#include <utility>

namespace hemera {

double non_zero_states(const Skeleton& skeleton, LegSet legs) {
    // Two of the four states of a massless fermion line vanish, so each of its ends counts as about sqrt(2) states.
    constexpr double states_of_massless_fermion = 1.4;
    double states = 1;
    for (const LegIndex leg : legs) {
        const Particle& particle = skeleton.leg_particle(leg);
        const std::size_t count = skeleton.helicities(leg).size();
        states *= particle.is_fermion() && particle.mass == 0 && count == 2 ? states_of_massless_fermion
                                                                            : static_cast<double>(count);
    }
    return states;
}

Tiling::Tiling(const Skeleton& skeleton, double most_states) {
    std::vector<LegIndex> legs;
    for (const LegIndex leg : skeleton.all_legs()) {
        legs.push_back(leg);
        counts_.push_back(skeleton.helicities(leg).size());
    }

    // Fermions are the first to become inner legs. Their states differ in which components vanish, so each outer state
    // of a fermion would need routines of its own.
    std::ranges::stable_sort(legs, {}, [&](LegIndex leg) {
        const Particle& particle = skeleton.leg_particle(leg);
        return std::pair(!particle.is_fermion(), particle.mass == 0);
    });
    double states = 1;
    for (const LegIndex leg : legs) {
        const double factor = non_zero_states(skeleton, LegSet::of(leg));
        if (states * factor > most_states) continue;
        states *= factor;
        inner_.insert(leg);
    }
}

std::vector<SpinState> Tiling::states_of(LegSet legs) const {
    std::vector<SpinState> states(1);
    for (const LegIndex leg : legs) {
        const std::size_t before = states.size();
        for (std::size_t state = 1; state < counts_[leg]; ++state) {
            for (std::size_t i = 0; i < before; ++i) states.push_back(states[i].with(leg, state));
        }
    }
    return states;
}

std::size_t Tiling::place_of(SpinState state, LegSet legs) const {
    std::size_t place = 0;
    std::size_t stride = 1;
    for (const LegIndex leg : legs) {
        place += stride * state[leg];
        stride *= counts_[leg];
    }
    return place;
}

std::size_t Tiling::state_count(LegSet legs) const {
    std::size_t count = 1;
    for (const LegIndex leg : legs) count *= counts_[leg];
    return count;
}

}  // namespace hemera
