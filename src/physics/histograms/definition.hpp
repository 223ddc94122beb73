// The histograms that a card defines: their formulas, bins and selections.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/toml/entry.hpp"

namespace hemera {

struct HistogramAxis {
    UserFormula formula;
    /// They rise. A bin includes its lower edge.
    std::vector<double> edges;
    bool is_logarithmic = false;

    std::size_t bins() const { return edges.size() - 1; }
    /// The bins, with the underflow before them and the overflow after them.
    std::size_t cells() const { return bins() + 2; }
};

/// A histogram's cells are those of all its axes, with the last axis running fastest.
struct HistogramDefinition {
    std::string name;
    /// There are one or two.
    std::vector<HistogramAxis> axes;
    std::optional<UserFormula> select{};
    /// The relative error that each bin is to reach.
    std::optional<double> accuracy{};

    std::size_t cells() const { return axes[0].cells() * (axes.size() > 1 ? axes[1].cells() : 1); }
    /// Whether the cell is an underflow or an overflow of some axis.
    bool is_flow(std::size_t cell) const;
    /// Names a cell that is no flow for a message, as in "[100, 120)".
    std::string range_of(std::size_t cell) const;

    /// A point goes to a slot. That is a cell, or one of the two slots after the cells.
    std::size_t slots() const { return cells() + 2; }
    /// This takes the points that fail the selection, or lack an object.
    std::size_t unselected_slot() const { return cells(); }
    /// This takes the points at which an axis's formula is NaN.
    std::size_t undefined_slot() const { return cells() + 1; }
};

using HistogramDefinitions = std::vector<HistogramDefinition>;

/// Reads the table `histograms` of these entries, if there is one.
HistogramDefinitions histograms_in(const Entry& entries);
/// Writes that table as the text of a card.
std::string histogram_tables_text(const Entry& entries);

}  // namespace hemera
