// Numbers the spin states of a subprocess, and groups them into tiles that are computed together.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "jit/ir/complex.hpp"
#include "physics/process/skeleton.hpp"

namespace hemera {

/// One state for each leg. A leg's state is a place in Skeleton::helicities(), and starts as 0.
class SpinState {
  public:
    constexpr std::size_t operator[](LegIndex leg) const { return bits_ >> (bits_per_leg * leg) & leg_mask; }
    /// Gives a copy in which the leg has that state.
    constexpr SpinState with(LegIndex leg, std::size_t state) const {
        HEMERA_EXPECT(state <= leg_mask);
        SpinState changed;
        changed.bits_ = (bits_ & ~(leg_mask << (bits_per_leg * leg))) | state << (bits_per_leg * leg);
        return changed;
    }
    /// Joins the states of two sets of legs that have no leg in common.
    constexpr SpinState operator|(SpinState other) const {
        other.bits_ |= bits_;
        return other;
    }

    constexpr auto operator<=>(const SpinState&) const = default;

  private:
    static constexpr std::size_t bits_per_leg = 3;
    static constexpr std::uint64_t leg_mask = (1U << bits_per_leg) - 1;

    std::uint64_t bits_ = 0;
};

/// The components of a current for all states of its inner legs, which a Tiling chooses, one state after the other. An
/// amplitude has one component for each state.
using Tile = std::vector<Complex>;

/// The components of the state at that place in a tile whose states have `components` each.
inline std::vector<Complex> state_in(const Tile& tile, std::size_t place, std::size_t components) {
    HEMERA_EXPECT((place + 1) * components <= tile.size());
    const std::span state = std::span(tile).subspan(place * components, components);
    return {state.begin(), state.end()};
}

inline void append_state(Tile& tile, const std::vector<Complex>& state) {
    tile.insert(tile.end(), state.begin(), state.end());
}

/// Estimates the number of those legs' spin states in which a current does not vanish.
double non_zero_states(const Skeleton& skeleton, LegSet legs);

/// Divides the legs into a few inner ones and the outer ones. A routine works on a tile, which covers all states of the
/// inner legs for one state of the outer legs. That reuses each loaded value several times, and keeps few amplitudes in
/// memory at once.
class Tiling {
  public:
    /// A tile has at most `most_states` of the states that non_zero_states() counts.
    explicit Tiling(const Skeleton& skeleton, double most_states = 4);

    LegSet inner_legs() const { return inner_; }
    LegSet outer_legs() const { return LegSet::below(counts_.size()) - inner_; }
    /// Lists every state of those legs, with the first leg running fastest.
    std::vector<SpinState> states_of(LegSet legs) const;
    /// The place of `state` in states_of(legs). The states of other legs do not matter.
    std::size_t place_of(SpinState state, LegSet legs) const;
    std::size_t state_count(LegSet legs) const;

  private:
    /// The number of states of each leg.
    std::vector<std::size_t> counts_;
    LegSet inner_;
};

}  // namespace hemera
