#include "input/tracking/patatrack_folder.hpp"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <set>

#include "io/streams/byte_reader.hpp"

namespace hemera {

namespace {

/// The bytes of a file, from which values are taken by their offsets.
class MemoryImage {
  public:
    explicit MemoryImage(std::filesystem::path path) : path_(std::move(path)) {
        constexpr std::size_t block = 1 << 20;
        constexpr std::size_t most_bytes = 64 * block;
        ByteReader reader(path_);
        for (std::string room(block, '\0'); const std::size_t count = reader.read(room);) {
            if (bytes_.append(room, 0, count).size() > most_bytes) refuse("is larger than 64 MB");
        }
    }

    template <class Value>
    Value at(std::size_t offset) const {
        if (offset + sizeof(Value) > bytes_.size()) refuse("ends early");
        Value value;
        std::memcpy(&value, &bytes_[offset], sizeof value);
        return value;
    }
    std::size_t whole(std::size_t offset) const { return at<std::uint32_t>(offset); }

    /// A float is read as the decimal number that a table of conditions would hold, so that both give the same results.
    /// A measured value has nine digits there, and a set value as few as identify it.
    double measured_value(std::size_t offset) const { return decimal(offset, std::chars_format::general, 9); }
    double set_value(std::size_t offset) const { return decimal(offset); }

    [[noreturn]] void refuse(std::string_view fault) const {
        throw InputError("{}: the file {}, so it is not as Patatrack's program reads it. Copy it again.",
                         path_.string(), fault);
    }

  private:
    double decimal(std::size_t offset, auto... format) const {
        if (!std::isfinite(at<float>(offset))) refuse("has a number that is not finite");
        std::array<char, 32> text{};
        const char* end = std::to_chars(text.data(), text.data() + text.size(), at<float>(offset), format...).ptr;
        double value = 0;
        std::from_chars(text.data(), end, value);
        return value;
    }

