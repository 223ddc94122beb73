// Integrates traced functions by Gauss-Legendre rules with a fixed number of nodes. An adaptive rule would make the
// likelihood jump as the parameters change.
#pragma once

#include <set>

#include "numerics/density/scope.hpp"

namespace hemera {

/// A place where a function peaks or ends, and the distance over which it changes there.
struct Landmark {
    Real place;
    Real width;
};

/// Integrates over those sides of the bin that belong to the `columns`. The integrand finds each node in its scope.
Scaled integral_over(const Bin& bin, const std::set<std::size_t>& columns, Scope scope,
                     const std::function<Scaled(Scope&)>& integrand);

/// Integrates with `points` nodes on each side of each landmark, whose distances from it grow like a sinh. They move
/// with the landmarks, so a peak may be far narrower than the interval.
Scaled integral_around(std::vector<Landmark> landmarks, Real from, Real to, std::size_t points,
                       const std::function<Scaled(Real)>& integrand);

/// Makes one landmark of those that are at the same place for all parameters. It gets the least of their widths.
std::vector<Landmark> merged(const std::vector<Landmark>& landmarks);

}  // namespace hemera
