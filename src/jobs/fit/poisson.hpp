// Draws Poisson numbers in a way that is fixed here, since the standard library's differs between its makers.
#pragma once

#include "core/support/item_random.hpp"

namespace hemera {

double poisson_number(double mean, ItemRandom& random);

}  // namespace hemera
