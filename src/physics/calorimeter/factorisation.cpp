#include "physics/calorimeter/factorisation.hpp"

namespace hemera::pulses {

Real dot(const Reals& a, const Reals& b) {
    Real sum = 0;
    for (std::size_t i = 0; i < a.size(); ++i) sum += a[i] * b[i];
    return sum;
}

Factorisation::Factorisation(const Triangle& matrix, const Reals& kept, double least_pivot) {
    for (std::size_t i = 0; i < matrix.size(); ++i) {
        const Reals row_of_ld = forward(Reals(matrix[i].begin(), matrix[i].end() - 1));
        const Reals& row = lower_.emplace_back(scaled(row_of_ld));
        Real pivot = matrix[i][i];
        for (std::size_t k = 0; k < i; ++k) pivot -= row_of_ld[k] * row[k];
        inverse_pivots_.push_back(select(pivot > least_pivot * matrix[i][i], kept[i] / pivot, 0));
    }
}

Reals Factorisation::forward(Reals x) const {
    for (std::size_t i = 0; i < x.size(); ++i) {
        for (std::size_t k = 0; k < i; ++k) x[i] -= lower_[i][k] * x[k];
    }
    return x;
}

Reals Factorisation::correlated(const Reals& x) const {
    Reals product = x;
    for (std::size_t i = 0; i < x.size(); ++i) product[i] += dot(lower_[i], x);
    return product;
}

Reals Factorisation::scaled(Reals x) const {
    for (std::size_t i = 0; i < x.size(); ++i) x[i] *= inverse_pivots_[i];
    return x;
}

Reals Factorisation::solve(const Reals& right_side) const {
    Reals x = scaled(forward(right_side));
    for (std::size_t k = x.size(); k-- > 0;) {
        for (std::size_t i = 0; i < k; ++i) x[i] -= lower_[k][i] * x[k];
    }
    return x;
}

}  // namespace hemera::pulses
