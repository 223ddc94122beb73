// Integrates by multi-channel VEGAS (Lepage, J. Comput. Phys. 27 (1978) 192; Ohl, hep-ph/9806432), in three stages:
//
// 1. The search finds the points that pass the cuts (search.hpp).
// 2. Adaptation moves the grids and channel weights toward less variance (adaptation.hpp).
// 3. The measurement runs with those frozen until the accuracy is reached (measurement.hpp, convergence.hpp).
//
// Only the measurement enters the result, so adaptation cannot bias it.
#pragma once

#include "core/support/reporter.hpp"
#include "numerics/integrate/pass.hpp"

namespace hemera {

struct IntegrationGoal {
    std::uint64_t seed = 1;
    /// The wanted relative error.
    double accuracy = 0.003;
    /// The number of unweighted events that will be asked for. More events justify a longer adaptation.
    std::size_t events = 0;
    /// The share of the integral that may lie above the ceiling, which is the maximum weight of the unweighting.
    double overweight = 0.005;
    /// The trials of this many of those events will improve the integral, and may be counted on for the accuracy.
    std::size_t events_in_integral = 0;
};

struct Integral {
    /// The integral of each integrand.
    std::vector<Estimate> parts;
    /// The chi^2 of the measuring passes around their mean. There are `iterations` of them.
    double chi_square = 0;
    std::size_t iterations = 0;
    double evaluations = 0;
    IrregularPoints irregular{};
    /// The share of all points that each channel should get. The shares add up to 1.
    ByChannel<double> shares{};
    /// A first guess of the unweighting's ceiling, for points that are drawn with those shares.
    double weight_ceiling = 0;

    struct Pass {
        double points;
        Estimate estimate;
        /// Whether the pass enters the result. The others only served to adapt.
        bool counts;
    };
    /// The history of the integration. It is empty if the grid was read from a file, or is regular.
    std::vector<Pass> passes{};

    Estimate total() const;
    double chi_square_per_degree() const { return chi_square / std::max(1.0, static_cast<double>(iterations) - 1); }
};

/// The mean of Integrand::cost() over points that are drawn with the integral's shares.
double mean_cost(const Integrands& integrands, const Integral& integral);

/// A part of the result is empty if none of its points had a weight. Throws FutileWork if the integral diverges.
Integral integrate_with_vegas(const TalliedIntegrands& tallies, const IntegrationGoal& goal, Dispatcher& dispatcher,
                              Reporter& reporter);

/// Adapts for about that many operations, and for at least one pass. The estimate is that of the last pass, which is
/// good enough for benchmarks only.
Integral adapt_briefly(const TalliedIntegrands& tallies, const IntegrationGoal& goal, double operations,
                       Dispatcher& dispatcher);

/// Integrates `other` in one pass, with the samplers of `adapted` and as many points as `integral` took. The two sets
/// of integrands may differ in their parameters only. All such passes use the same random numbers, so their ratios are
/// precise. There is no result if the channels differ.
std::optional<Estimate> integrate_alike(const TalliedIntegrands& other, const TalliedIntegrands& adapted,
                                        const Integral& integral, std::uint64_t seed, Dispatcher& dispatcher,
                                        const std::function<void(double)>& progress);

}  // namespace hemera
