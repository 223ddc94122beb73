// Turns raw words or the rows of a table into checked pixels with their charges.
#pragma once

#include "jit/lists/list_idioms.hpp"
#include "physics/tracker/tracking_plan.hpp"

namespace hemera::tracker {

using lists::Array;
using lists::Arrays;
using lists::Constants;
using lists::ListTracer;
using lists::Range;

struct PixelAddress {
    Real module;
    Real row;
    Real column;
};

/// Numbers all pixels by event, module, column and row. Each column and module is followed by a gap, so only keys of
/// pixels that touch differ by 1, or by column_step() - 1 to column_step() + 1.
class PixelKeys {
  public:
    explicit PixelKeys(const Tracker& tracker);

    Real key(Real event, const PixelAddress& pixel) const;
    PixelAddress pixel(Real key) const;
    Real event(Real key) const;
    double column_step() const { return std::ldexp(1, static_cast<int>(row_bits_)); }
    std::size_t most_events() const;

  private:
    unsigned row_bits_ = 0;
    unsigned column_bits_ = 0;
    unsigned module_bits_;
};

/// A bad word or pixel has no charge, and lies in the module after the last.
struct Pixel {
    Real key;
    Real charge;
};

/// The input must be of words, ADC counts or charges.
Arrays<Pixel> checked_pixels(ListTracer& plan, const Tracker& tracker, const lists::Input& input, InputLevel level);

}  // namespace hemera::tracker
