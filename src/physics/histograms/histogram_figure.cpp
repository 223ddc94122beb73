#include "physics/histograms/histogram_figure.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

namespace hemera {

namespace {

/// Adds the bins up along the other axis, if there is one, and divides by that power of the widths.
std::vector<double> projected(const HistogramDefinition& definition, std::size_t axis, const std::vector<double>& slots,
                              int power_of_width) {
    const std::vector<double>& edges = definition.axes[axis].edges;
    const std::size_t row = definition.axes.back().cells();
    std::vector<double> densities(edges.size() - 1);
    for (std::size_t cell = 0; cell < definition.cells(); ++cell) {
        if (definition.is_flow(cell)) continue;
        const std::size_t bin = (axis + 1 == definition.axes.size() ? cell % row : cell / row) - 1;
        densities[bin] += slots[cell] / std::pow(edges[bin + 1] - edges[bin], power_of_width);
    }
    return densities;
}

Figure::Panel panel_of(const HistogramSet& set, const Histogram& histogram, std::size_t axis) {
    const HistogramDefinition& definition = histogram.definition;
    const auto& [formula, edges, is_logarithmic] = definition.axes[axis];
    Figure::Panel panel{.title = definition.name + (definition.axes.size() > 1 ? ", projected" : "") +
                                 (definition.select ? ", for " + definition.select->text : ""),
                        .x_label = formula.text,
                        .y_label = set.unit + " / unit of x",
                        .has_legend = false,
                        .has_logarithmic_x = is_logarithmic};
    const std::vector<double> values = projected(definition, axis, histogram.by_weight[0].values, 1);
    Figure::Curve band{.name = "scales", .x = edges, .y = values, .style = Figure::Style::band, .y_upper = values};
    for (std::size_t weight = 0; weight < set.weights.size(); ++weight) {
        if (set.weights[weight].kind != NamedWeight::Kind::scales) continue;
        const std::vector<double> varied = projected(definition, axis, histogram.by_weight[1 + weight].values, 1);
        std::ranges::transform(band.y, varied, band.y.begin(), std::ranges::min);
        std::ranges::transform(band.y_upper, varied, band.y_upper.begin(), std::ranges::max);
    }
    if (band.y != band.y_upper) panel.curves.push_back(std::move(band));
    panel.curves.push_back({.name = definition.name, .x = edges, .y = values, .style = Figure::Style::steps});

    Figure::Curve errors{.name = "", .y = values, .style = Figure::Style::points};
    for (std::size_t bin = 0;
         const double variance : projected(definition, axis, histogram.by_weight[0].variances, 2)) {
        errors.x.push_back(is_logarithmic ? std::sqrt(edges[bin] * edges[bin + 1]) : (edges[bin] + edges[bin + 1]) / 2);
        errors.errors.push_back(std::sqrt(variance));
        ++bin;
    }
    panel.curves.push_back(std::move(errors));

    constexpr double widest_linear_range = 100;
    const auto [least, greatest] = std::ranges::minmax(values);
    const auto is_small = [limit = greatest / widest_linear_range](double value) { return value > 0 && value < limit; };
    if (least >= 0 && std::ranges::any_of(values, is_small)) panel.y_axis = Figure::YAxis::logarithmic;
    return panel;
}

}  // namespace

Figure figure_of(const HistogramSet& set) {
    Figure figure;
    for (const Histogram& histogram : set.histograms) {
        for (std::size_t axis = 0; axis < histogram.definition.axes.size(); ++axis)
            figure.panels.push_back(panel_of(set, histogram, axis));
    }
    return figure;
}

}  // namespace hemera