    std::filesystem::path path_;
    std::string bytes_;
};

/// The chips of the barrel's modules at positive z, and of its first layer, are in the reverse order. CMS's identifier
/// gives the subdetector in bits 25 to 27, the layer from 1 in bits 20 to 23, and the place along z in bits 2 to 11.
double chip_order_of(std::size_t identifier) {
    const bool is_barrel = (identifier >> 25 & 7) == 1;
    return is_barrel && ((identifier >> 20 & 15) == 1 || (identifier >> 2 & 1023) >= 5) ? 0 : 1;
}

}  // namespace

bool PatatrackFolder::is_one(const std::filesystem::path& folder) {
    std::error_code ignored;
    return std::filesystem::exists(folder / "cpefast.bin", ignored);
}

PatatrackFolder::PatatrackFolder(std::filesystem::path folder, std::vector<std::filesystem::path>& files)
    : folder_(std::move(folder)) {
    for (const char* name : {"cpefast.bin", "cablingMap.bin", "fedIds.bin", "gain.bin", "beamspot.bin"})
        files.push_back(folder_ / name);
}

/// The file has two thicknesses and two pitches, the number of modules, a record for each, the average geometry, and
/// the first module of each layer.
NumberTable PatatrackFolder::modules() const {
    constexpr std::size_t first_record = 20, record_bytes = 112, identifier_offset = 8, first_float = 12;
    constexpr std::size_t average_geometry_bytes = (6 * 148 + 2) * sizeof(float), layers = 10;
    const MemoryImage file(folder_ / "cpefast.bin");
    const std::size_t count = file.whole(16);
    const std::size_t layer_starts = first_record + count * record_bytes + average_geometry_bytes;
    if (file.whole(layer_starts + 4 * layers) != count) file.refuse("has layers that do not hold all modules");

    NumberTable table(folder_ / "cpefast.bin");
    const auto add = [&](const std::string_view name, const auto& value_of) {
        std::vector<double> values(count);
        for (std::size_t module = 0; module < count; ++module)
            values[module] = value_of(module, first_record + module * record_bytes);
        table.add(std::string(name), std::move(values));
    };
    std::size_t offset = first_float;
    for (const std::string_view name :
         split("shift_u shift_v drift_u drift_v origin_u origin_v origin_w err_u err_u_single err_u_single_big err_v "
               "err_v_single err_v_single_big x y z ux uy uz vx vy vz wx wy wz")) {
        add(name, [&](std::size_t, std::size_t record) { return file.measured_value(record + offset); });
        offset += sizeof(float);
    }
    add("thickness",
        [&](std::size_t, std::size_t record) { return file.set_value(file.at<char>(record) != 0 ? 0 : 4); });
    add("pitch_u", [&](std::size_t, std::size_t) { return file.set_value(8); });
    add("pitch_v", [&](std::size_t, std::size_t) { return file.set_value(12); });
    add("chip_order",
        [&](std::size_t, std::size_t record) { return chip_order_of(file.whole(record + identifier_offset)); });
    add("layer", [&](std::size_t module, std::size_t) {
        std::size_t layer = 0;
        while (file.whole(layer_starts + 4 * (layer + 1)) <= module) ++layer;
        return static_cast<double>(layer);
    });
    return table;
}

/// The map has six arrays of whole numbers, and one of flags for bad chips, with an entry for each possible chip. After
/// it come flags for the chips that are not to be unpacked.
NumberTable PatatrackFolder::cabling() const {
    constexpr std::size_t first_board = 1200, links = 48, chips_in_link = 8, entries = 150 * links * chips_in_link;
    constexpr std::size_t bad_flags = 6 * entries * 4, skip_flags = bad_flags + entries + 128 + 4, unconnected = 9999;
    const MemoryImage listed(folder_ / "fedIds.bin");
    std::set<std::size_t> boards;
    for (std::size_t i = 0; i < listed.whole(0); ++i) boards.insert(listed.whole(4 + 4 * i));

    const MemoryImage file(folder_ / "cablingMap.bin");
    const std::array names{"board", "link", "chip_in_link", "module", "chip_in_module"};
    std::array<std::vector<double>, names.size()> columns;
    for (std::size_t chip = 0; chip + 1 < entries; ++chip) {
        const std::size_t entry = chip + 1;
        const auto array = [&](std::size_t number) { return file.whole(4 * (number * entries + entry)); };
        const std::array row{first_board + chip / (links * chips_in_link), chip / chips_in_link % links + 1,
                             chip % chips_in_link + 1, array(5), array(4)};
        const bool is_skipped = file.at<char>(bad_flags + entry) != 0 || file.at<char>(skip_flags + entry) != 0;
        if (is_skipped || array(5) == unconnected || !boards.contains(row[0])) continue;
        for (std::size_t i = 0; i < row.size(); ++i) columns[i].push_back(static_cast<double>(row[i]));
    }
    NumberTable table(folder_ / "cablingMap.bin");
    for (std::size_t i = 0; i < names.size(); ++i) table.add(names[i], std::move(columns[i]));
    return table;
}

/// The file has a pointer, the range of bytes and number of columns of 2000 modules, the scales, and the pairs of
/// codes.
void PatatrackFolder::fill(tracker::Calibration& calibration, std::size_t modules) const {
    constexpr std::size_t first_range = 8, range_bytes = 12, ranges = 2000;
    constexpr std::size_t scales = first_range + ranges * range_bytes, first_code = scales + 44;
    const MemoryImage file(folder_ / "gain.bin");
    calibration.pedestal = {.offset = file.set_value(scales), .step = file.set_value(scales + 16)};
    calibration.gain = {.offset = file.set_value(scales + 8), .step = file.set_value(scales + 20)};
    calibration.first_bad_pedestal_code =
        std::min({file.whole(scales + 32), file.whole(scales + 36), std::size_t{256}});
    const std::size_t codes = calibration.columns * calibration.blocks;
    for (std::size_t module = 0; module < modules; ++module) {
        const std::size_t range = first_range + module * range_bytes;
        if (module >= ranges || file.whole(range + 4) - file.whole(range) != 2 * codes ||
            file.whole(range + 8) != calibration.columns || file.whole(scales + 24) != calibration.rows_per_block)
            file.refuse(fmt::format("has other rows or columns than the card for module {}", module));
        const std::size_t first = first_code + file.whole(range);
        for (std::size_t i = 0; i < codes; ++i) {
            calibration.gain_codes[module * codes + i] = file.at<std::uint8_t>(first + 2 * i);
            calibration.pedestal_codes[module * codes + i] = file.at<std::uint8_t>(first + 2 * i + 1);
        }
    }
}

tracker::Vector3 PatatrackFolder::beam_spot() const {
    const MemoryImage file(folder_ / "beamspot.bin");
    return {file.set_value(0), file.set_value(4), file.set_value(8)};
}

}  // namespace hemera
