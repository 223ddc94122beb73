#include "apps/report/overlay.hpp"

#include <algorithm>
#include <cmath>

#include "apps/report/chart.hpp"

namespace hemera::report {

namespace {

/// A bin whose divisor is zero has no value.
Overlay::Sample divided(Overlay::Sample sample, const Series& divisors) {
    for (Series* series : {&sample.values, &sample.errors, &sample.low, &sample.high}) {
        for (std::size_t bin = 0; bin < series->size(); ++bin)
            (*series)[bin] = divisors.at(bin) != 0 ? (*series)[bin] / divisors[bin] : NAN;
    }
    for (double& error : sample.errors) error = std::abs(error);
    return sample;
}

/// The traces of one sample: its band if it has one, its histogram, and its error bars. The bars of different samples
/// stand side by side in their bin.
Json sample_traces(const Overlay& overlay, const Overlay::Sample& sample, std::size_t index) {
    // Curves without a point use up the colours of the earlier places.
    Figure::Panel panel;
    panel.curves.resize(sample.place);
    if (!sample.low.empty())
        panel.curves.push_back({sample.name, overlay.edges, sample.low, Figure::Style::band, {}, sample.high});
    panel.curves.push_back({sample.name, overlay.edges, sample.values, Figure::Style::steps});
    Json traces = plotly_chart(panel).at("data");
    traces.erase(traces.begin(), traces.begin() + static_cast<std::ptrdiff_t>(sample.place));

    const double share = 0.25 + 0.5 * (static_cast<double>(index) + 0.5) / static_cast<double>(overlay.samples.size());
    Series places;
    for (std::size_t bin = 0; bin < sample.values.size(); ++bin)
        places.push_back(std::lerp(overlay.edges[bin], overlay.edges[bin + 1], share));
    const Json colour = traces.back().at("line").at("color");
    traces.push_back({{"name", traces.back().at("name")},
                      {"x", places},
                      {"y", sample.values},
                      {"mode", "markers"},
                      {"marker", {{"color", colour}, {"size", 1}}},
                      {"error_y", {{"array", sample.errors}, {"color", colour}, {"thickness", 1}, {"width", 0}}}});
    for (Json& each : traces) each.update({{"legendgroup", std::to_string(sample.place)}, {"showlegend", false}});
    return traces;
}

/// The axis is logarithmic if no bin is negative and the others span a wide range. It then ends near the least bin,
/// wherever the error bars reach.
void choose_y_axis(const std::vector<Overlay::Sample>& densities, Json& axis) {
    double least = INFINITY;
    double greatest = 0;
    for (const Overlay::Sample& sample : densities) {
        for (std::size_t bin = 0; bin < sample.values.size(); ++bin) {
            if (sample.values[bin] < 0) return;
            if (sample.values[bin] > 0) least = std::min(least, sample.values[bin]);
            greatest = std::max({greatest, sample.values[bin], sample.high.empty() ? 0 : sample.high[bin]});
        }
    }
    if (greatest > 60 * least)
        axis.update({{"type", "log"}, {"range", {std::log10(least / 2), std::log10(greatest * 2)}}, {"dtick", 1}});
}

/// The range holds 1, and the ratios that are known to 30%, so that nearly empty bins do not hide the others.
Json ratio_range(const std::vector<Overlay::Sample>& ratios) {
    Series shown{0.95, 1.05};
    for (const Overlay::Sample& ratio : ratios) {
        for (std::size_t bin = 0; bin < ratio.values.size(); ++bin) {
            const double value = ratio.values[bin];
            if (!(ratio.errors[bin] < 0.3 * std::abs(value) && ratios[0].errors[bin] < 0.3)) continue;
            shown.insert(shown.end(), {value - ratio.errors[bin], value + ratio.errors[bin]});
            if (!ratio.low.empty()) shown.insert(shown.end(), {ratio.low[bin], ratio.high[bin]});
        }
    }
    if (shown.size() == 2) return nullptr;
    const auto [low, high] = std::ranges::minmax(shown);
    return {low - 0.1 * (high - low), high + 0.1 * (high - low)};
}

void add_ratios(const Overlay& overlay, Json& chart) {
    std::vector<Overlay::Sample> ratios;
    for (const Overlay::Sample& sample : overlay.samples) {
        ratios.push_back(divided(sample, overlay.samples[0].values));
        for (Json& each : sample_traces(overlay, ratios.back(), ratios.size() - 1)) {
            each["yaxis"] = "y2";
            // Plotly fills a band across its gaps, so a bin without a ratio gets a band of no height.
            if (each.contains("line") && !each["line"].contains("color"))
                for (Json& y : each["y"]) y = std::isfinite(y.get<double>()) ? y : Json(1);
            chart["data"].push_back(std::move(each));
        }
    }
    Json& layout = chart["layout"];
    layout["yaxis"]["domain"] = {0.34, 1};
    layout["yaxis2"] = {{"domain", {0, 0.29}}, {"title", {{"text", "ratio"}}}, {"range", ratio_range(ratios)}};
    layout["xaxis"]["anchor"] = "y2";
}

}  // namespace

Json overlay_chart(const Overlay& overlay) {
    Json chart = plotly_chart({.title = overlay.title,
                               .x_label = overlay.x_label,
                               .y_label = overlay.y_label,
                               .has_legend = overlay.samples.size() > 1,
                               .has_logarithmic_x = overlay.has_logarithmic_x});
    if (!overlay.has_logarithmic_x) chart["layout"]["xaxis"]["range"] = {overlay.edges.front(), overlay.edges.back()};
    Series widths;
    for (std::size_t bin = 1; bin < overlay.edges.size(); ++bin)
        widths.push_back(overlay.edges[bin] - overlay.edges[bin - 1]);
    std::vector<Overlay::Sample> densities;
    for (const Overlay::Sample& sample : overlay.samples) {
        densities.push_back(divided(sample, widths));
        Json traces = sample_traces(overlay, densities.back(), densities.size() - 1);
        traces[traces.size() - 2]["showlegend"] = true;
        chart["data"].insert(chart["data"].end(), traces.begin(), traces.end());
    }
    choose_y_axis(densities, chart["layout"]["yaxis"]);
    if (overlay.samples.size() > 1) add_ratios(overlay, chart);
    return chart;
}

}  // namespace hemera::report
