// The ratio estimator of a weight: the integral of the proxy, from all points, times the ratio of integrand to proxy,
// from the kept points. point_kernel.hpp explains the proxy and the kept points.
#pragma once

#include "jobs/mem/weight_programs.hpp"
#include "numerics/integrate/pass.hpp"

namespace hemera {

/// The sums over the points of one term of a weight, at one scan point. The detectors share the proxy.
class ProxySums {
  public:
    /// With t the terms whose sum is the proxy's mean, these are (sum t^2)^(1/2) and (sum t^4)^(1/4).
    struct Norms {
        double second;
        double fourth;
    };

    ProxySums() = default;
    /// Takes the tallies of one sweep, and divides out the scale that the kernel has applied.
    ProxySums(const WeightSums& sums, double points, double proxy_scale);
    ProxySums& operator+=(const ProxySums& other);

    /// The ratio of integrand to proxy, or nothing if no point was kept.
    std::optional<double> ratio(std::size_t detector) const;
    /// The integral of the integrand. The proxy counts with the given ratio in place of the points that were not kept.
    Estimate estimate(std::size_t detector, double ratio) const;
    Estimate of_proxy() const;
    Norms norms() const;

  private:
    Estimate mean_of(const WeightSums::Replicas& sums) const;

    double points_ = 0;
    /// The sums of the second and fourth powers are held as their roots, since the powers themselves may underflow.
    double second_norm_ = 0;
    double fourth_norm_ = 0;
    WeightSums::Replicas proxy_{};
    WeightSums::Replicas kept_proxy_{};
    /// There is an entry for each detector, once a round has computed the amplitudes.
    std::vector<WeightSums::Replicas> kept_values_;
};

}  // namespace hemera
