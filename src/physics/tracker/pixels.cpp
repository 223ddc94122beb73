#include "physics/tracker/pixels.hpp"

#include <stdexcept>

#include "physics/tracker/unpacking.hpp"

namespace hemera::tracker {

namespace {

/// Sums of such charges over the greatest cluster are still exact, and so do not depend on the order of equal pixels.
constexpr double greatest_charge = 0x1p28;

/// Checks a row of a table of pixels.
FiredPixel listed_pixel(const Tracker& tracker, const PixelAddress& address, Real signal) {
    const auto is_index = [](Real index, Real count) {
        return index >= 0 && index < count && equal(index, floor(index));
    };
    const Mask has_module = is_index(address.module, static_cast<double>(tracker.modules.size()));
    const auto pixels_along = [&](PixelAxis Sensor::* axis) {
        const Constants pixels(tracker.modules,
                               [&](const Module& module) { return (tracker.sensors[module.sensor].*axis).pixels; });
        return pixels[select(has_module, address.module, 0)];
    };
    const Mask is_valid = has_module && is_index(address.row, pixels_along(&Sensor::u)) &&
                          is_index(address.column, pixels_along(&Sensor::v)) && signal >= 0;
    const PixelKeys keys(tracker);
    return {select(is_valid, keys.key(address), keys.bad_key()), signal};
}

struct CalibrationCodes {
    Real gain;
    Real pedestal;
};

/// Three pairs of codes share a double, which keeps more of the table in the cache. A bad pixel reads one more entry.
CalibrationCodes codes_of(const Calibration& calibration, const PixelAddress& pixel) {
    constexpr unsigned code_bits = 8;
    constexpr std::size_t pairs_in_word = 3;
    std::vector<double> words(calibration.gain_codes.size() / pairs_in_word + 1);
    for (std::size_t i = 0; i < calibration.gain_codes.size(); ++i) {
        const std::int64_t pair = calibration.gain_codes[i] + (calibration.pedestal_codes[i] << code_bits);
        words[i / pairs_in_word] += static_cast<double>(pair << (i % pairs_in_word * 2 * code_bits));
    }
    const auto quotient = [](Real whole, std::size_t divisor) {
        return floor(whole * (1 / static_cast<double>(divisor)) + 0.5 / static_cast<double>(divisor));
    };
    const Real column = pixel.module * static_cast<double>(calibration.columns) + pixel.column;
    const Real index =
        column * static_cast<double>(calibration.blocks) + quotient(pixel.row, calibration.rows_per_block);
    const Real word = quotient(index, pairs_in_word);
    const Real place = index - word * pairs_in_word;
    const Real pair =
        floor(Constants(std::move(words))[word] * select(place < 1, 1, select(place < 2, 0x1p-16, 0x1p-32)));
    return {.gain = lists::bits_of(pair, 0, code_bits), .pedestal = lists::bits_of(pair, code_bits, code_bits)};
}

/// Without a calibration, the gain is 1 and the pedestal 0. A pixel of a dead or noisy column gets an infinite charge.
Real charge_of(const Tracker& tracker, const PixelAddress& pixel, Real adc) {
    const auto in_electrons = [&](Real signal) {
        const auto of_layer = [&](double Layer::* member) {
            return Constants(tracker.modules,
                             [&](const Module& module) { return tracker.layers[module.layer].*member; })[pixel.module];
        };
        return signal * of_layer(&Layer::charge_scale) + of_layer(&Layer::charge_offset);
    };
    if (!tracker.calibration) return max(in_electrons(adc), 0);
    const Calibration& calibration = *tracker.calibration;
    const CalibrationCodes codes = codes_of(calibration, pixel);
    const auto value = [](Calibration::Scale scale, Real code) { return scale.offset + scale.step * code; };
    const Real charge =
        in_electrons((adc - value(calibration.pedestal, codes.pedestal)) * value(calibration.gain, codes.gain));
    return select(codes.pedestal < static_cast<double>(calibration.first_bad_pedestal_code),
                  max(charge, calibration.least_charge), INFINITY);
}

FiredPixel fired_pixel(const Tracker& tracker, const lists::Input& input, InputLevel level, Real row) {
    const auto given = [&](std::size_t array) { return input.arrays[array][row]; };
    if (level != InputLevel::words) return listed_pixel(tracker, {given(0), given(1), given(2)}, given(3));
    if (!tracker.readout) throw std::logic_error("raw words need a readout");
    return unpacked(tracker, *tracker.readout, given(0));
}

}  // namespace

Arrays<Pixel> checked_pixels(ListTracer& plan, const Tracker& tracker, const lists::Input& input, InputLevel level) {
    const PixelKeys keys(tracker);
    return plan.map(input.list, [&](Real row) {
        const FiredPixel pixel = fired_pixel(tracker, input, level, row);
        const Real charge =
            level == InputLevel::charges ? pixel.signal : charge_of(tracker, keys.pixel(pixel.key), pixel.signal);
        const Mask is_good = pixel.key < keys.bad_key() && charge <= greatest_charge;
        return Pixel{.key = input.part[row] * keys.event_step() + select(is_good, pixel.key, keys.bad_key()),
                     .charge = select(is_good, floor(charge), 0)};
    });
}

}  // namespace hemera::tracker
