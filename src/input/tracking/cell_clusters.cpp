#include "input/tracking/cell_clusters.hpp"

#include <algorithm>

namespace hemera {

void CellExtent::add(std::size_t pixel, double charge) {
    charge = std::round(std::clamp(charge, 0.0, 0x1p24) * 0x1p16);
    if (pixel < first_) first_charge_ = 0;
    if (pixel > last_) last_charge_ = 0;
    first_ = std::min(first_, pixel);
    last_ = std::max(last_, pixel);
    if (pixel == first_) first_charge_ += charge;
    if (pixel == last_) last_charge_ += charge;
}

double CellExtent::error(const tracker::PixelAxis& axis, const tracker::AxisResponse& response) const {
    if (is_empty()) return response.error;
    if (is_at_edge(axis)) return response.error_edge;
    if (first_ < last_) return response.error;
    return std::ranges::binary_search(axis.wide, first_) ? response.error_single_wide : response.error_single;
}

double CellExtent::size(const tracker::PixelAxis& axis) const {
    constexpr double greatest_size = 1023;
    if (is_empty()) return 0;
    const auto wide = std::ranges::upper_bound(axis.wide, last_) - std::ranges::lower_bound(axis.wide, first_);
    const double imbalance = std::abs(last_charge_ - first_charge_) / std::max(last_charge_ + first_charge_, 1.0);
    const double eighths = 8 * static_cast<double>(last_ - first_ + 1 + wide) - std::floor(8 * imbalance);
    return std::min(eighths, greatest_size) * (is_at_edge(axis) ? -1 : 1);
}

NumberTable read_cells(const std::filesystem::path& path, std::size_t most_bytes) {
    return {{path}, {"ch0", "ch1", "channel0", "channel1", "value"}, {"hit_id", "measurement_id"}, most_bytes};
}

std::vector<std::array<CellExtent, 2>> extents_of(const NumberTable& cells, std::span<const std::uint64_t> hit_ids) {
    constexpr std::size_t most_channels = std::size_t{1} << 31;
    const bool is_acts = cells.has("channel0");
    const std::array channels{cells.column(is_acts ? "channel0" : "ch0"), cells.column(is_acts ? "channel1" : "ch1")};
    const NumberColumn charge = cells.column("value", 1);
    const std::vector<std::uint64_t>& owners =
        cells.identifiers(cells.has("measurement_id") ? "measurement_id" : "hit_id");
    std::vector<std::array<CellExtent, 2>> extents(hit_ids.size());
    std::size_t hit = 0;
    for (std::size_t row = 0; row < cells.size(); ++row) {
        if (row == 0 || owners[row] != owners[row - 1])
            hit = std::ranges::lower_bound(hit_ids, owners[row]) - hit_ids.begin();
        if (hit == hit_ids.size() || hit_ids[hit] != owners[row]) continue;
        for (const std::size_t axis : {0, 1})
            extents[hit][axis].add(channels[axis].index(row, most_channels), charge[row]);
    }
    return extents;
}

}  // namespace hemera
