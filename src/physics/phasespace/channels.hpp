// Turns the Feynman diagrams of a subprocess into channels for multi-channel sampling.
//
// A channel builds the final state from two-body splits that follow one diagram's propagators (Byckling and Kajantie,
// Nucl. Phys. B9 (1969) 568). Clusters of legs leave a chain of t-channel propagators one after the other, and each
// cluster then decays through its s-channel propagators:
//
//     beam 0 ---+--- cluster 1      split 1:  all outgoing legs -> cluster 1 + the rest
//               | t1
//               +--- cluster 2      split 2:  the rest -> cluster 2 + cluster 3
//               | t2
//     beam 1 ---+--- cluster 3
#pragma once

#include <optional>
#include <vector>

#include "physics/phasespace/bounds.hpp"
#include "physics/process/diagram.hpp"

namespace hemera {

/// The distribution of a squared mass, in GeV^2. MassMapping has the formula.
struct MassDistribution {
    double least = 0;
    double greatest = 0;
    double centre = 0;
    double width = 0;

    auto operator<=>(const MassDistribution&) const = default;
};

/// A t-channel propagator. ExchangeMapping has the distribution that follows it.
struct Exchange {
    /// The outgoing legs that left the chain in earlier splits.
    LegSet emitted_before;
    double mass_squared;
    /// This is added to m^2 - t to keep the density finite. It is about the square of the least pT in the propagator.
    double regulator;

    auto operator<=>(const Exchange&) const = default;
};

/// The split of some outgoing legs into two parts, each a single leg or the legs of a later split.
struct Split {
    LegSet first;
    LegSet second;
    /// The distribution of the squared mass of both parts together.
    MassDistribution mass;
    /// The t-channel propagator between the two parts, which shapes the polar angle. Without one the split is
    /// isotropic.
    std::optional<Exchange> exchange{};
    /// The least mass of the sibling, which is the other part of the split that these legs come from.
    double least_sibling_mass = 0;
    /// A narrow range for the pT of the parts, to which the polar angle then keeps. Only the first split can have one.
    std::optional<ValueRange> pt_window{};

    LegSet legs() const { return first | second; }
    bool has_part(LegSet part) const { return part == first || part == second; }
};

/// One way to generate the final state.
struct Channel {
    /// Each split is followed by all splits of its first part, and then by those of its second part.
    std::vector<Split> splits;
    /// Whether the t-channel chain starts from the second incoming particle.
    bool reversed = false;
    /// The propagators of a diagram that this channel follows.
    Propagators propagators{};
    /// Whether events outside this channel's ranges can pass the cuts. That is so if the cuts leave several regions.
    bool is_partial = false;
};

/// Channels that differ only by an exchange of like particles. They share one VEGAS grid and one channel weight.
using ChannelGroup = std::vector<Channel>;

/// The distinct channels of a subprocess, for each of the regions that its cuts leave. The skeleton must be rooted at
/// the first leg. Massless poles that no cut bounds are followed down to `finest_scale`, in GeV^2.
std::vector<ChannelGroup> find_channels(const Skeleton& rooted, const Cuts& cuts, Energy energy, Widths widths,
                                        double finest_scale);

}  // namespace hemera
