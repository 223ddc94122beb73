#include "numerics/flow/flow_shape.hpp"

#include <algorithm>

namespace hemera {

void FlowShape::fill(std::span<double> table, std::span<const double> parameters) const {
    HEMERA_EXPECT(table.size() >= entries && parameters.size() == initial.size());
    const auto copy = [&](const auto& block, std::size_t count) {
        std::ranges::copy(parameters.subspan(block.first_parameter, count), &table[block.first_entry]);
    };
    for (const Linear& linear : linears) copy(linear, 1 + linear.features.size());
    for (const Choice& choice : choices) copy(choice, choice.groups);
    for (const Histogram& histogram : histograms) {
        const std::size_t bins = histogram.bins;
        copy(histogram, bins);
        const std::span<double> own = table.subspan(histogram.first_entry);
        double cumulative = 0;
        for (std::size_t edge = 0; edge + 1 < bins; ++edge) {
            own[bins + edge] = cumulative += own[edge] / static_cast<double>(bins);
            own[2 * bins - 1 + edge] = 1 / own[edge + 1] - 1 / own[edge];
        }
    }
}

}  // namespace hemera
