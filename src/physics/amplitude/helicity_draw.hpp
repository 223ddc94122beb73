// Draws a helicity configuration by its exact |M|^2, inside a kernel.
//
// The amplitudes of all states are computed once, with linear polarisations. The helicities are then drawn a few legs
// at a time, by |M|^2 summed over the states of the legs that are still open. That sum is the same in any basis, so
// only the legs that are being drawn need circular polarisations. Each step keeps only the amplitudes of the drawn
// helicities, so the steps shrink geometrically, and all cost little more than the plain |M|^2.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "physics/amplitude/colour_sum.hpp"
#include "physics/amplitude/helicity_basis.hpp"
#include "physics/amplitude/recursion.hpp"
#include "physics/amplitude/traced_choice.hpp"

namespace hemera {

/// The amplitudes of some spin states, with one tile for each element of the colour basis.
using ColourTiles = std::vector<Tile>;

/// The routines of a draw work on about this many amplitudes in one call.
constexpr std::size_t amplitudes_in_one_call = 16;

/// Calls visit(part) for successive parts of the list, each of at most `size` elements.
template <class Element, class Visit>
void in_parts_of(std::size_t size, const std::vector<Element>& list, const Visit& visit) {
    for (std::size_t first = 0; first < list.size(); first += size) {
        const std::span part = std::span(list).subspan(first, std::min(size, list.size() - first));
        visit(std::vector(part.begin(), part.end()));
    }
}

/// What all steps of a draw share. An object serves one trace.
struct DrawTools {
    const Tiling& tiling;
    const HelicityBasis& basis;
    ColourSum::Tracer squares;
    TracedChoice choice{};
};

/// The legs of each step of the draw. The first are the inner legs, whose states the recursion computes together.
std::vector<LegSet> steps_of_draw(const Tiling& tiling);

struct DrawnHelicities {
    /// It has one digit for each leg of each step, which is the leg's state. The first leg's digit is the lowest.
    Real number;
    /// The amplitudes of the drawn helicities, up to a common factor, in tiles of one state.
    ColourTiles amplitudes;
};

/// Takes one random number for each step. `negative_leg` is never given a positive helicity.
DrawnHelicities draw_helicities(DrawTools& tools, BerendsGieleRecursion& recursion, const std::vector<LegSet>& steps,
                                std::optional<LegIndex> negative_leg, ColumnRange random);

/// Gives the amplitudes of all helicities, without BerendsGieleRecursion::common_factor(). A tile has them in the order
/// of Tiling::states_of() for all legs.
ColourTiles helicity_amplitudes(BerendsGieleRecursion& recursion, const Tiling& tiling, const HelicityBasis& basis);

}  // namespace hemera
