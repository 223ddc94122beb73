// Describes the parameters of a flow, which is a probability density that is built one variable at a time:
//
//     q(x1, ..., xn) = q(x1) q(x2 | x1) ... q(xn | x1, ..., xn-1).
//
// Each factor is a simple distribution whose position, width or mixture depends linearly on features of the earlier
// variables. That is an autoregressive flow (Papamakarios, Pavlakou and Murray, arXiv:1705.07057) without hidden
// layers, so a few thousand points fit it in milliseconds.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "jit/ir/column.hpp"

namespace hemera {

/// The parameters of a flow come in blocks of three kinds. Each block also names the columns from which it is fitted,
/// which a replaying FlowTracer writes. There, `share` is the probability that the point was drawn through this block.
struct FlowShape {
    /// A linear function of some features. Its parameters are the intercept, and then a slope for each feature.
    struct Linear {
        std::size_t first_parameter;
        std::size_t first_entry;
        std::vector<Column> features{};
        /// What the function's value should have been at the point, minus what it was.
        Column residual{0};
        Column share{0};
    };
    /// A density on the unit interval that is constant in each of some equal bins. Its parameters are those values.
    struct Histogram {
        std::size_t first_parameter;
        /// The table holds the values, then the cumulative probability at each inner edge, and then the change of the
        /// inverse value at each inner edge.
        std::size_t first_entry;
        std::size_t bins;
        Column unit{0};
        Column share{0};
    };
    /// A choice among some options. Its parameters are the strengths of groups of options.
    struct Choice {
        std::size_t first_parameter;
        std::size_t first_entry;
        std::size_t groups;
        /// For each group, the probability that the point came from it, with and without knowing the point.
        std::vector<Column> posterior{};
        std::vector<Column> prior{};
    };

    /// Writes the entries from which kernels read these parameters. The table must have `entries` numbers or more.
    void fill(std::span<double> table, std::span<const double> parameters) const;

    std::vector<Linear> linears;
    std::vector<Histogram> histograms;
    std::vector<Choice> choices;
    /// The values of the parameters before any fit.
    std::vector<double> initial;
    /// The end of the flow's entries in the table.
    std::size_t entries = 0;
    /// The number of columns that hold a point's variables.
    std::size_t variables = 0;
};

}  // namespace hemera
