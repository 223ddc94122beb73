#include "apps/report/chart.hpp"

#include <fmt/format.h>

#include "core/support/contracts.hpp"
#include "io/plots/pen.hpp"
#include "io/plots/svg.hpp"

namespace hemera::report {

namespace {

std::string rgba(plots::Colour colour) {
    return fmt::format("rgba({},{},{},{})", colour.red, colour.green, colour.blue, colour.opacity);
}

Json trace(const std::string& name, const std::vector<double>& x, const std::vector<double>& y, const Json& style) {
    Json json{{"name", plots::escaped(name)}, {"x", x}, {"y", y}};
    json.update(style);
    return json;
}

/// Plotly draws a step from each edge to the next, and so needs a value at the last edge too.
std::vector<double> at_edges(std::vector<double> contents) {
    HEMERA_EXPECT(!contents.empty());
    contents.push_back(contents.back());
    return contents;
}

Json line_style(const plots::Pen& pen, const char* shape) {
    return {
        {"mode", "lines"},
        {"line",
         {{"color", rgba(pen.colour)}, {"width", 1.8}, {"dash", pen.is_dashed ? "dash" : "solid"}, {"shape", shape}}}};
}

Json point_style(plots::Colour colour, const std::vector<double>& errors) {
    return {{"mode", "markers"},
            {"marker", {{"color", rgba(colour)}, {"size", 5}}},
            {"error_y", {{"array", errors}, {"color", rgba(colour)}, {"thickness", 1}, {"width", 0}}}};
}

/// A band is two invisible lines, of which the second is filled down to the first.
void add_band(Json& traces, const Figure::Curve& curve, plots::Colour colour) {
    const Json style{{"mode", "lines"}, {"line", {{"width", 0}, {"shape", "hv"}}}, {"legendgroup", "band"}};
    traces.push_back(trace(curve.name, curve.x, at_edges(curve.y), style));
    traces.back()["showlegend"] = false;
    traces.push_back(trace(curve.name, curve.x, at_edges(curve.y_upper), style));
    traces.back().update({{"fill", "tonexty"}, {"fillcolor", rgba(colour)}});
}

void add_curve(Json& traces, const Figure::Curve& curve, const plots::Pen& pen) {
    switch (curve.style) {
        case Figure::Style::line:
        case Figure::Style::dashed_line:
            return traces.push_back(trace(curve.name, curve.x, curve.y, line_style(pen, "linear")));
        case Figure::Style::steps:
            return traces.push_back(trace(curve.name, curve.x, at_edges(curve.y), line_style(pen, "hv")));
        case Figure::Style::points:
            return traces.push_back(trace(curve.name, curve.x, curve.y, point_style(pen.colour, curve.errors)));
        case Figure::Style::band: return add_band(traces, curve, pen.colour);
    }
}

void add_data_and_pulls(Json& chart, const Figure::Panel& panel) {
    const Json bars{{"type", "bar"}, {"yaxis", "y2"}, {"showlegend", false}, {"marker", {{"color", "gray"}}}};
    chart["data"].push_back(trace(panel.data.name, panel.data.x, panel.data.y, point_style({}, panel.errors)));
    chart["data"].push_back(trace("pull", panel.data.x, panel.pulls, bars));
    chart["layout"]["yaxis"]["domain"] = {0.27, 1};
    chart["layout"]["yaxis2"] = {{"domain", {0, 0.22}}, {"title", {{"text", "pull"}}}};
    chart["layout"]["xaxis"]["anchor"] = "y2";
}

Json plotly_layout(const Figure::Panel& panel) {
    Json layout;
    layout["title"]["text"] = plots::escaped(panel.title);
    layout["xaxis"]["title"]["text"] = plots::escaped(panel.x_label);
    layout["yaxis"]["title"]["text"] = plots::escaped(panel.y_label);
    layout["showlegend"] = panel.has_legend;
    if (panel.y_axis == Figure::YAxis::from_zero) layout["yaxis"]["rangemode"] = "tozero";
    if (panel.y_axis == Figure::YAxis::logarithmic) layout["yaxis"]["type"] = "log";
    if (panel.has_logarithmic_x) layout["xaxis"].update({{"type", "log"}, {"dtick", "D2"}, {"tickformat", "~g"}});
    return layout;
}

}  // namespace

Json plotly_chart(const Figure::Panel& panel) {
    Json chart{{"data", Json::array()}, {"layout", plotly_layout(panel)}};
    const std::vector<plots::Pen> pens = plots::pens_of(panel);
    for (std::size_t i = 0; i < pens.size(); ++i) add_curve(chart["data"], panel.curves[i], pens[i]);
    if (panel.has_data()) add_data_and_pulls(chart, panel);
    return chart;
}

}  // namespace hemera::report
