// Numbers all pixels by event, module, column and row, so that one sort brings each cluster's pixels together.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>

#include "jit/lists/constants.hpp"
#include "physics/tracker/tracker.hpp"

namespace hemera::tracker {

struct PixelAddress {
    Real module;
    Real row;
    Real column;
};

/// Each column and module is followed by a gap. So only the keys of pixels that touch differ by 1, or by
/// column_step() - 1 to column_step() + 1.
class PixelKeys {
  public:
    /// The keys of one event have at most this many bits.
    static constexpr unsigned most_bits =
        std::bit_width(Tracker::most_modules) + 2 * std::bit_width(Sensor::most_pixels_along_axis + 1);

    explicit PixelKeys(const Tracker& tracker)
        : modules_(static_cast<double>(tracker.modules.size())), module_bits_(bits_for(tracker.modules.size())) {
        for (const Sensor& sensor : tracker.sensors) {
            row_bits_ = std::max(row_bits_, bits_for(sensor.u.pixels + 1));
            column_bits_ = std::max(column_bits_, bits_for(sensor.v.pixels + 1));
        }
    }

    /// The key within an event.
    Real key(const PixelAddress& pixel) const {
        return (pixel.module * step_of(column_bits_) + pixel.column) * column_step() + pixel.row;
    }
    /// All bad words and pixels have the first key of the module after the last.
    Real bad_key() const { return key({modules_, 0, 0}); }
    double column_step() const { return step_of(row_bits_); }
    double event_step() const { return step_of(row_bits_ + column_bits_ + module_bits_); }
    std::size_t most_events() const { return static_cast<std::size_t>(0x1p52 / event_step()); }

    PixelAddress pixel(Real key) const {
        return {.module = lists::bits_of(key, row_bits_ + column_bits_, module_bits_),
                .row = lists::bits_of(key, 0, row_bits_),
                .column = lists::bits_of(key, row_bits_, column_bits_)};
    }
    Real event(Real key) const { return floor(key / event_step()); }

  private:
    static unsigned bits_for(std::size_t greatest) { return static_cast<unsigned>(std::bit_width(greatest)); }
    static double step_of(unsigned bits) { return std::ldexp(1, static_cast<int>(bits)); }

    double modules_;
    unsigned module_bits_;
    unsigned row_bits_ = 0;
    unsigned column_bits_ = 0;
};

}  // namespace hemera::tracker
