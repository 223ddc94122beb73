#include "jobs/mem/proxy_sums.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace hemera {

namespace {

double total_of(const WeightSums::Replicas& replicas) {
    return std::accumulate(replicas.begin(), replicas.end(), 0.0);
}

}  // namespace

ProxySums::ProxySums(const WeightSums& sums, double points, double proxy_scale)
    : points_(points),
      second_norm_(std::sqrt(sums.proxy_squared) / proxy_scale),
      fourth_norm_(std::sqrt(std::sqrt(sums.proxy_fourth)) / proxy_scale),
      kept_values_(sums.kept_values) {
    for (std::size_t i = 0; i < proxy_.size(); ++i) {
        proxy_[i] = sums.proxy[i] / proxy_scale;
        kept_proxy_[i] = sums.kept_proxy[i] / proxy_scale;
        for (WeightSums::Replicas& values : kept_values_) values[i] /= proxy_scale;
    }
}

ProxySums& ProxySums::operator+=(const ProxySums& other) {
    points_ += other.points_;
    kept_values_.resize(other.kept_values_.size());
    second_norm_ = std::hypot(second_norm_, other.second_norm_);
    fourth_norm_ = std::sqrt(std::hypot(fourth_norm_ * fourth_norm_, other.fourth_norm_ * other.fourth_norm_));
    for (std::size_t i = 0; i < proxy_.size(); ++i) {
        proxy_[i] += other.proxy_[i];
        kept_proxy_[i] += other.kept_proxy_[i];
        for (auto added = other.kept_values_.begin(); WeightSums::Replicas& values : kept_values_)
            values[i] += (*added++)[i];
    }
    return *this;
}

std::optional<double> ProxySums::ratio(std::size_t detector) const {
    const double kept = total_of(kept_proxy_);
    return kept > 0 && !kept_values_.empty() ? std::optional(total_of(kept_values_[detector]) / kept) : std::nullopt;
}

Estimate ProxySums::mean_of(const WeightSums::Replicas& sums) const {
    if (points_ == 0) return {};
    const auto count = static_cast<double>(sums.size());
    const double mean = total_of(sums) / points_;
    double squares = 0;
    for (const double sum : sums) squares += std::pow(sum * count / points_ - mean, 2);
    return {mean, squares / (count * (count - 1))};
}

Estimate ProxySums::of_proxy() const {
    return mean_of(proxy_);
}

ProxySums::Norms ProxySums::norms() const {
    return {second_norm_ / std::max(points_, 1.0), fourth_norm_ / std::max(points_, 1.0)};
}

/// The product of the proxy's integral and the ratio is linearised in each replica, so that the replicas' spread gives
/// its variance.
Estimate ProxySums::estimate(std::size_t detector, double ratio) const {
    if (kept_values_.empty()) return {};
    WeightSums::Replicas sums{};
    for (std::size_t i = 0; i < sums.size(); ++i)
        sums[i] = ratio * (proxy_[i] - kept_proxy_[i]) + kept_values_[detector][i];
    return mean_of(sums);
}

}  // namespace hemera
