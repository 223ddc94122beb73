// Finds the pixel that a raw word names, from two tables: one of chips, and one of addresses on a chip.
#pragma once

#include "physics/tracker/pixel_keys.hpp"

namespace hemera::tracker {

/// A pixel as the input has it.
struct FiredPixel {
    /// The key within the event, which is PixelKeys::bad_key() if the input names no pixel.
    Real key;
    /// The ADC count, or the charge.
    Real signal;
};

/// Takes an entry of InputLevel::words. No word can read past the tables. All chips must lie on their modules.
FiredPixel unpacked(const Tracker& tracker, const Readout& readout, Real board_and_word);

}  // namespace hemera::tracker
