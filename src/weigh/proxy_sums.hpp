#pragma once

#include "integrate/pass.hpp"
#include "weigh/weight_programs.hpp"

namespace hemera {

/// The sums over the measuring rounds of one assignment, at one point of the scan. The integral is that of the proxy,
/// from all points, times the ratio of integrand to proxy, from the kept ones.
class ProxySums {
  public:
    void add(const WeightSums& sums, double points, double unit);

    /// Nothing if no point was kept.
    std::optional<double> ratio() const;
    Estimate estimate(double ratio) const;
    double replica(std::size_t index, double ratio) const;

  private:
    double points_ = 0;
    WeightSums::Replicas proxy_{};
    WeightSums::Replicas kept_proxy_{};
    WeightSums::Replicas kept_value_{};
    double remainder_squared_ = 0;
    double cross_term_ = 0;
    double kept_value_squared_ = 0;
};

}  // namespace hemera
