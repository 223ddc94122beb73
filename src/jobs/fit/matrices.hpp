// Arithmetic on the small dense matrices of a fit, which have a row for each parameter or measurement.
#pragma once

#include <optional>

#include "jobs/fit/likelihood.hpp"

namespace hemera {

Matrix identity_matrix(std::size_t size);
double scalar_product(const Numbers& a, const Numbers& b);
Numbers times(const Matrix& matrix, const Numbers& vector);
Matrix times(double factor, Matrix matrix);
Matrix times(const Matrix& left, const Matrix& right);
Matrix transposed(const Matrix& matrix);
/// The covariance J V J^T of the quantities J x, if x has the covariance V.
Matrix propagated(const Matrix& jacobian, const Matrix& covariance);
/// The roots of the diagonal.
Numbers errors_of(const Matrix& covariance);
/// Adds a b^T to `sum`.
void add_outer_product(Matrix& sum, const Numbers& a, const Numbers& b);

/// The inverse of a symmetric matrix. It is absent unless the matrix is positive definite.
std::optional<Matrix> positive_inverse(const Matrix& matrix);

}  // namespace hemera
