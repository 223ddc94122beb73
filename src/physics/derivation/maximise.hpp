// Maximises a weighted likelihood of a few parameters, by the method of Berndt, Hall, Hall and Hausman: the sum of the
// outer products of the entries' gradients stands in for the Hessian.
#pragma once

#include <functional>
#include <span>
#include <vector>

namespace hemera::derivation {

using Numbers = std::vector<double>;

/// A wide Gaussian constraint. It keeps a parameter finite where the entries do not determine it.
struct Prior {
    double centre;
    double width;
};

struct Maximum {
    Numbers parameters;
    double log_likelihood = 0;
};

/// Fills in the log-likelihood of each entry, at the given parameters.
using LogTerms = std::function<void(const Numbers& parameters, Numbers& terms)>;

/// Starts from the priors' centres. The weights may have any scale, and some may be negative.
Maximum maximise(const LogTerms& log_terms, const Numbers& weights, const std::vector<Prior>& priors);

/// The number of unweighted entries that would be as precise: (sum of w)^2 / sum of w^2, or 0 if the sum is negative.
double effective_entries(const Numbers& weights);

/// Whether a gain in the log-likelihood is worth so many more parameters, by the Bayesian information criterion.
bool is_worth(double gain, std::size_t more_parameters, double entries);
inline bool is_better(const Maximum& richer, const Maximum& simpler, double entries) {
    return is_worth(richer.log_likelihood - simpler.log_likelihood,
                    richer.parameters.size() - simpler.parameters.size(), entries);
}

/// The value below which this share of the values lies. There must be at least one.
double quantile(Numbers values, double share);

/// A symmetric, positive definite matrix, as its Cholesky factor L.
class Factorised {
  public:
    /// The matrix is stored row by row.
    Factorised(Numbers matrix, std::size_t size);

    Numbers solve(Numbers vector) const;
    /// Applies the inverse of L^T. If the matrix is a precision, this turns unit vectors into independent errors.
    Numbers back_substitute(Numbers vector) const;

  private:
    double& at(std::size_t row, std::size_t column) { return factor_[row * size_ + column]; }
    double at(std::size_t row, std::size_t column) const { return factor_[row * size_ + column]; }

    Numbers factor_;
    std::size_t size_;
};

}  // namespace hemera::derivation
