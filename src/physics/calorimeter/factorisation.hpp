// The factorisation L D L^T of a small symmetric matrix, from which each point may leave out other rows and columns.
//
// A row that is left out gets zero as its inverse pivot. Its column of L then vanishes, and the other rows come out as
// if it had been struck from the matrix. No row moves, so all lanes of a vector do the same operations.
#pragma once

#include <vector>

#include "jit/ir/traced_values.hpp"

namespace hemera::pulses {

/// The lower triangle of a symmetric matrix. Row i has i + 1 numbers.
using Triangle = std::vector<Reals>;

Real dot(const Reals& a, const Reals& b);

class Factorisation {
  public:
    /// `kept` is 1 or 0 for each row. A row is also left out if it depends on those before it, which is taken to be so
    /// if its pivot is at most `least_pivot` times its diagonal element.
    Factorisation(const Triangle& matrix, const Reals& kept, double least_pivot);

    /// The diagonal of D^-1.
    const Reals& inverse_pivots() const { return inverse_pivots_; }
    /// Returns L^-1 x.
    Reals forward(Reals x) const;
    /// Returns L x.
    Reals correlated(const Reals& x) const;
    /// Returns D^-1 x.
    Reals scaled(Reals x) const;
    /// Solves the equations of the rows that are kept. The other unknowns are zero.
    Reals solve(const Reals& right_side) const;

  private:
    /// The rows of L, without the diagonal.
    std::vector<Reals> lower_;
    Reals inverse_pivots_;
};

}  // namespace hemera::pulses
