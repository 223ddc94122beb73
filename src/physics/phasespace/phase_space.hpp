// The interface of a phase-space generator, which turns random numbers into momenta and gives their density.
//
// Densities refer to Lorentz-invariant phase space, with all its factors of 2 pi:
//
//     dPhi_n = (2 pi)^4 delta^4(P - sum p_i) prod d^3p_i / ((2 pi)^3 2 E_i).
//
// Here and in the mappings, a "unit" is a random number in the unit interval.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/support/index.hpp"
#include "jit/ir/subroutine.hpp"
#include "physics/phasespace/cuts.hpp"

namespace hemera {

/// The partonic centre-of-mass energy in GeV. It is either fixed at `greatest` or, with PDFs, anything up to that.
struct Energy {
    double greatest;
    bool is_fixed;
    /// Whether the beams sample a varying energy themselves. A PhaseSpace then gets s in place of `energy_unit`.
    bool is_given = false;

    /// Whether a PhaseSpace samples s, and its density refers to ds.
    bool is_sampled() const { return !is_fixed && !is_given; }
};

/// A channel's place among all channels of a PhaseSpace, which are numbered group by group.
using ChannelIndex = Index<struct ChannelTag>;

/// Generates momenta in the centre-of-mass frame through one or more channels, each a different mapping of the random
/// numbers. Channels that differ only by an exchange of like particles form a group, which shares one VEGAS grid and
/// one channel weight.
class PhaseSpace {
  public:
    struct Point {
        /// The squared partonic energy.
        Real s;
        /// The momenta of all legs. The first incoming particle moves along +z.
        Momenta momenta;
        /// This is false where one of the channel's ranges was empty. Such a point must get no weight.
        Mask valid;
        /// Whether the channel's t-channel chain starts from the second incoming particle. It is then the mirror
        /// image of other channels in its group.
        Mask reversed;
    };

    virtual ~PhaseSpace() = default;

    /// The number of `units` that generate() takes. The energy and the overall azimuth are not counted.
    virtual std::size_t dimensions() const = 0;
    /// The number of channels in each group.
    virtual std::vector<std::size_t> group_sizes() const = 0;
    /// Maps random numbers to a point. `channel` holds the value of each point's ChannelIndex. Only the first
    /// dimensions() of `units` are used, and `energy_unit` is not used if the energy is fixed.
    virtual Point generate(Real channel, Real energy_unit, std::span<const Real> units, Real azimuth_unit) const = 0;
    /// The combined density of all channels in dPhi_n, or in ds dPhi_n if the energy is sampled. `group_weights` are
    /// the probabilities of the groups, and the channels of one group are equally likely.
    virtual Real density(const Momenta& momenta, const jit::Table& group_weights) const = 0;
};

}  // namespace hemera
