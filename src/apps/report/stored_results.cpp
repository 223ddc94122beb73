#include "apps/report/stored_results.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "io/streams/result_format.hpp"

namespace hemera {

namespace {

/// The styles that are stored. A curve of any other comes back as a line.
constexpr std::array stored_styles{std::pair("points", Figure::Style::points), std::pair("steps", Figure::Style::steps),
                                   std::pair("band", Figure::Style::band)};

report::Json curve_json(const Figure::Curve& curve) {
    return {{"name", curve.name}, {"x", curve.x}, {"y", curve.y}};
}

report::Json styled_curve_json(const Figure::Curve& curve) {
    report::Json json = curve_json(curve);
    for (const auto& [name, style] : stored_styles) {
        if (curve.style == style) json.update({{"style", name}, {"errors", curve.errors}, {"y_upper", curve.y_upper}});
    }
    return json;
}

std::vector<double> numbers_in(const report::Json& list) {
    std::vector<double> numbers;
    for (const report::Json& number : list) numbers.push_back(number_or_nan(number));
    return numbers;
}

Figure::Curve curve_in(const report::Json& json) {
    Figure::Curve curve{json.at("name").get<std::string>(), numbers_in(json.at("x")), numbers_in(json.at("y"))};
    for (const auto& [name, style] : stored_styles) {
        if (json.value("style", "") != name) continue;
        curve.style = style;
        curve.errors = numbers_in(json.at("errors"));
        curve.y_upper = numbers_in(json.at("y_upper"));
    }
    return curve;
}

}  // namespace

double number_or_nan(const report::Json& json) {
    return json.is_null() ? NAN : json.get<double>();
}

report::Json report_part(const std::string& command, const std::string& card, const Figure& figure) {
    report::Json part{
        {"version", result_version}, {"command", command}, {"card", card}, {"panels", report::Json::array()}};
    for (const Figure::Panel& panel : figure.panels) {
        report::Json curves = report::Json::array();
        std::ranges::transform(panel.curves, std::back_inserter(curves),
                               command == "histogram" ? styled_curve_json : curve_json);
        part["panels"].push_back({{"title", panel.title},
                                  {"x_label", panel.x_label},
                                  {"y_label", panel.y_label},
                                  {"curves", curves},
                                  {"data", curve_json(panel.data)},
                                  {"errors", panel.errors},
                                  {"pulls", panel.pulls}});
        if (panel.y_axis == Figure::YAxis::fitted) part["panels"].back()["from_zero"] = false;
        if (command == "histogram")
            part["panels"].back().update(
                {{"log_x", panel.has_logarithmic_x}, {"log_y", panel.y_axis == Figure::YAxis::logarithmic}});
    }
    return part;
}

Figure figure_in(const report::Json& part) {
    Figure figure;
    for (const report::Json& panel : part.at("panels")) {
        const auto text = [&](const char* key) { return panel.at(key).get<std::string>(); };
        std::vector<Figure::Curve> curves;
        std::ranges::transform(panel.at("curves"), std::back_inserter(curves), curve_in);
        figure.panels.push_back(
            {.title = text("title"),
             .x_label = text("x_label"),
             .y_label = text("y_label"),
             .curves = curves,
             .data = curve_in(panel.at("data")),
             .errors = numbers_in(panel.at("errors")),
             .pulls = numbers_in(panel.at("pulls")),
             .y_axis = panel.value("from_zero", true) ? Figure::YAxis::from_zero : Figure::YAxis::fitted});
        if (panel.value("log_y", false)) figure.panels.back().y_axis = Figure::YAxis::logarithmic;
        figure.panels.back().has_logarithmic_x = panel.value("log_x", false);
        figure.panels.back().has_legend = !panel.contains("log_y");
    }
    return figure;
}

}  // namespace hemera
