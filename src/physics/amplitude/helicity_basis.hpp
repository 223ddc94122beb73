// Turns the amplitudes of linear polarisations, which the recursion computes, into those of helicities.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "physics/amplitude/tiling.hpp"

namespace hemera {

/// The helicities of a subprocess's legs. Where a boson has both -h and h, the recursion has the linear polarisations a
/// and b in their places (wavefunctions.hpp).
class HelicityBasis {
  public:
    explicit HelicityBasis(const Skeleton& skeleton);

    /// The leg's allowed helicities. A state of the leg is a place in this list.
    const std::vector<int>& helicities(LegIndex leg) const { return legs_[leg].helicities; }
    /// Whether the recursion has a linear polarisation in the place of this state.
    bool is_linear(LegIndex leg, std::size_t state) const;
    /// Whether this state is an a. The next state is then its b.
    bool starts_pair(LegIndex leg, std::size_t state) const {
        return helicities(leg)[state] < 0 && is_linear(leg, state);
    }

    /// Gives the amplitudes of the negative and the positive helicity, which are a -+ i b for an incoming boson and
    /// a +- i b for an outgoing one. The factor 1 / sqrt(2) is left out.
    std::array<Complex, 2> circular(LegIndex leg, const Complex& a, const Complex& b) const;
    /// The square of the factor that circular() has left out for the state of these legs.
    double missing_factor(SpinState state, LegSet legs) const;

  private:
    struct Leg {
        std::vector<int> helicities;
        bool is_fermion;
        bool is_incoming;
    };

    std::vector<Leg> legs_;
};

}  // namespace hemera
