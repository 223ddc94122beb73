// Finds the columns in which a table of weights holds a hypothesis at each point of its scan or grid.
#pragma once

#include "io/tables/table.hpp"
#include "io/toml/entry.hpp"

namespace hemera {

struct WeightGrid {
    struct Axis {
        std::string parameter;
        /// The scanned values, in rising order.
        std::vector<double> knots{};
    };

    /// Describes the grid in one line, as in "ttbar at MT = 170, 173, 176 and JES = 0.9, 1, 1.1".
    std::string text() const;

    std::string hypothesis;
    /// There are no axes if nothing was scanned.
    std::vector<Axis> axes{};
    /// The name of each point's column. The last axis runs fastest.
    std::vector<std::string> fields{};
};

/// `scan` is the card's entry that names the parameters, or null. It is an InputError unless the table has exactly one
/// column for each combination of their values.
WeightGrid find_weight_grid(const TableReader& table, const std::string& hypothesis, const Entry* scan);

}  // namespace hemera
