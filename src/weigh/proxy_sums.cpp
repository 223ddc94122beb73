#include "weigh/proxy_sums.hpp"

#include <numeric>

namespace hemera {

namespace {

double total_of(const WeightSums::Replicas& replicas) {
    return std::accumulate(replicas.begin(), replicas.end(), 0.0);
}

}  // namespace

void ProxySums::add(const WeightSums& sums, double points, double unit) {
    points_ += points;
    for (std::size_t i = 0; i < proxy_.size(); ++i) {
        proxy_[i] += sums.proxy[i] / unit;
        kept_proxy_[i] += sums.kept_proxy[i] / unit;
        kept_value_[i] += sums.kept_value[i] / unit;
    }
    remainder_squared_ += sums.remainder_squared / unit / unit;
    cross_term_ += sums.cross_term / unit / unit;
    kept_value_squared_ += sums.kept_value_squared / unit / unit;
}

std::optional<double> ProxySums::ratio() const {
    const double kept = total_of(kept_proxy_);
    return kept > 0 ? std::optional(total_of(kept_value_) / kept) : std::nullopt;
}

/// To first order the estimate is the mean of ratio a + b, in the terms of WeightColumns.
Estimate ProxySums::estimate(double ratio) const {
    if (points_ == 0) return {};
    const double mean = ratio * total_of(proxy_) / points_;
    const double squares = ratio * (ratio * remainder_squared_ + 2 * cross_term_) + kept_value_squared_;
    return {mean, std::max(squares / points_ - mean * mean, 0.0) / (points_ - 1)};
}

double ProxySums::replica(std::size_t index, double ratio) const {
    const double sum = ratio * (proxy_[index] - kept_proxy_[index]) + kept_value_[index];
    return points_ == 0 ? 0 : sum * static_cast<double>(proxy_.size()) / points_;
}

}  // namespace hemera
