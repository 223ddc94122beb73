#include "input/tracking/event_tables.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "input/tracking/cell_clusters.hpp"
#include "physics/tracker_design/helix.hpp"

namespace hemera {

namespace {

using tracker::InputLevel;

std::vector<std::string> event_numbers() {
    return column_names(
        "module row column adc charge x y z u v var_u var_v size_v volume_id layer_id module_id local0 "
        "local1 var_local0 var_local1");
}

std::vector<std::string> event_identifiers() {
    return column_names("event event_id hit_id measurement_id geometry_id");
}

/// A hit as tracker::InputLevel::hits has it. A variance is 0 until it is known.
struct ListedHit {
    std::uint64_t id;
    std::size_t module;
    tracker::Vector3 position;
    double var_u;
    double var_v;
    double size_v;

    auto order() const { return std::tie(id, module, position, var_u, var_v, size_v); }
};

/// Takes the hits from the rows of a table.
class HitRows {
  public:
    HitRows(const NumberTable& table, const TrackerCard& card) : card_(card), is_acts_(table.has("local0")) {
        if (table.has("module")) {
            module_.push_back(table.column("module"));
        } else if (table.has("geometry_id")) {
            geometry_ids_ = &table.identifiers("geometry_id");
        } else {
            module_ = {table.column("volume_id"), table.column("layer_id"), table.column("module_id")};
        }
        for (const std::string_view name : split(is_acts_                           ? "local0 local1"
                                                 : table.has("u") && table.has("v") ? "u v"
                                                                                    : "x y z"))
            position_.push_back(table.column(name));
        for (const std::string_view name : split(is_acts_ ? "var_local0 var_local1 size_v" : "var_u var_v size_v"))
            shape_.push_back(table.column(name, 0));
        for (const char* name : {"measurement_id", "hit_id"}) {
            if (table.has(name)) ids_ = &table.identifiers(name);
        }
    }

    bool has_ids() const { return ids_ != nullptr; }

    /// Gives nothing if the card lacks the hit's module.
    std::optional<ListedHit> hit(std::size_t row) const {
        const std::optional<std::size_t> module = module_of(row);
        if (!module) return std::nullopt;
        return ListedHit{.id = has_ids() ? (*ids_)[row] : 0,
                         .module = *module,
                         .position = position_of(row, card_.tracker.modules[*module]),
                         .var_u = variance(shape_[0], row),
                         .var_v = variance(shape_[1], row),
                         .size_v = cluster_size(shape_[2], row)};
    }

  private:
    std::optional<std::size_t> module_of(std::size_t row) const {
        constexpr std::size_t most = std::size_t{1} << 32;
        const auto look_up = [](const auto& map, const auto& key) {
            const auto found = map.find(key);
            return found == map.end() ? std::nullopt : std::optional(found->second);
        };
        if (geometry_ids_ != nullptr) return look_up(card_.names.by_geometry_id, (*geometry_ids_)[row]);
        const std::uint64_t first = module_[0].index(row, most);
        if (module_.size() == 1) return first < card_.tracker.modules.size() ? std::optional(first) : std::nullopt;
        return look_up(card_.names.by_numbers,
                       std::array<std::uint64_t, 3>{first, module_[1].index(row, most), module_[2].index(row, most)});
    }

    /// A hit that is far from its module shows a wrong unit or a wrong detector.
    tracker::Vector3 position_of(std::size_t row, const tracker::Module& module) const {
        using tracker::moved;
        const tracker::Vector3 position =
            position_.size() == 2
                ? moved(moved(module.centre, position_[0][row], module.u), position_[1][row], module.v)
                : tracker::Vector3{position_[0][row], position_[1][row], position_[2][row]};
        const tracker::Vector3 offset = tracker::displacement(module.centre, position);
        const tracker::Sensor& sensor = card_.tracker.sensors[module.sensor];
        const double reach = sensor.u.length() + sensor.v.length();
        if (!(tracker::scalar_product(offset, offset) <= reach * reach))
            position_[0].fail(row, fmt::format("that of a point on the hit's module, in {}", card_.unit_name));
        return position;
    }

    static double variance(const NumberColumn& column, std::size_t row) {
        if (column[row] != 0 && (column[row] < 1e-30 || column[row] > 1e15))
            column.fail(row, "from 1e-30 to 1e15, or 0 for the module's own");
        return column[row];
    }

    static double cluster_size(const NumberColumn& column, std::size_t row) {
        if (std::abs(column[row]) > 1e6) column.fail(row, "from -1e6 to 1e6, in eighths of a pixel");
        return column[row];
    }

