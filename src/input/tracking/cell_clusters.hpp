// Finds the sizes and errors of hits from their cells, which are the fired pixels that TrackML and ACTS list for each.
#pragma once

#include <array>
#include <limits>
#include <span>

#include "input/tracking/number_table.hpp"
#include "physics/tracker/tracker.hpp"

namespace hemera {

/// The extent of a hit's cells along one axis, and the charges at its ends.
class CellExtent {
  public:
    void add(std::size_t pixel, double charge);

    /// Gives the error that the module has for a cluster of this shape, or its usual error if there are no cells.
    double error(const tracker::PixelAxis& axis, const tracker::AxisResponse& response) const;
    /// Gives the size as tracker::LayerPair defines it, or 0 if there are no cells.
    double size(const tracker::PixelAxis& axis) const;

  private:
    bool is_empty() const { return first_ > last_; }
    bool is_at_edge(const tracker::PixelAxis& axis) const { return first_ == 0 || last_ + 1 >= axis.pixels; }

    std::size_t first_ = std::numeric_limits<std::size_t>::max();
    std::size_t last_ = 0;
    /// Charges are rounded to whole numbers of a small unit, so that their sums do not depend on the order of the
    /// cells.
    double first_charge_ = 0;
    double last_charge_ = 0;
};

NumberTable read_cells(const std::filesystem::path& path, std::size_t most_bytes);

/// Gives the extents along u and v of the hits with these identifiers, which are in ascending order.
std::vector<std::array<CellExtent, 2>> extents_of(const NumberTable& cells, std::span<const std::uint64_t> hit_ids);

}  // namespace hemera
