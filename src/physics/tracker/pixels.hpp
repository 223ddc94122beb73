// Turns raw words or the rows of a table into checked pixels with their charges.
#pragma once

#include "jit/lists/list_idioms.hpp"
#include "physics/tracker/pixel_keys.hpp"
#include "physics/tracker/tracking_plan.hpp"

namespace hemera::tracker {

using lists::Array;
using lists::Arrays;
using lists::Constants;
using lists::ListTracer;
using lists::Range;

/// A bad word or pixel has no charge, and has PixelKeys::bad_key() within its event.
struct Pixel {
    Real key;
    Real charge;
};

/// The input must be of words, ADC counts or charges.
Arrays<Pixel> checked_pixels(ListTracer& plan, const Tracker& tracker, const lists::Input& input, InputLevel level);

}  // namespace hemera::tracker
