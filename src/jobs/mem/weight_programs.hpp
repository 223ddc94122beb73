// Compiles the kernels of a hypothesis, and combines them into the recipes that the rounds of an integration run.
// point_kernel.hpp explains the proxy and the kept points.
#pragma once

#include "jobs/mem/weight_columns.hpp"
#include "physics/amplitude/precision.hpp"
#include "runtime/dispatch/dispatcher.hpp"

namespace hemera {

/// What a round of the integration computes. The last two kinds are the measuring rounds, which alone enter the result.
enum class RoundKind : std::uint8_t {
    /// The round computes the proxy alone, and returns a row for each hit, which is a point where that is not zero.
    searching,
    /// The round computes the proxy alone, and returns its histograms along the axes of the VEGAS grid.
    exploring,
    /// The round computes the whole integrand, and returns the proxy's histograms too.
    learning,
    /// The round computes the whole integrand, and leaves the grid as it is.
    frozen,
};

/// The recipes of one integrand at one scan point.
struct RoundRecipes {
    const Recipe& of(RoundKind kind) const;

    /// This recipe computes the proxy alone, and returns only its sums.
    Recipe surveying;
    Recipe searching;
    Recipe exploring;
    Recipe learning;
    Recipe frozen;
    /// This recipe is like the frozen one, but returns a row for each outlier.
    Recipe pooled;
};

/// The compiled integrand of one IntegrationRegion of one topology.
struct RegionIntegrand {
    /// There is one entry for each scan point.
    std::vector<RoundRecipes> recipes;
    /// The number of integration variables.
    std::size_t dimensions;
    /// The number of narrow factors, such as Breit-Wigner peaks, that no variable follows (see variables.hpp).
    std::size_t missed_factors;
    /// The work for every point, and the further work for a kept point, counted in multiply-adds.
    double cost;
    double cost_if_kept;
};

/// The tallies of one finished sweep, which must outlive this object. Each field is the sum of the column of the same
/// name in WeightColumns.
struct WeightSums {
    using Replicas = std::array<double, WeightColumns::replicas>;

    /// `detectors` is the number of kept values that the sweep's recipe sums. It is 0 without the amplitudes.
    WeightSums(const Sweep& sweep, std::size_t detectors);

    Replicas proxy{};
    double proxy_squared = 0;
    double proxy_fourth = 0;
    double non_finite = 0;
    Replicas kept_proxy{};
    std::vector<Replicas> kept_values;
    /// The histograms of the proxy along each axis, and then those of its square. Only an exploring or learning sweep
    /// has them.
    std::span<const double> by_bin;
};

/// All integrands of a hypothesis, loaded on the dispatcher's devices.
class WeightPrograms {
  public:
    struct Options {
        /// The precision of the amplitudes. Everything else is computed in double precision.
        Precision precision;
        /// Whether each kept point of the first scan point returns a WeightColumns::kept_row().
        bool returns_momenta;
    };

    WeightPrograms(const Hypothesis& hypothesis, const Options& options, Dispatcher& dispatcher, Reporter& reporter);

    /// The integrands of a topology, one for each of its regions.
    const std::vector<RegionIntegrand>& of(std::size_t topology) const { return integrands_[topology]; }

  private:
    std::vector<std::vector<RegionIntegrand>> integrands_;
};

}  // namespace hemera
