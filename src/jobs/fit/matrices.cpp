#include "jobs/fit/matrices.hpp"

#include <numeric>

#include "core/support/contracts.hpp"
#include "jobs/fit/curvature.hpp"

namespace hemera {

Matrix identity_matrix(std::size_t size) {
    Matrix matrix(size, Numbers(size));
    for (std::size_t i = 0; i < size; ++i) matrix[i][i] = 1;
    return matrix;
}

double scalar_product(const Numbers& a, const Numbers& b) {
    HEMERA_EXPECT(a.size() == b.size());
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

Numbers times(const Matrix& matrix, const Numbers& vector) {
    Numbers product;
    for (const Numbers& row : matrix) product.push_back(scalar_product(row, vector));
    return product;
}

Matrix times(double factor, Matrix matrix) {
    for (Numbers& row : matrix) {
        for (double& entry : row) entry *= factor;
    }
    return matrix;
}

Matrix times(const Matrix& left, const Matrix& right) {
    const Matrix columns = transposed(right);
    Matrix product;
    for (const Numbers& row : left) product.push_back(times(columns, row));
    return product;
}

Matrix transposed(const Matrix& matrix) {
    HEMERA_EXPECT(!matrix.empty());
    Matrix columns(matrix[0].size());
    for (const Numbers& row : matrix) {
        for (std::size_t j = 0; j < row.size(); ++j) columns[j].push_back(row[j]);
    }
    return columns;
}

Matrix propagated(const Matrix& jacobian, const Matrix& covariance) {
    return times(times(jacobian, covariance), transposed(jacobian));
}

Numbers errors_of(const Matrix& covariance) {
    Numbers errors;
    for (const Numbers& row : covariance) errors.push_back(std::sqrt(row[errors.size()]));
    return errors;
}

void add_outer_product(Matrix& sum, const Numbers& a, const Numbers& b) {
    for (std::size_t i = 0; i < a.size(); ++i) {
        for (std::size_t j = 0; j < b.size(); ++j) sum[i][j] += a[i] * b[j];
    }
}

std::optional<Matrix> positive_inverse(const Matrix& matrix) {
    Matrix inverse = inverse_of(matrix, FitVariables(matrix.size())).matrix;
    return inverse.empty() ? std::nullopt : std::optional(std::move(inverse));
}

}  // namespace hemera
