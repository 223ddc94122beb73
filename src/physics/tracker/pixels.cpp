#include "physics/tracker/pixels.hpp"

#include <bit>
#include <stdexcept>

namespace hemera::tracker {

namespace {

using lists::bits_of;

constexpr unsigned bits_of_key = 52;
/// Sums of such charges over the greatest cluster are still exact, and so do not depend on the order of equal pixels.
constexpr double greatest_charge = 0x1p28;

double power_of_two(unsigned bits) {
    return std::ldexp(1, static_cast<int>(bits));
}

/// A pixel as the input has it. `signal` is its ADC count or charge.
struct FiredPixel {
    PixelAddress address;
    Real signal;
    Mask is_valid;
};

/// The chips in a table without the links and numbers that no board uses, which keeps it small enough for the cache.
/// Each of its three axes ends with an absent entry, which stands for all that lie beyond.
class ChipTable {
  public:
    ChipTable(const Readout& readout, std::size_t absent_module) : boards_(readout.boards.size() + 1) {
        const auto place_of = [&](std::size_t i) {
            const std::size_t link = i >> readout.chip.bits;
            return std::array{link >> readout.link.bits, link % (std::size_t{1} << readout.link.bits),
                              i % (std::size_t{1} << readout.chip.bits)};
        };
        for (std::size_t i = 0; i < readout.chips.size(); ++i) {
            if (!readout.chips[i]) continue;
            links_ = std::max(links_, place_of(i)[1] + 2);
            chips_ = std::max(chips_, place_of(i)[2] + 2);
        }
        fields_.assign(6, std::vector<std::uint32_t>(boards_ * links_ * chips_));
        std::ranges::fill(fields_[0], absent_module);
        for (std::size_t i = 0; i < readout.chips.size(); ++i) {
            const std::optional<Readout::Chip>& chip = readout.chips[i];
            if (!chip) continue;
            const auto [board, link, number] = place_of(i);
            const auto values = std::to_array<std::int64_t>(
                {static_cast<std::int64_t>(chip->module), static_cast<std::int64_t>(chip->address_map), chip->first_row,
                 chip->row_step + 1, chip->first_column, chip->column_step + 1});
            for (std::size_t k = 0; k < values.size(); ++k)
                fields_[k].at((board * links_ + link) * chips_ + number) = static_cast<std::uint32_t>(values[k]);
        }
    }

    struct Chip {
        Real module;
        Real address_map;
        Real first_row;
        Real row_step;
        Real first_column;
        Real column_step;
    };

    Chip chip(Real board, Real link, Real number) const {
        const auto within = [](Real place, std::size_t count) { return min(place, static_cast<double>(count - 1)); };
        const Real link_row = within(board, boards_) * static_cast<double>(links_) + within(link, links_);
        const Reals values =
            lists::WholeConstants(fields_)[link_row * static_cast<double>(chips_) + within(number, chips_)];
        return {values[0], values[1], values[2], values[3] - 1, values[4], values[5] - 1};
    }

