#include "jobs/fit/fit_figure.hpp"

#include <algorithm>
#include <numeric>

#include "jobs/fit/bin_likelihood.hpp"
#include "jobs/fit/projection.hpp"

namespace hemera {

namespace {

constexpr std::size_t max_panels = 24;
constexpr std::size_t fewest_points_of_curve = 600;

/// For unweighted counts and an exact model, the pull is the signed root of the Poisson deviance.
double pull_of(const BinComparison& bins, std::size_t bin, bool is_weighted) {
    const double excess = bins.seen[bin] - bins.expected[bin];
    if (is_weighted) return bins.squares[bin] > 0 ? excess / std::sqrt(bins.squares[bin]) : 0;
    if (bins.expected[bin] <= 0) return 0;
    const double deviance = poisson_deviance(bins.seen[bin], bins.expected[bin]);
    return std::copysign(std::sqrt(deviance / (1 + bins.template_variances[bin] / bins.expected[bin])), excess);
}

/// Sums a binned sample over all its other axes. The result covers the observable's range, whose `edges` it also sets.
BinComparison along_axis(const FittedSample& sample, const Numbers& parameters, std::size_t axis, Numbers& edges) {
    const Binning& binning = *sample.data.binning;
    const Intervals& selected = sample.model.columns[sample.model.axes[axis]].selected;
    edges = binning.edges[axis];
    std::erase_if(edges, [&](double edge) { return edge < selected.front()[0] || edge > selected.back()[1]; });
    const Numbers zeros(edges.size() - 1);
    BinComparison sums{zeros, zeros, zeros, zeros};
    const BinRows rows = bin_rows(sample.model, sample.data);
    for (auto row = rows.begin(); const auto& expected : BinExpectations(sample.model, binning).at(parameters, rows)) {
        const std::size_t bin = bin_of(edges, row->edges[2 * axis]);
        sums.seen[bin] += row->count;
        sums.squares[bin] += row++->variance;
        sums.expected[bin] += expected.events;
        sums.template_variances[bin] += expected.variance;
    }
    return sums;
}

/// Contents are scaled to the usual width of a bin, so that uneven bins follow the curve. An empty bin that lies wholly
/// outside the selected intervals gets no data point.
void add_data(Figure::Panel& panel, const DataColumn& column, const Numbers& edges, double usual_width,
              const BinComparison& bins, bool is_weighted) {
    for (std::size_t bin = 0; bin + 1 < edges.size(); ++bin) {
        const double centre = std::midpoint(edges[bin], edges[bin + 1]);
        const double width = edges[bin + 1] - edges[bin];
        const auto overlaps = [&](const Interval& part) {
            return part[0] - centre < 0.499999 * width && centre - part[1] < 0.499999 * width;
        };
        if (bins.squares[bin] == 0 && std::ranges::none_of(column.selected, overlaps)) continue;
        const double factor = std::abs(width - usual_width) < 1e-6 * width ? 1 : usual_width / width;
        panel.data.x.push_back(centre);
        panel.data.y.push_back(factor * bins.seen[bin]);
        panel.errors.push_back(factor * std::sqrt(bins.squares[bin]));
        panel.pulls.push_back(pull_of(bins, bin, is_weighted));
    }
}

Figure::Panel observable_panel(const FittedSample& sample, const Numbers& parameters, const Proposal& proposal,
                               std::size_t axis) {
    const SampleModel& model = sample.model;
    const DataColumn& column = model.columns[model.axes[axis]];
    Numbers edges = column.edges;
    BinComparison bins;
    if (sample.data.binning) {
        bins = along_axis(sample, parameters, axis, edges);
    } else {
        auto [weights, squares] = sample.likelihood.histogram(sample.number, model.axes[axis], edges);
        bins = {
            .seen = std::move(weights), .squares = std::move(squares), .template_variances = Numbers(edges.size() - 1)};
    }
    const double events = sample.events(parameters, bins.seen);
    Projection projection = projection_of(model, sample.data, parameters, proposal, model.axes[axis],
                                          {edges, 4 + fewest_points_of_curve / bins.seen.size()});
    for (std::size_t bin = bins.expected.size(); bin < bins.seen.size(); ++bin)
        bins.expected.push_back(events * projection.shares[bin]);
    Numbers widths(edges.size());
    std::adjacent_difference(edges.begin(), edges.end(), widths.begin());
    std::sort(widths.begin() + 1, widths.end());
    const double usual_width = widths[widths.size() / 2];
    for (Figure::Curve& curve : projection.curves) {
        for (double& y : curve.y) y *= events * usual_width;
    }
    Figure::Panel panel{model.card.name,
                        column.name,
                        fmt::format("events / {:.3g}", usual_width),
                        std::move(projection.curves),
                        {"data"}};
    add_data(panel, column, edges, usual_width, bins, sample.likelihood.is_weighted(sample.number));
    return panel;
}

void add_contours(Figure& figure, const std::vector<FitParameter>& parameters, const FitResult& result) {
    std::optional<std::array<std::size_t, 2>> last;
    for (const auto& [pair, level, rise, points, is_closed] : result.contours) {
        if (std::exchange(last, pair) != pair)
            figure.panels.push_back({.title = "",
                                     .x_label = parameters[pair[0]].name,
                                     .y_label = parameters[pair[1]].name,
                                     .y_axis = Figure::YAxis::fitted});
        Figure::Curve& curve =
            figure.panels.back().curves.emplace_back(Figure::Curve{fmt::format("{:g}%", 100 * level)});
        for (std::size_t i = 0; i < points.size() + (is_closed ? 1 : 0); ++i) {
            curve.x.push_back(points[i % points.size()][0]);
            curve.y.push_back(points[i % points.size()][1]);
        }
    }
}

}  // namespace

Figure figure_of(const std::vector<FittedSample>& samples, const Numbers& fitted, const FitResult& reported) {
    Figure figure;
    for (const FittedSample& sample : samples) {
        if (!has_projections(sample.model, sample.data) || figure.panels.size() >= max_panels) continue;
        const Proposal proposal(sample.model, fitted);
        for (std::size_t axis = 0; axis < sample.model.axes.size(); ++axis)
            figure.panels.push_back(observable_panel(sample, fitted, proposal, axis));
    }
    const std::vector<FitParameter>& parameters = samples[0].likelihood.parameters();
    for (const auto& [parameter, values, rises] : reported.profiles)
        figure.panels.push_back({"", parameters[parameter].name, "rise of -ln L", {{"profile", values, rises}}});
    add_contours(figure, parameters, reported);
    figure.panels.resize(std::min(figure.panels.size(), max_panels));
    return figure;
}

}  // namespace hemera