    const TrackerCard& card_;
    bool is_acts_;
    std::vector<NumberColumn> module_;
    std::vector<NumberColumn> position_;
    /// The two variances and the size.
    std::vector<NumberColumn> shape_;
    const std::vector<std::uint64_t>* geometry_ids_ = nullptr;
    const std::vector<std::uint64_t>* ids_ = nullptr;
};

/// What the table does not give comes from the hit's cells and its module.
void complete(ListedHit& hit, const std::array<CellExtent, 2>& extent, const tracker::Tracker& tracker) {
    const tracker::Module& module = tracker.modules[hit.module];
    const tracker::Sensor& sensor = tracker.sensors[module.sensor];
    const auto square = [](double error) { return error * error; };
    if (hit.var_u == 0) hit.var_u = square(extent[0].error(sensor.u, module.along_u));
    if (hit.var_v == 0) hit.var_v = square(extent[1].error(sensor.v, module.along_v));
    if (hit.size_v == 0) hit.size_v = extent[1].size(sensor.v);
}

std::vector<std::uint64_t> distinct_ids(const std::vector<ListedHit>& hits, const NumberTable& table) {
    std::vector<std::uint64_t> ids(hits.size());
    std::ranges::transform(hits, ids.begin(), &ListedHit::id);
    if (const auto twice = std::ranges::adjacent_find(ids); twice != ids.end()) {
        throw InputError("{}: two hits have the identifier {}. Give each its own, or add a column 'event'.",
                         table.path().string(), *twice);
    }
    return ids;
}

TrackingInput input_of_hits(const NumberTable& table, const NumberTable* cells, const TrackerCard& card) {
    const HitRows rows(table, card);
    std::vector<ListedHit> hits;
    for (std::size_t row = 0; row < table.size(); ++row) {
        if (const std::optional<ListedHit> hit = rows.hit(row)) hits.push_back(*hit);
    }
    if (!std::ranges::is_sorted(hits, {}, &ListedHit::order)) std::ranges::sort(hits, {}, &ListedHit::order);
    TrackingInput input{.outside_hits = table.size() - hits.size()};
    if (rows.has_ids()) input.hit_ids = distinct_ids(hits, table);
    const auto extents = cells != nullptr && rows.has_ids() ? extents_of(*cells, input.hit_ids)
                                                            : std::vector<std::array<CellExtent, 2>>(hits.size());
    input.arrays.assign(7, std::vector<double>(hits.size()));
    for (std::size_t i = 0; i < hits.size(); ++i) {
        complete(hits[i], extents[i], card.tracker);
        const auto& [id, module, at, var_u, var_v, size_v] = hits[i];
        const std::array values{static_cast<double>(module), at[0], at[1], at[2], var_u, var_v, size_v};
        for (std::size_t k = 0; k < values.size(); ++k) input.arrays[k][i] = values[k];
    }
    return input;
}

TrackingInput input_of_pixels(const NumberTable& table, InputLevel level) {
    TrackingInput input;
    for (const char* name : {"module", "row", "column", level == InputLevel::charges ? "charge" : "adc"}) {
        const NumberColumn column = table.column(name);
        std::vector<double>& values = input.arrays.emplace_back(table.size());
        const bool is_index = input.arrays.size() <= 3;
        for (std::size_t row = 0; row < table.size(); ++row) {
            values[row] = column[row];
            if (is_index && values[row] != std::floor(values[row])) column.fail(row, "a whole number");
        }
    }
    return input;
}

}  // namespace

NumberReader open_event_rows(const TableSource& source, std::size_t most_bytes) {
    return {source, event_numbers(), event_identifiers(), most_bytes};
}

NumberTable read_event_rows(const TableSource& source, std::size_t most_bytes) {
    return {source, event_numbers(), event_identifiers(), most_bytes};
}

InputLevel level_of(const NumberTable& table, const TrackerCard& card) {
    const std::string file = table.path().string();
    if (table.has("row") || table.has("column")) {
        const InputLevel level = table.has("charge") ? InputLevel::charges : InputLevel::adc_counts;
        for (const char* name : {"module", "row", "column", level == InputLevel::charges ? "charge" : "adc"})
            table.column(name);
        if (level == InputLevel::adc_counts && !card.tracker.calibration)
            throw InputError("{}: ADC counts need a [calibration] in the card. Add one, or give each pixel's charge.",
                             file);
        return level;
    }
    if (!table.has("x") && !table.has("u") && !table.has("local0")) {
        throw InputError(
            "{}: this table holds neither pixels (module, row, column, and adc or charge) nor hits (module, "
            "x, y and z), but has the columns '{}'. Rename them. Of TrackML's files give the hits, and of ACTS's the "
            "measurements.",
            file, excerpt(fmt::to_string(fmt::join(table.unused_columns(), ", "))));
    }
    if (!table.has("module") && (table.has("geometry_id") ? card.names.by_geometry_id.empty()
                                                          : !table.has("volume_id") || card.names.by_numbers.empty())) {
        throw InputError(
            "{}: the hits have no column 'module', nor identifiers that the card's modules have. Add it, or "
            "use the detectors.csv that goes with these events.",
            file);
    }
    static_cast<void>(HitRows(table, card));
    return InputLevel::hits;
}

TrackingInput input_of(const NumberTable& table, const NumberTable* cells, const TrackerCard& card) {
    const InputLevel level = level_of(table, card);
    return level == InputLevel::hits ? input_of_hits(table, cells, card) : input_of_pixels(table, level);
}

TrackingInput read_event_file(const std::filesystem::path& path, const TrackerCard& card, InputLevel level,
                              std::size_t most_bytes) {
    const NumberTable table = read_event_rows({path}, most_bytes);
    if (level_of(table, card) != level)
        throw InputError("{}: the columns are not those of the files before. Give one kind of events.", path.string());
    const std::optional<std::filesystem::path> cells_path = companion_of(path, "cells");
    if (!cells_path) return input_of(table, nullptr, card);
    const NumberTable cells = read_cells(*cells_path, most_bytes);
    return input_of(table, &cells, card);
}

std::optional<std::filesystem::path> companion_of(const std::filesystem::path& hits, std::string_view kind) {
    const std::string name = hits.filename().string();
    for (const char* own : {"-hits.csv", "-measurements.csv"}) {
        if (const std::size_t end = name.rfind(own); end != std::string::npos)
            return find_table(hits.parent_path(), fmt::format("{}-{}.csv", name.substr(0, end), kind));
    }
    return std::nullopt;
}

}  // namespace hemera