  private:
    std::size_t boards_;
    std::size_t links_ = 1;
    std::size_t chips_ = 1;
    std::vector<std::vector<std::uint32_t>> fields_;
};

/// The row, column and validity of each address of each map.
lists::WholeConstants address_table(const Readout& readout) {
    std::vector<std::vector<std::uint32_t>> fields(3);
    for (const std::optional<Readout::ChipPixel>& pixel : readout.address_maps | std::views::join) {
        fields[0].push_back(static_cast<std::uint32_t>(pixel ? pixel->row : 0));
        fields[1].push_back(static_cast<std::uint32_t>(pixel ? pixel->column : 0));
        fields[2].push_back(pixel ? 1 : 0);
    }
    return lists::WholeConstants(fields);
}

/// Every value of a bit field has an entry in the tables, so no word can read past them.
FiredPixel unpacked(const Tracker& tracker, const Readout& readout, Real board_and_word) {
    constexpr unsigned bits_of_word = 32;
    const auto field = [&](Readout::BitField place) { return bits_of(board_and_word, place.lowest_bit, place.bits); };
    const Real board = bits_of(board_and_word, bits_of_word, bits_of_key - bits_of_word);
    const ChipTable::Chip chip =
        ChipTable(readout, tracker.modules.size()).chip(board, field(readout.link), field(readout.chip));
    const Reals on_chip =
        address_table(readout)[chip.address_map * power_of_two(readout.address.bits) + field(readout.address)];
    return {.address = {.module = chip.module,
                        .row = chip.first_row + chip.row_step * on_chip[0],
                        .column = chip.first_column + chip.column_step * on_chip[1]},
            .signal = field(readout.adc),
            .is_valid = on_chip[2] > 0};
}

/// An invalid pixel moves to the first place of the first module, so that it can still index tables.
FiredPixel checked(const Tracker& tracker, FiredPixel pixel) {
    const auto is_within = [](Real index, Real count) { return index >= 0 && index < count; };
    const auto pixels_along = [&](PixelAxis Sensor::* axis) {
        return Constants(tracker.modules,
                         [&](const Module& module) { return (tracker.sensors[module.sensor].*axis).pixels; });
    };
    auto& [module, row, column] = pixel.address;
    pixel.is_valid = pixel.is_valid && is_within(module, static_cast<double>(tracker.modules.size()));
    module = select(pixel.is_valid, module, 0);
    pixel.is_valid = pixel.is_valid && is_within(row, pixels_along(&Sensor::u)[module]) &&
                     is_within(column, pixels_along(&Sensor::v)[module]);
    row = select(pixel.is_valid, row, 0);
    column = select(pixel.is_valid, column, 0);
    return pixel;
}

struct CalibrationCodes {
    Real gain;
    Real pedestal;
};

/// Three pairs of codes share a double, which keeps more of the table in the cache.
CalibrationCodes codes_of(const Calibration& calibration, const PixelAddress& pixel) {
    constexpr unsigned code_bits = 8;
    constexpr std::size_t pairs_in_word = 3;
    std::vector<double> words(calibration.gain_codes.size() / pairs_in_word + 1);
    for (std::size_t i = 0; i < calibration.gain_codes.size(); ++i) {
        const std::uint64_t pair = calibration.gain_codes[i] | std::uint64_t{calibration.pedestal_codes[i]}
                                                                   << code_bits;
        words[i / pairs_in_word] += static_cast<double>(pair << (i % pairs_in_word * 2 * code_bits));
    }
    const auto quotient = [](Real whole, std::size_t divisor) {
        return floor((whole + 0.5) * (1 / static_cast<double>(divisor)));
    };
    const Real index = (pixel.module * static_cast<double>(calibration.columns) + pixel.column) *
                           static_cast<double>(calibration.blocks) +
                       quotient(pixel.row, calibration.rows_per_block);
    const Real word = quotient(index, pairs_in_word);
    const Real place = index - word * pairs_in_word;
    const Real pair =
        floor(Constants(std::move(words))[word] * select(place < 1, 1, select(place < 2, 0x1p-16, 0x1p-32)));
    return {.gain = bits_of(pair, 0, code_bits), .pedestal = bits_of(pair, code_bits, code_bits)};
}

/// Without a calibration, the gain is 1 and the pedestal 0.
FiredPixel calibrated(const Tracker& tracker, FiredPixel pixel) {
    const auto of_layer = [&](double Layer::* member) {
        return Constants(tracker.modules, [&](const Module& module) {
            return tracker.layers[module.layer].*member;
        })[pixel.address.module];
    };
    double least_charge = 0;
    if (const std::optional<Calibration>& calibration = tracker.calibration) {
        const CalibrationCodes codes = codes_of(*calibration, pixel.address);
        const auto value = [](Calibration::Scale scale, Real code) { return scale.offset + scale.step * code; };
        pixel.signal =
            (pixel.signal - value(calibration->pedestal, codes.pedestal)) * value(calibration->gain, codes.gain);
        pixel.is_valid = pixel.is_valid && codes.pedestal < static_cast<double>(calibration->first_bad_pedestal_code);
        least_charge = calibration->least_charge;
    }
    pixel.signal = max(pixel.signal * of_layer(&Layer::charge_scale) + of_layer(&Layer::charge_offset), least_charge);
    return pixel;
}

FiredPixel fired_pixel(const Tracker& tracker, const lists::Input& input, InputLevel level, Real row) {
    if (level == InputLevel::words) {
        if (!tracker.readout) throw std::logic_error("raw words need a readout");
        return unpacked(tracker, *tracker.readout, input.arrays[0][row]);
    }
    const PixelAddress address{input.arrays[0][row], input.arrays[1][row], input.arrays[2][row]};
    const auto is_whole = [](Real number) { return equal(number, floor(number)); };
    const Real signal = input.arrays[3][row];
    return {address, signal,
            is_whole(address.module) && is_whole(address.row) && is_whole(address.column) && signal >= 0};
}

}  // namespace

PixelKeys::PixelKeys(const Tracker& tracker)
    : module_bits_(static_cast<unsigned>(std::bit_width(tracker.modules.size()))) {
    for (const Sensor& sensor : tracker.sensors) {
        row_bits_ = std::max(row_bits_, static_cast<unsigned>(std::bit_width(sensor.u.pixels + 1)));
        column_bits_ = std::max(column_bits_, static_cast<unsigned>(std::bit_width(sensor.v.pixels + 1)));
    }
}

Real PixelKeys::key(Real event, const PixelAddress& pixel) const {
    const Real module = event * power_of_two(module_bits_) + pixel.module;
    return (module * power_of_two(column_bits_) + pixel.column) * power_of_two(row_bits_) + pixel.row;
}

PixelAddress PixelKeys::pixel(Real key) const {
    return {.module = bits_of(key, row_bits_ + column_bits_, module_bits_),
            .row = bits_of(key, 0, row_bits_),
            .column = bits_of(key, row_bits_, column_bits_)};
}

Real PixelKeys::event(Real key) const {
    return floor(key / power_of_two(row_bits_ + column_bits_ + module_bits_));
}

std::size_t PixelKeys::most_events() const {
    return std::size_t{1} << (bits_of_key - row_bits_ - column_bits_ - module_bits_);
}

Arrays<Pixel> checked_pixels(ListTracer& plan, const Tracker& tracker, const lists::Input& input, InputLevel level) {
    return plan.map(input.list, [&](Real row) {
        FiredPixel pixel = checked(tracker, fired_pixel(tracker, input, level, row));
        if (level != InputLevel::charges) pixel = calibrated(tracker, pixel);
        const Mask is_good = pixel.is_valid && pixel.signal <= greatest_charge;
        pixel.address.module = select(is_good, pixel.address.module, static_cast<double>(tracker.modules.size()));
        return Pixel{.key = PixelKeys(tracker).key(input.part[row], pixel.address),
                     .charge = select(is_good, floor(pixel.signal), 0)};
    });
}

}  // namespace hemera::tracker
