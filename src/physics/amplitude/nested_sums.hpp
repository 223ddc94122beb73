// Factors the sums of a RecursionPlan as Horner's rule factors a polynomial.
//
// The colour of a gluon current is a nested commutator, so a product with k gluons in one current is a term of 2^(k-1)
// colour orderings. But [J, g] = J g - g J, and other products have the colours J g and g J. Adding the product to
// those two, before they are added to their orderings, replaces its 2^(k-1) terms by two.
#pragma once

#include <vector>

#include "physics/amplitude/recursion_plan.hpp"

namespace hemera {

/// If a product is a term of all coordinates that another is in, with proportional weights, it is taken out of those
/// and goes into the other's Product::carried. The coordinates hold only the products from `first` on.
void nest_sums(std::vector<RecursionPlan::Coordinate>& coordinates, std::vector<RecursionPlan::Product>& products,
               ProductIndex first);

}  // namespace hemera
