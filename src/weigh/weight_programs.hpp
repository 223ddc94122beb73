#pragma once

#include "amplitude/precision.hpp"
#include "dispatch/dispatcher.hpp"
#include "weigh/weight_columns.hpp"

namespace hemera {

/// What one sweep gave, in the terms of WeightColumns.
struct WeightSums {
    using Replicas = std::array<double, WeightColumns::replicas>;

    explicit WeightSums(const Sweep& sweep, std::size_t dimensions);

    Replicas proxy{};
    double proxy_squared = 0;
    double proxy_fourth = 0;
    double non_finite = 0;
    /// The proxy by dimension and bin, and its square.
    std::span<const double> by_bin;
    std::span<const double> squared_by_bin;

    /// Zero in an exploring sweep.
    Replicas kept_proxy{};
    Replicas kept_value{};
    double remainder_squared = 0;
    double cross_term = 0;
    double kept_value_squared = 0;
};

/// The kernels of a hypothesis, traced and loaded.
class WeightPrograms {
  public:
    struct Integrand {
        /// By point of the scan. To explore is to compute the proxy alone.
        std::vector<Recipe> exploring;
        std::vector<Recipe> measuring;
        std::size_t dimensions;
        /// Operations for any point, and the further ones for a kept point.
        double cost;
        double cost_if_kept;
    };

    /// With `keeps_rows`, the kept points of the first point of the scan come back: their density and all momenta.
    WeightPrograms(const Hypothesis& hypothesis, std::uint64_t seed, Precision precision, bool keeps_rows,
                   Dispatcher& dispatcher, Reporter& reporter);

    const Integrand& of(std::size_t topology) const { return integrands_[topology]; }

  private:
    std::vector<Integrand> integrands_;
};

}  // namespace hemera
