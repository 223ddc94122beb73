// Fits a linear function of some features by weighted least squares, drawn toward coefficients that were known before.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace hemera {

/// The sum of a[i] b[i]. The order of the additions is fixed, and lets the compiler use vectors.
double sum_of_products(std::span<const double> a, const double* b);

/// The coefficients are an intercept, and then a slope for each feature.
class Regression {
  public:
    /// How strongly a fit is drawn toward earlier coefficients.
    struct Pull {
        /// Their weight as a fit to points like the present ones, over the present points' weight.
        double memory;
        /// A further weight on each coefficient alone, in the unit of the points' weights. This is a ridge penalty, and
        /// holds the slopes that the points say little about.
        double ridge;
    };

    /// Each feature has one value for each weight.
    Regression(const std::vector<const double*>& features, std::span<const double> weights, Pull pull);

    /// Moves the coefficients so that they explain the residuals, which must be those that they leave now.
    void improve(std::span<double> coefficients, std::span<const double> earlier, const double* residuals) const;

  private:
    std::size_t size() const { return means_.size(); }
    void factorise();
    void solve(std::vector<double>& vector) const;

    Pull pull_;
    std::vector<const double*> features_;
    std::vector<double> weights_;
    double total_weight_ = 0;
    std::vector<double> means_;
    /// The matrix of the penalty on the slopes, row by row.
    std::vector<double> penalty_;
    /// The lower Cholesky factor of the penalty plus the features' weighted covariance.
    std::vector<double> factor_;
};

}  // namespace hemera
