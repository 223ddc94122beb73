#include "numerics/flow/regression.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>

#include "core/support/contracts.hpp"

namespace hemera {

namespace {

/// A feature counts as having at least this variance, so that one which is constant keeps its slope.
constexpr double least_variance = 0.01;
/// A few points tell the function's mean value, so that is held less firmly than its slopes.
constexpr double greatest_ridge_of_level = 8;

}  // namespace

double sum_of_products(std::span<const double> a, const double* b) {
    constexpr std::size_t lanes = 8;
    std::array<double, lanes> sums{};
    std::size_t i = 0;
    for (; i + lanes <= a.size(); i += lanes) {
#pragma GCC unroll 8
        for (std::size_t lane = 0; lane < lanes; ++lane) sums[lane] += a[i + lane] * b[i + lane];
    }
    return std::inner_product(a.data() + i, a.data() + a.size(), b + i, std::accumulate(sums.begin(), sums.end(), 0.0));
}

Regression::Regression(const std::vector<const double*>& features, std::span<const double> weights, Pull pull)
    : pull_(pull),
      features_(features),
      weights_(weights.begin(), weights.end()),
      total_weight_(std::accumulate(weights.begin(), weights.end(), 0.0)),
      penalty_(features.size() * features.size()),
      factor_(penalty_.size()) {
    HEMERA_EXPECT(pull.ridge > 0);
    const double inverse_weight = total_weight_ > 0 ? 1 / total_weight_ : 0;
    for (const double* feature : features) means_.push_back(sum_of_products(weights, feature) * inverse_weight);
    std::vector<double> centred(weights.size());
    for (std::size_t row = 0; row < size(); ++row) {
        for (std::size_t i = 0; i < weights.size(); ++i) centred[i] = weights[i] * (features[row][i] - means_[row]);
        for (std::size_t column = 0; column <= row; ++column) {
            const double covariance = sum_of_products(centred, features[column]);
            double penalty = pull.memory * covariance;
            if (column == row) penalty += pull.ridge * std::max(covariance * inverse_weight, least_variance);
            penalty_[row * size() + column] = penalty_[column * size() + row] = penalty;
            factor_[row * size() + column] = covariance + penalty;
        }
    }
    factorise();
}

void Regression::factorise() {
    for (std::size_t row = 0; row < size(); ++row) {
        double* const own = &factor_[row * size()];
        for (std::size_t column = 0; column <= row; ++column) {
            const double* const other = &factor_[column * size()];
            const double rest = own[column] - sum_of_products({own, column}, other);
            own[column] = column == row ? std::sqrt(rest) : rest / other[column];
        }
    }
}

void Regression::solve(std::vector<double>& vector) const {
    for (std::size_t row = 0; row < size(); ++row) {
        const double* const own = &factor_[row * size()];
        vector[row] = (vector[row] - sum_of_products({own, row}, vector.data())) / own[row];
    }
    for (std::size_t row = size(); row-- > 0;) {
        vector[row] /= factor_[row * size() + row];
        for (std::size_t column = 0; column < row; ++column)
            vector[column] -= factor_[row * size() + column] * vector[row];
    }
}

// With the features measured from their means, the value there and the slopes are fitted independently.
void Regression::improve(std::span<double> coefficients, std::span<const double> earlier,
                         const double* residuals) const {
    HEMERA_EXPECT(coefficients.size() == 1 + size() && earlier.size() == coefficients.size());
    std::vector<double> weighted(weights_.size());
    std::transform(weights_.begin(), weights_.end(), residuals, weighted.begin(), std::multiplies());
    const double sum = std::accumulate(weighted.begin(), weighted.end(), 0.0);

    std::vector<double> moved(size());
    for (std::size_t k = 0; k < size(); ++k) moved[k] = coefficients[1 + k] - earlier[1 + k];
    std::vector<double> step(size());
    for (std::size_t k = 0; k < size(); ++k) {
        step[k] =
            sum_of_products(weighted, features_[k]) - means_[k] * sum - sum_of_products(moved, &penalty_[k * size()]);
    }
    solve(step);

    const double level_penalty = pull_.memory * total_weight_ + std::min(pull_.ridge, greatest_ridge_of_level);
    const double level_moved = coefficients[0] - earlier[0] + sum_of_products(moved, means_.data());
    coefficients[0] +=
        (sum - level_penalty * level_moved) / (total_weight_ + level_penalty) - sum_of_products(step, means_.data());
    for (std::size_t k = 0; k < size(); ++k) coefficients[1 + k] += step[k];
}

}  // namespace hemera
