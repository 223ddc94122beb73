#include "input/tracking/readout_sections.hpp"

#include <algorithm>
#include <set>

#include "input/tracking/card_keys.hpp"

namespace hemera {

namespace {

using tracker::Readout;

constexpr std::size_t most_pixels_on_axis = tracker::Sensor::most_pixels_along_axis;

/// Reads [lowest, highest], which must lie within the field `within`.
Readout::BitField bit_field(const Entry& entry, unsigned most_bits, Readout::BitField within = {0, 32}) {
    const std::vector<Entry> ends = card_keys::list_of(entry, 2, "the lowest and the highest bit, such as [0, 7]");
    const unsigned last = within.lowest_bit + within.bits - 1;
    const auto lowest = static_cast<unsigned>(ends[0].whole(within.lowest_bit, last));
    const auto highest = static_cast<unsigned>(ends[1].whole(lowest, last));
    if (highest - lowest >= most_bits) entry.fail(fmt::format("at most {} bits wide", most_bits));
    return {lowest, highest - lowest + 1};
}

void read_bit_fields(const Entry& section, Readout& readout) {
    std::uint64_t taken = 0;
    const auto field = [&](std::string_view name, unsigned most_bits) {
        const Readout::BitField read = bit_field(section.required(name), most_bits);
        const std::uint64_t mask = ((std::uint64_t{1} << read.bits) - 1) << read.lowest_bit;
        if ((taken & mask) != 0) section.required(name).fail("bits that no other field has");
        taken |= mask;
        return read;
    };
    readout.link = field("link", 8);
    readout.chip = field("chip", 8);
    readout.address = field("address", 20);
    readout.adc = field("adc", 16);
}

int signed_whole(const Entry& entry) {
    constexpr double limit = 1 << 20;
    if (entry.between(-limit, limit) != std::floor(entry.number())) entry.fail("a whole number");
    return static_cast<int>(entry.number());
}

/// Evaluates, for every address, a sum whose terms are numbers, or bits of the word times a number.
std::vector<std::int64_t> sums_of_bits(const Entry& terms, Readout::BitField address) {
    std::vector<std::int64_t> sums(std::size_t{1} << address.bits);
    for (const Entry& term : terms.elements()) {
        if (!term.is_table()) {
            for (const int constant = signed_whole(term); std::int64_t& sum : sums) sum += constant;
            continue;
        }
        term.allow_only({"bits", "times"});
        const Readout::BitField field = bit_field(term.required("bits"), address.bits, address);
        const std::int64_t times = term.find("times") != nullptr ? signed_whole(term.required("times")) : 1;
        for (std::size_t value = 0; value < sums.size(); ++value) {
            const std::size_t bits = value >> (field.lowest_bit - address.lowest_bit) & ((1U << field.bits) - 1);
            sums[value] += times * static_cast<std::int64_t>(bits);
        }
    }
    return sums;
}

struct ChipSize {
    int rows;
    int columns;
};

/// Adds the address maps, and returns the one of each layer. A map without `layers` serves those that no other does.
std::vector<std::size_t> read_address_maps(const Entry& maps, ChipSize chip, std::size_t layers, Readout& readout) {
    constexpr std::size_t none = -1;
    std::vector<std::size_t> map_of_layer(layers, none);
    std::size_t general = none;
    if (maps.elements().size() > layers) maps.fail("a list of at most one map for each layer");
    for (const Entry& map : maps.elements()) {
        map.allow_only({"layers", "row", "column"});
        const auto claim = [&](std::size_t& slot) {
            if (std::exchange(slot, readout.address_maps.size()) != none) map.fail("for layers that have no other map");
        };
        const Entry* served = map.find("layers");
        if (served == nullptr) claim(general);
        for (const Entry& layer : served != nullptr ? served->elements() : std::vector<Entry>{})
            claim(map_of_layer[layer.whole(0, static_cast<double>(layers - 1))]);
        const std::vector<std::int64_t> rows = sums_of_bits(map.required("row"), readout.address);
        const std::vector<std::int64_t> columns = sums_of_bits(map.required("column"), readout.address);
        auto& pixels = readout.address_maps.emplace_back(rows.size());
        for (std::size_t i = 0; i < rows.size(); ++i) {
            if (rows[i] >= 0 && rows[i] < chip.rows && columns[i] >= 0 && columns[i] < chip.columns)
                pixels[i] = {static_cast<std::size_t>(rows[i]), static_cast<std::size_t>(columns[i])};
        }
    }
    std::ranges::replace(map_of_layer, none, general);
    if (std::ranges::count(map_of_layer, none) > 0) maps.fail("a list with a map for every layer");
    return map_of_layer;
}

/// The places of a module's chips, in the order of their numbers. By default there is one, at the module's corner.
std::vector<Readout::Chip> read_chip_places(const Entry* list) {
    const Readout::Chip corner{0, 0, 0, 1, 0, 1};
    if (list == nullptr || list->elements().empty()) return {corner};
    const auto step = [](int& value) {
        return [&value](const Entry& entry) {
            value = signed_whole(entry);
            if (std::abs(value) != 1) entry.fail("1 or -1");
        };
    };
    std::vector<Readout::Chip> places;
    for (const Entry& entry : list->elements()) {
        Readout::Chip& chip = places.emplace_back(corner);
        entry.read({{"row", [&](const Entry& row) { chip.first_row = signed_whole(row); }},
                    {"column", [&](const Entry& column) { chip.first_column = signed_whole(column); }},
                    {"row_step", step(chip.row_step)},
                    {"column_step", step(chip.column_step)}});
    }
    return places;
}

/// Turns one axis of a chip if that is wanted, and returns whether the chip then lies on the sensor.
bool place_along(int& first, int& step, int length, const tracker::PixelAxis& axis, bool is_turned) {
    const auto pixels = static_cast<int>(axis.pixels);
    if (is_turned) first = pixels - 1 - first;
    if (is_turned) step = -step;
    const int last = first + step * (length - 1);
    return std::min(first, last) >= 0 && std::max(first, last) < pixels;
}

void list_boards(const NumberTable& cabling, Readout& readout) {
    constexpr std::size_t most_chips = 1 << 22;
    const NumberColumn board = cabling.column("board");
    std::set<std::uint32_t> boards;
    for (std::size_t row = 0; row < cabling.size(); ++row)
        boards.insert(static_cast<std::uint32_t>(board.index(row, std::size_t{1} << 32)));
    readout.boards.assign(boards.begin(), boards.end());
    const std::size_t chips = boards.size() << (readout.link.bits + readout.chip.bits);
    if (chips == 0 || chips > most_chips) {
        throw InputError("{}: {} boards can address {} chips, but that must be from 1 to {}. Check the table.",
                         cabling.path().string(), boards.size(), chips, most_chips);
    }
    readout.chips.resize(chips);
}

void read_codes(const NumberTable& table, const tracker::Tracker& tracker, tracker::Calibration& calibration) {
    const NumberColumn module = table.column("module");
    const NumberColumn column = table.column("column");
    const NumberColumn block =
        table.column(table.has("half") ? "half" : "block", calibration.blocks == 1 ? std::optional(0.0) : std::nullopt);
    const NumberColumn gain = table.column("gain_code");
    const NumberColumn pedestal = table.column("pedestal_code");
    if (table.size() == 0) throw InputError("{}: the table has no rows. Is it complete?", table.path().string());
    std::vector<bool> is_given(calibration.gain_codes.size());
    for (std::size_t row = 0; row < table.size(); ++row) {
        const std::size_t at =
            (module.index(row, tracker.modules.size()) * calibration.columns + column.index(row, calibration.columns)) *
                calibration.blocks +
            block.index(row, calibration.blocks);
        if (is_given[at]) throw InputError("{}: an earlier row is for the same pixels. Remove one.", table.place(row));
        is_given[at] = true;
        calibration.gain_codes[at] = static_cast<std::uint8_t>(gain.index(row, 256));
        calibration.pedestal_codes[at] = static_cast<std::uint8_t>(pedestal.index(row, 256));
    }
}

}  // namespace

Readout read_readout(const Entry& section, const Conditions& conditions, const tracker::Tracker& tracker,
                     const std::vector<bool>& is_turned) {
    section.allow_only({"file", "link", "chip", "address", "adc", "chip_rows", "chip_columns", "chips", "addresses"});
    Readout readout;
    read_bit_fields(section, readout);
    const ChipSize size{static_cast<int>(section.required("chip_rows").whole(1, most_pixels_on_axis)),
                        static_cast<int>(section.required("chip_columns").whole(1, most_pixels_on_axis))};
    const auto map_of_layer = read_address_maps(section.required("addresses"), size, tracker.layers.size(), readout);
    const std::vector<Readout::Chip> places = read_chip_places(section.find("chips"));

    const NumberTable cabling = conditions.patatrack() && section.find("file") == nullptr
                                    ? conditions.patatrack()->cabling()
                                    : NumberTable({conditions.require(section, {"cabling.csv"})},
                                                  {"board", "link", "chip_in_link", "module", "chip_in_module"});
    list_boards(cabling, readout);
    const NumberColumn board = cabling.column("board"), link = cabling.column("link");
    const NumberColumn in_link = cabling.column("chip_in_link"), modules = cabling.column("module");
    const NumberColumn in_module =
        cabling.column("chip_in_module", places.size() == 1 ? std::optional(0.0) : std::nullopt);
    for (std::size_t row = 0; row < cabling.size(); ++row) {
        Readout::Chip chip = places[in_module.index(row, places.size())];
        chip.module = modules.index(row, tracker.modules.size());
        chip.address_map = map_of_layer[tracker.modules[chip.module].layer];
        const tracker::Sensor& sensor = tracker.sensors[tracker.modules[chip.module].sensor];
        if (!place_along(chip.first_row, chip.row_step, size.rows, sensor.u, is_turned[chip.module]) ||
            !place_along(chip.first_column, chip.column_step, size.columns, sensor.v, is_turned[chip.module]))
            in_module.fail(row, "a chip that lies on its module. Check readout.chips");
        std::size_t at = std::ranges::lower_bound(readout.boards, board[row], {},
                                                  [](std::uint32_t number) { return static_cast<double>(number); }) -
                         readout.boards.begin();
        at = (at << readout.link.bits) + link.index(row, 1U << readout.link.bits);
        at = (at << readout.chip.bits) + in_link.index(row, 1U << readout.chip.bits);
        if (std::exchange(readout.chips[at], chip)) in_link.fail(row, "a chip that no other row of its link has");
    }
    return readout;
}

tracker::Calibration read_calibration(const Entry& section, const Conditions& conditions,
                                      const tracker::Tracker& tracker) {
    using namespace card_keys;
    tracker::Calibration calibration{.gain = {.offset = 1, .step = 0}, .rows_per_block = most_pixels_on_axis};
    std::size_t gain_code = 0, pedestal_code = 0;
    const auto scale = [](tracker::Calibration::Scale& values, std::size_t& code) {
        return table({{"offset", number(values.offset)}, {"step", number(values.step)}, {"code", whole(code, 0, 255)}});
    };
    section.read({{"file", elsewhere},
                  {"gain", scale(calibration.gain, gain_code)},
                  {"pedestal", scale(calibration.pedestal, pedestal_code)},
                  {"rows_per_block", whole(calibration.rows_per_block, 1, most_pixels_on_axis)},
                  {"first_bad_pedestal_code", whole(calibration.first_bad_pedestal_code, 0, 256)},
                  {"least_charge", number(calibration.least_charge, 0, 1e9)}});
    for (const tracker::Sensor& sensor : tracker.sensors) {
        calibration.columns = std::max(calibration.columns, sensor.v.pixels);
        calibration.blocks = std::max(calibration.blocks, (sensor.u.pixels - 1) / calibration.rows_per_block + 1);
    }
    constexpr std::size_t most_codes = 1 << 26;
    const std::size_t codes = tracker.modules.size() * calibration.columns * calibration.blocks;
    if (codes > most_codes)
        section.fail(fmt::format("for at most {} blocks of pixels, not {}. Raise rows_per_block", most_codes, codes));
    calibration.gain_codes.assign(codes, static_cast<std::uint8_t>(gain_code));
    calibration.pedestal_codes.assign(codes, static_cast<std::uint8_t>(pedestal_code));
    if (conditions.patatrack() && section.find("file") == nullptr) {
        conditions.patatrack()->fill(calibration, tracker.modules.size());
    } else if (calibration.gain.step != 0 || section.find("file") != nullptr ||
               conditions.find(section, {"calibration.csv"})) {
        read_codes(NumberTable({conditions.require(section, {"calibration.csv"})},
                               {"module", "column", "half", "block", "gain_code", "pedestal_code"}),
                   tracker, calibration);
    }
    return calibration;
}

}  // namespace hemera
