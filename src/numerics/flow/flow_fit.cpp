#include "numerics/flow/flow_fit.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <optional>

#include "numerics/flow/regression.hpp"

namespace hemera {

namespace {

/// Beside their own weight, the earlier parameters count as this many points in each slope, bin and group.
constexpr double points_in_slope = 4;
constexpr double points_in_bin = 2;
constexpr double points_in_group = 2;
/// Those numbers double with this many similar points, and grow no further beyond the second number.
constexpr double similar_points_to_double = 100;
constexpr double most_similar_points = 600;
/// This share of each histogram stays uniform, and each group keeps this part of the strongest one's strength.
constexpr double uniform_share = 0.08;
constexpr double least_strength = 0.01;

class FlowFit {
  public:
    FlowFit(const FlowShape& shape, std::span<const double> weights, const EarlierFlow& earlier)
        : shape_(shape),
          weights_(weights),
          earlier_(earlier.parameters),
          memory_(earlier.points / std::accumulate(weights.begin(), weights.end(), 0.0)),
          firmness_(1 + std::min(earlier.similar_points, most_similar_points) / similar_points_to_double),
          parameters_(earlier.parameters) {}

    // A width is measured from its centre, and a histogram's variable from both, so each lags by one step.
    std::vector<double> run(const ReplayFlow& replay) && {
        constexpr int steps_of_linears = 2;
        for (int step = 0; step <= steps_of_linears; ++step) {
            const Batch& batch = replay(parameters_);
            for (const FlowShape::Choice& choice : shape_.choices) improve(choice, batch);
            if (step < steps_of_linears) {
                improve_linears(batch);
            } else {
                for (const FlowShape::Histogram& histogram : shape_.histograms) improve(histogram, batch);
            }
        }
        return std::move(parameters_);
    }

  private:
    std::span<double> own(const auto& block, std::size_t count) {
        return std::span(parameters_).subspan(block.first_parameter, count);
    }
    std::span<const double> earlier(const auto& block, std::size_t count) const {
        return earlier_.subspan(block.first_parameter, count);
    }

    void improve_linears(const Batch& batch) {
        std::optional<Regression> regression;
        for (const FlowShape::Linear* last = nullptr; const FlowShape::Linear& linear : shape_.linears) {
            if (last == nullptr || last->features != linear.features || last->share != linear.share)
                regression = regression_for(linear, batch);
            const std::size_t count = 1 + linear.features.size();
            regression->improve(own(linear, count), earlier(linear, count), batch[linear.residual]);
            last = &linear;
        }
    }

    Regression regression_for(const FlowShape::Linear& linear, const Batch& batch) const {
        std::vector<const double*> features;
        features.reserve(linear.features.size());
        for (const Column feature : linear.features) features.push_back(batch[feature]);
        std::vector<double> weights(weights_.size());
        std::transform(weights_.begin(), weights_.end(), batch[linear.share], weights.begin(), std::multiplies());
        return {features, weights, {.memory = memory_, .ridge = firmness_ * points_in_slope}};
    }

    void improve(const FlowShape::Histogram& histogram, const Batch& batch) {
        const auto bins = static_cast<double>(histogram.bins);
        std::vector<double> counts(histogram.bins);
        const double* const units = batch[histogram.unit];
        const double* const shares = batch[histogram.share];
        for (std::size_t i = 0; i < weights_.size(); ++i)
            counts[static_cast<std::size_t>(std::clamp(units[i] * bins, 0.0, bins - 1))] += weights_[i] * shares[i];
        const double total = std::accumulate(counts.begin(), counts.end(), 0.0);
        const double earlier_points = memory_ * total + firmness_ * points_in_bin * bins;
        const std::span<double> values = own(histogram, histogram.bins);
        for (std::size_t bin = 0; bin < histogram.bins; ++bin) {
            const double found = (1 - uniform_share) * bins * counts[bin] + uniform_share * total;
            values[bin] = (found + earlier_points * earlier(histogram, histogram.bins)[bin]) / (total + earlier_points);
        }
    }

    // A strength grows by the ratio of the points that its group took to those that it was expected to take (Hunter,
    // Ann. Statist. 32 (2004) 384).
    void improve(const FlowShape::Choice& choice, const Batch& batch) {
        const std::span<double> strengths = own(choice, choice.groups);
        for (std::size_t group = 0; group < choice.groups; ++group) {
            const double taken = sum_of_products(weights_, batch[choice.posterior[group]]);
            const double expected = sum_of_products(weights_, batch[choice.prior[group]]);
            const double earlier_points = memory_ * expected + firmness_ * points_in_group;
            strengths[group] = (strengths[group] * taken + earlier(choice, choice.groups)[group] * earlier_points) /
                               (expected + earlier_points);
        }
        const double floor = least_strength * std::ranges::max(strengths);
        for (double& strength : strengths) strength = std::max(strength, floor);
    }

    const FlowShape& shape_;
    std::span<const double> weights_;
    std::span<const double> earlier_;
    double memory_;
    double firmness_;
    std::vector<double> parameters_;
};

}  // namespace

std::vector<double> fit_flow(const FlowShape& shape, std::span<const double> weights, const EarlierFlow& earlier,
                             const ReplayFlow& replay) {
    return FlowFit(shape, weights, earlier).run(replay);
}

}  // namespace hemera
