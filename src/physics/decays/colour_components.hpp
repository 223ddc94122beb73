// Splits an amplitude into components of colour that do not interfere.
#pragma once

#include <vector>

#include "physics/amplitude/helicity_draw.hpp"

namespace hemera {

/// Gives rows r such that the sum over colours of a b* is the sum over the rows of (r . a) (r . b)*, for any two
/// amplitudes with the coordinates a and b. They are the Cholesky factor of the colour matrix.
std::vector<ColourBasis::Coordinates> colour_components(const ColourBasis& basis);

/// Draws one component by its norm, inside a kernel, and gives its amplitudes. `random` is uniform in (0, 1).
Tile draw_colour_component(const ColourBasis& basis, const ColourTiles& amplitudes, Real random);

}  // namespace hemera
