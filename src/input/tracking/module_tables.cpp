#include "input/tracking/module_tables.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "input/tracking/card_keys.hpp"

namespace hemera {

namespace {

using tracker::Module;
using tracker::PixelAxis;
using tracker::Sensor;
using tracker::Tracker;
using tracker::Vector3;

/// The columns that the card may give for all modules, if the table lacks them.
constexpr std::string_view optional_columns =
    "rows columns pitch_u pitch_v thickness shift_u shift_v drift_u drift_v err_u err_u_single err_u_single_big "
    "err_u_edge err_v err_v_single err_v_single_big err_v_edge";
/// The centre and the axes u, v and w, as modules.csv and detectors.csv name them.
constexpr std::string_view own_frame = "x y z ux uy uz vx vy vz wx wy wz";
constexpr std::string_view acts_frame = "cx cy cz rot_xu rot_yu rot_zu rot_xv rot_yv rot_zv rot_xw rot_yw rot_zw";
constexpr std::string_view other_columns =
    "module layer chip_order volume_id layer_id module_id module_t module_maxhu module_hv bounds_type bound_param0 "
    "bound_param1 bound_param2 bound_param3";

double dot_product(const Vector3& a, const Vector3& b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/// Makes the modules of a table's rows. A value comes from the table, or else from the card, or else from the others.
class ModuleMaker {
  public:
    ModuleMaker(const NumberTable& table, const Entry& section, Tracker& tracker)
        : table_(table), section_(section), sensors_(tracker.sensors) {
        for (const std::string_view name : split(table.has("cx") ? acts_frame : own_frame))
            frame_.push_back(table.column(name));
    }

    Module make(std::size_t row, std::size_t layer) {
        row_ = row;
        const std::array half = half_lengths();
        const Sensor sensor{.u = axis("u", "rows", half[0]), .v = axis("v", "columns", half[1])};
        const auto place = static_cast<std::size_t>(std::ranges::find(sensors_, sensor) - sensors_.begin());
        if (place == sensors_.size()) sensors_.push_back(sensor);
        const Module module{.layer = layer,
                            .sensor = place,
                            .centre = vector(0),
                            .u = vector(3),
                            .v = vector(6),
                            .w = vector(9),
                            .thickness = thickness(),
                            .along_u = response("u", sensor.u),
                            .along_v = response("v", sensor.v)};
        check_axes({module.u, module.v, module.w});
        return module;
    }

  private:
    Vector3 vector(std::size_t first) const {
        return {frame_[first][row_], frame_[first + 1][row_], frame_[first + 2][row_]};
    }

    double cell(std::string_view name) const { return table_.column(name)[row_]; }

    double number(const std::string& name) const {
        if (table_.has(name)) return cell(name);
        const Entry* given = section_.find(name);
        return given != nullptr ? given->number() : 0;
    }

    /// ACTS writes -1 for a pitch that it does not know, so such a cell counts as absent.
    std::optional<double> positive(const std::string& name) const {
        if (table_.has(name) && cell(name) != -1) return table_.column(name).positive(row_);
        const Entry* given = section_.find(name);
        return given != nullptr ? std::optional(card_keys::positive_number(*given)) : std::nullopt;
    }

    double thickness() const {
        return positive("thickness").value_or(table_.has("module_t") ? std::max(cell("module_t"), 0.0) : 0);
    }

    /// The half lengths of the rectangle around the module, which are 0 if the table does not give them.
    std::array<double, 2> half_lengths() const {
        if (table_.has("module_hv")) return {cell("module_maxhu"), cell("module_hv")};
        if (!table_.has("bounds_type")) return {0, 0};
        constexpr double acts_rectangle = 6, acts_trapezoid = 7;
        const auto bound = [&](int index) { return std::abs(cell(fmt::format("bound_param{}", index))); };
        if (cell("bounds_type") == acts_rectangle) return {std::max(bound(0), bound(2)), std::max(bound(1), bound(3))};
        if (cell("bounds_type") == acts_trapezoid) return {std::max(bound(0), bound(1)), bound(2)};
        table_.column("bounds_type").fail(row_, "6 (a rectangle) or 7 (a trapezoid). Choose others by modules.volumes");
    }

    /// A module whose size alone is known is one pixel.
    PixelAxis axis(const std::string& letter, const std::string& count_name, double half_length) const {
        const std::optional<double> pitch = positive("pitch_" + letter);
        const std::optional<double> count = positive(count_name);
        if ((!pitch || !count) && half_length <= 0) {
            throw InputError(
                "{}: the module's size along {} is unknown. Give {} and pitch_{}, as columns or in [modules].",
                table_.place(row_), letter, count_name, letter);
        }
        const double pixels = count.value_or(pitch ? std::max(1.0, std::round(2 * half_length / *pitch)) : 1);
        if (pixels != std::floor(pixels) || pixels > Sensor::most_pixels_along_axis) {
            throw InputError("{}: the module has {} {}. Give a whole number up to {}.", table_.place(row_), pixels,
                             count_name, Sensor::most_pixels_along_axis);
        }
        PixelAxis axis{.pixels = static_cast<std::size_t>(pixels), .pitch = pitch.value_or(2 * half_length / pixels)};
        if (const Entry* wide = section_.find("wide_" + count_name)) {
            std::set<std::size_t> sorted;
            for (const Entry& pixel : wide->elements()) sorted.insert(pixel.whole(0, pixels - 1));
            axis.wide.assign(sorted.begin(), sorted.end());
        }
        return axis;
    }

    /// The default error is that of a flat distribution over one pixel.
    tracker::AxisResponse response(const std::string& letter, const PixelAxis& axis) const {
        const std::string name = "err_" + letter;
        const double flat = axis.pitch / std::sqrt(12.0);
        const double error = positive(name).value_or(flat);
        const double single = positive(name + "_single").value_or(std::max(error, axis.pixels > 1 ? flat : 0));
        return {.shift = number("shift_" + letter),
                .drift = number("drift_" + letter),
                .error = error,
                .error_single = single,
                .error_single_wide = positive(name + "_single_big").value_or(2 * single),
                .error_edge = positive(name + "_edge").value_or(single)};
    }

    void check_axes(const std::array<Vector3, 3>& axes) const {
        for (std::size_t i = 0; i < 3; ++i) {
            for (std::size_t k = 0; k <= i; ++k) {
                const double product = dot_product(axes[i], axes[k]);
                if (std::abs(product - (i == k ? 1 : 0)) < 1e-3) continue;
                throw InputError("{}: the product of the axes {} and {} is {:.4g}. Give unit vectors at right angles.",
                                 table_.place(row_), "uvw"[k], "uvw"[i], product);
            }
        }
    }

    const NumberTable& table_;
    const Entry& section_;
    std::vector<Sensor>& sensors_;
    std::vector<NumberColumn> frame_;
    std::size_t row_ = 0;
};

void check_module_count(const NumberTable& table, std::size_t count) {
    if (count > 0 && count <= Tracker::most_modules) return;
    throw InputError("{}: there are {} modules, but must be from 1 to {}. Check the table, and modules.volumes.",
                     table.path().string(), count, Tracker::most_modules);
}

/// In modules.csv, the column `module` numbers the rows in any order.
std::vector<bool> read_numbered_modules(const NumberTable& table, ModuleMaker& maker, Tracker& tracker) {
    check_module_count(table, table.size());
    tracker.modules.resize(table.size());
    std::vector<bool> is_turned(table.size());
    std::vector<bool> is_taken(table.size());
    for (std::size_t row = 0; row < table.size(); ++row) {
        const NumberColumn numbers = table.column("module", static_cast<double>(row));
        const std::size_t module = numbers.index(row, table.size());
        if (is_taken[module]) numbers.fail(row, "a number that no other row has");
        is_taken[module] = true;
        tracker.modules[module] = maker.make(row, table.column("layer").index(row, Tracker::most_layers));
        is_turned[module] = table.column("chip_order", 1).index(row, 2) == 0;
    }
    return is_turned;
}

/// In detectors.csv, modules and layers are numbered in the order of their identifiers. A row whose module_id is 0 is
/// one of ACTS's passive surfaces.
void read_named_modules(const NumberTable& table, const Entry* volumes, ModuleMaker& maker, TrackerCard& card) {
    constexpr std::size_t most = std::size_t{1} << 32;
    const std::array columns{table.column("volume_id"), table.column("layer_id"), table.column("module_id")};
    std::set<std::uint64_t> chosen;
    for (const Entry& volume : volumes != nullptr ? volumes->elements() : std::vector<Entry>{})
        chosen.insert(volume.whole(0, most));
    std::map<std::array<std::uint64_t, 3>, std::size_t> rows;
    for (std::size_t row = 0; row < table.size(); ++row) {
        const std::array<std::uint64_t, 3> name{columns[0].index(row, most), columns[1].index(row, most),
                                                columns[2].index(row, most)};
        if ((name[2] == 0 && table.has("geometry_id")) || (volumes != nullptr && !chosen.contains(name[0]))) continue;
        if (!rows.emplace(name, row).second) columns[2].fail(row, "a number that no other module of its layer has");
    }
    check_module_count(table, rows.size());
    std::map<std::array<std::uint64_t, 2>, std::size_t> layers;
    for (const auto& [name, row] : rows) {
        const std::size_t layer = layers.insert({{name[0], name[1]}, layers.size()}).first->second;
        if (layer == Tracker::most_layers) {
            throw InputError("{}: there are more than {} layers. Choose some by modules.volumes.", table.place(row),
                             Tracker::most_layers);
        }
        card.names.by_numbers[name] = card.tracker.modules.size();
        if (table.has("geometry_id"))
            card.names.by_geometry_id[table.identifiers("geometry_id")[row]] = card.tracker.modules.size();
        card.tracker.modules.push_back(maker.make(row, layer));
    }
}

}  // namespace

std::vector<bool> read_modules(const Conditions& conditions, TrackerCard& card) {
    const Entry& section = card_keys::section(card.entries, "modules");
    section.allow_only(column_names(fmt::format("file volumes wide_rows wide_columns {}", optional_columns)));
    const NumberTable table =
        conditions.patatrack() && section.find("file") == nullptr
            ? conditions.patatrack()->modules()
            : NumberTable(
                  {conditions.require(section, {"modules.csv", "detectors.csv"})},
                  column_names(fmt::format("{} {} {} {}", own_frame, acts_frame, optional_columns, other_columns)),
                  {"geometry_id"});
    ModuleMaker maker(table, section, card.tracker);
    const Entry* volumes = section.find("volumes");
    if (!table.has("volume_id")) {
        if (volumes != nullptr)
            volumes->fail(fmt::format("left out, since {} has no volume_id", table.path().string()));
        return read_numbered_modules(table, maker, card.tracker);
    }
    read_named_modules(table, volumes, maker, card);
    return std::vector<bool>(card.tracker.modules.size());
}

}  // namespace hemera
