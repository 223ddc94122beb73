// Halves the sum over helicities where a symmetry of the subprocess allows it.
#pragma once

#include <optional>

#include "physics/amplitude/denominators.hpp"

namespace hemera {

/// Parity and time reversal together flip all helicities and keep the momenta. Where they are a symmetry, the two
/// helicities of any one leg contribute equally. The function then gives the first fermion, or else the first vector.
std::optional<LegIndex> mirrored_leg(const Skeleton& skeleton, const WidthRules& widths);

/// If mirrored_leg() is a fermion, this makes it left-handed in the skeleton, and returns the factor 2 that makes up
/// for that. Otherwise it returns 1.
double fix_mirrored_helicity(Skeleton& skeleton, const WidthRules& widths);

}  // namespace hemera
