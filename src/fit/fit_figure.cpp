#include "fit/fit_figure.hpp"

#include <algorithm>
#include <numeric>

#include "fit/density_points.hpp"
#include "support/item_random.hpp"

namespace hemera {

namespace {

constexpr std::size_t max_panels = 24;
constexpr std::size_t fewest_points_of_curve = 600;

/// The density and its parts along one observable, in any one unit. The others take stratified values, and the
/// columns that it does not describe those of the examples.
std::vector<Figure::Curve> projections(const SampleModel& model, DensityPoints& points,
                                       const std::vector<Numbers>& examples, std::size_t along, std::size_t count) {
    ItemRandom random(0, ItemRandom::Purpose::toys, 0);
    for (std::size_t column = 0; column < model.columns.size(); ++column) {
        const std::span values(points.column(column), DensityPoints::size);
        const auto [low, high] = model.columns[column].range.value_or(std::array{0.0, 0.0});
        const bool is_described = model.density->observables.contains(column);
        for (std::size_t i = 0; i < values.size(); ++i) {
            values[i] = is_described ? std::lerp(low, high, (static_cast<double>(i) + 0.5) / DensityPoints::size)
                                     : examples[i * examples.size() / values.size()][column];
            if (is_described) std::swap(values[i], values[random.below(i + 1)]);
        }
    }
    std::vector<Figure::Curve> curves{{"model"}};
    for (const std::string& name : points.part_names) curves.push_back({name});
    const auto [low, high] = *model.columns[along].range;
    for (std::size_t i = 0; i <= count; ++i) {
        const double x = std::lerp(low, high, static_cast<double>(i) / static_cast<double>(count));
        std::fill_n(points.column(along), DensityPoints::size, x);
        points.evaluate();
        for (std::size_t part = 0; Figure::Curve& curve : curves) {
            const double* values = points.result(part++);
            const double sum = std::accumulate(values, values + DensityPoints::size, 0.0);
            curve.x.push_back(x);
            curve.y.push_back(std::isfinite(sum) ? sum : 0);
        }
    }
    return curves;
}

/// Counts get the signed root of the Poisson deviance, which is near a unit Gaussian even for a few.
double pull_of(double seen, double variance, double expected, bool is_weighted) {
    if (is_weighted) return variance > 0 ? (seen - expected) / std::sqrt(variance) : 0;
    if (expected <= 0) return 0;
    const double deviance = 2 * (expected - seen + (seen > 0 ? seen * std::log(seen / expected) : 0));
    return std::copysign(std::sqrt(std::max(deviance, 0.0)), seen - expected);
}

Figure::Panel panel_of(const SampleModel& model, const Column& column, std::vector<Figure::Curve> curves,
                       const Likelihood::Bins& bins, double events) {
    const auto [low, high] = *column.range;
    Numbers expected(column.bins);
    for (std::size_t i = 0; i + 1 < curves[0].y.size(); ++i)
        expected[i * column.bins / (curves[0].y.size() - 1)] += (curves[0].y[i] + curves[0].y[i + 1]) / 2;
    const double scale = events / std::accumulate(expected.begin(), expected.end(), 0.0);
    for (Figure::Curve& curve : curves) {
        for (double& y : curve.y)
            y *= scale * static_cast<double>(curve.y.size() - 1) / static_cast<double>(column.bins);
    }
    const double width = (high - low) / static_cast<double>(column.bins);
    Figure::Panel panel{
        model.card.name, column.name, fmt::format("events / {:.3g}", width), std::move(curves), {"data", {}, bins[0]}};
    for (std::size_t bin = 0; bin < column.bins; ++bin) {
        panel.data.x.push_back(low + (static_cast<double>(bin) + 0.5) * width);
        panel.errors.push_back(std::sqrt(bins[1][bin]));
        panel.pulls.push_back(
            pull_of(bins[0][bin], bins[1][bin], scale * expected[bin], model.card.weight.has_value()));
    }
    return panel;
}

}  // namespace

Figure figure_of(const std::deque<SampleModel>& models, const std::vector<SampleData>& data, Likelihood& likelihood,
                 const FitResult& result, Device& host) {
    Figure figure;
    for (const auto& [parameter, values, rises] : result.profiles)
        figure.panels.push_back(
            {"", likelihood.parameters()[parameter].name, "rise of -ln L", {{"profile", values, rises}}});
    for (std::size_t sample = 0; sample < models.size(); ++sample) {
        const SampleModel& model = models[sample];
        const std::vector<Numbers> examples = data[sample].examples(DensityPoints::size);
        if (!model.weight_columns.empty() ||
            (examples.empty() && model.columns.size() > model.density->observables.size()))
            continue;
        DensityPoints points(model, result.values(), host);
        for (const std::size_t index : model.density->observables) {
            const Column& column = model.columns[index];
            const Likelihood::Bins bins = likelihood.histogram(sample, index);
            const double events = model.is_extended ? model.shared_values(result.values())[model.expected_slot()]
                                                    : std::accumulate(bins[0].begin(), bins[0].end(), 0.0);
            const std::size_t count = column.bins * (4 + fewest_points_of_curve / column.bins);
            figure.panels.insert(
                figure.panels.end() - std::ssize(result.profiles),
                panel_of(model, column, projections(model, points, examples, index, count), bins, events));
        }
    }
    figure.panels.resize(std::min(figure.panels.size(), max_panels));
    return figure;
}

}  // namespace hemera
