// The report's section on a fit: parameters, data and model, likelihood curves, contours, correlations and toys.
#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>

#include "apps/report/sections.hpp"
#include "apps/report/stored_results.hpp"

namespace hemera::report {

namespace {

constexpr std::size_t most_curves = 12;

void add_parameters(Page& page, const Json& parameters) {
    std::vector<Page::Row> rows{{"Parameter", "Value", "MINOS", ""}};
    for (const auto& [name, found] : parameters.items()) {
        const bool is_fixed = found.at("fixed").get<bool>();
        rows.push_back({name,
                        with_error(number_or_nan(found.at("value")), is_fixed ? 0 : number_or_nan(found.at("error"))),
                        found.contains("minos") ? fmt::format("{:+.3g} {:+.3g}", number_or_nan(found.at("minos").at(0)),
                                                              number_or_nan(found.at("minos").at(1)))
                                                : "",
                        is_fixed ? "fixed" : (found.at("at_limit").get<bool>() ? "at its limit" : "")});
    }
    page.heading("Parameters");
    page.table(rows);
}

void add_calibrated_errors(Page& page, const Json& result) {
    std::vector<Page::Row> rows{
        {"Parameter", "Before the calibration", "Error from the data", "Error from the calibration"}};
    for (const auto& [name, found] : result.at("parameters").items()) {
        if (!found.contains("uncalibrated")) continue;
        const Json& before = found.at("uncalibrated");
        rows.push_back({name, with_error(number_or_nan(before.at("value")), number_or_nan(before.at("error"))),
                        fmt::format("{:.3g}", number_or_nan(found.at("statistical_error"))),
                        fmt::format("{:.3g}", number_or_nan(found.at("calibration_error")))});
    }
    page.heading("Calibration", "The values above are calibrated, and their errors include both of these parts.");
    page.table(rows);
    add_calibration_table(page, result.at("calibration"));
}

Figure::Curve profile_curve(const Json& profile) {
    Figure::Curve curve{.name = "profile", .x = profile.at("values").get<std::vector<double>>()};
    std::ranges::transform(profile.at("delta_nll"), std::back_inserter(curve.y), number_or_nan);
    return curve;
}

/// The rise of -ln L that a Gaussian error implies, out to three standard deviations.
Figure::Curve parabola(double value, double error) {
    Figure::Curve curve{.name = "parabola of the error", .style = Figure::Style::dashed_line};
    for (int tenths = -30; tenths <= 30; ++tenths) {
        curve.x.push_back(value + error * tenths / 10);
        curve.y.push_back(tenths * tenths / 200.0);
    }
    return curve;
}

void add_likelihood_curves(Page& page, const Json& result) {
    std::vector<Figure::Panel> charts;
    for (const auto& [name, found] : result.at("parameters").items()) {
        const double error = number_or_nan(found.at("error"));
        if (found.at("fixed").get<bool>() || !(error > 0) || charts.size() == most_curves) continue;
        Figure::Panel chart{.title = name, .x_label = name, .y_label = "rise of −ln L"};
        if (result.contains("profiles") && result.at("profiles").contains(name))
            chart.curves.push_back(profile_curve(result.at("profiles").at(name)));
        chart.curves.push_back(parabola(found.at("value").get<double>(), error));
        charts.push_back(std::move(chart));
    }
    if (charts.empty()) return;
    page.heading("Likelihood curves", result.contains("profiles") ? "" : "For the true curves, fit with --profile.");
    page.charts(charts);
}

void add_contour_charts(Page& page, const Json& contours) {
    std::vector<Figure::Panel> charts;
    for (const Json& contour : contours) {
        const std::array names{contour.at("x").get<std::string>(), contour.at("y").get<std::string>()};
        if (charts.empty() || charts.back().x_label != names[0] || charts.back().y_label != names[1])
            charts.push_back({.title = "", .x_label = names[0], .y_label = names[1], .y_axis = Figure::YAxis::fitted});
        Figure::Curve curve{.name = fmt::format("{:g}%", 100 * number_or_nan(contour.at("level")))};
        const Json& points = contour.at("points");
        for (std::size_t i = 0; i < points.size() + (contour.at("closed").get<bool>() && !points.empty() ? 1 : 0);
             ++i) {
            curve.x.push_back(number_or_nan(points.at(i % points.size()).at(0)));
            curve.y.push_back(number_or_nan(points.at(i % points.size()).at(1)));
        }
        charts.back().curves.push_back(std::move(curve));
    }
    page.heading("Contours");
    page.charts(charts);
}

void add_quoted_values(Page& page, const std::string& heading, const Json& values) {
    std::vector<Page::Row> rows{{"Name", "Value"}};
    for (const auto& [name, found] : values.items())
        rows.push_back({name, with_error(number_or_nan(found.at("value")), number_or_nan(found.at("error")))});
    page.heading(heading);
    page.table(rows);
}

void add_goodness_tests(Page& page, const Json& tests) {
    std::vector<Page::Row> rows{{"Sample", "Observable", "χ²", "Degrees of freedom", "p"}};
    for (const Json& test : tests) {
        rows.push_back({test.at("sample").get<std::string>(), test.at("observable").get<std::string>(),
                        fmt::format("{:.1f}", number_or_nan(test.at("chi2"))),
                        fmt::format("{:.1f}", number_or_nan(test.at("ndf"))),
                        test.at("p_value").is_null() ? "" : fmt::format("{:.2g}", number_or_nan(test.at("p_value")))});
    }
    page.heading("Goodness of fit");
    page.table(rows);
}

void add_other_minima(Page& page, const Json& minima) {
    std::vector<Page::Row> rows{{"Rise of −ln L", "Starts", "Parameters"}};
    for (const Json& minimum : minima) {
        std::string values;
        for (const auto& [name, value] : minimum.at("parameters").items())
            values += fmt::format("{}{} = {:.6g}", values.empty() ? "" : ", ", name, number_or_nan(value));
        rows.push_back({fmt::format("{:.3f}", number_or_nan(minimum.at("delta_nll"))),
                        fmt::to_string(minimum.at("starts").get<std::size_t>()), values});
    }
    page.heading("Minima");
    page.table(rows);
}

void add_correlations(Page& page, const Json& correlation) {
    const auto names = correlation.at("order").get<std::vector<std::string>>();
    if (names.size() < 2 || names.size() > most_curves) return;
    std::vector<Page::Row> rows{names};
    rows[0].insert(rows[0].begin(), "");
    for (std::size_t i = 0; i < names.size(); ++i) {
        rows.push_back({names[i]});
        for (const Json& value : correlation.at("matrix").at(i))
            rows.back().push_back(fmt::format("{:.2f}", number_or_nan(value)));
    }
    page.heading("Correlations");
    page.table(rows);
}

void add_toys(Page& page, const Json& toys) {
    page.heading("Toys", fmt::format("{} of {} fits are valid.", toys.at("valid").get<std::size_t>(),
                                     toys.at("made").get<std::size_t>()));
    if (!toys.contains("pulls")) return;
    const auto count = toys.at("valid").get<double>();
    std::vector<Page::Row> rows{{"Parameter", "Mean pull", "Width"}};
    for (const auto& [name, pulls] : toys.at("pulls").items()) {
        const double width = number_or_nan(pulls.at("width"));
        rows.push_back({name, with_error(number_or_nan(pulls.at("mean")), width / std::sqrt(count)),
                        with_error(width, width / std::sqrt(2 * count))});
    }
    page.table(rows);
}

}  // namespace

void add_fit(Page& page, const std::string& source, const Json& result) {
    page.section("Fit", source);
    if (result.contains("parameters")) {
        page.facts({{fmt::to_string(result.at("events").get<std::uint64_t>()), "Events"},
                    {fmt::format("{:.3f}", number_or_nan(result.at("nll"))), "−ln L"},
                    {fmt::format("{:.1e}", number_or_nan(result.at("edm"))), "Distance to the minimum"}});
        if (!result.at("valid").get<bool>()) page.warning("The fit did not converge, so these values are no result.");
        add_parameters(page, result.at("parameters"));
        if (result.contains("calibration")) add_calibrated_errors(page, result);
        if (result.contains("derived")) add_quoted_values(page, "Derived parameters", result.at("derived"));
        const Json ranges = result.value("yields", Json::object());
        for (const auto& [range, yields] : ranges.items())
            add_quoted_values(page, "Events in the range " + range, yields);
        if (result.contains("goodness")) add_goodness_tests(page, result.at("goodness"));
        if (result.contains("minima")) add_other_minima(page, result.at("minima"));
        std::vector<Figure::Panel> charts = figure_in(result.at("report")).panels;
        std::erase_if(charts, [](const Figure::Panel& panel) { return !panel.has_data(); });
        if (!charts.empty()) {
            page.heading("Data and model");
            page.charts(charts);
        }
        add_likelihood_curves(page, result);
        if (result.contains("contours")) add_contour_charts(page, result.at("contours"));
    }
    if (result.contains("correlation")) add_correlations(page, result.at("correlation"));
    if (result.contains("toys")) add_toys(page, result.at("toys"));
    page.card(result.at("report").at("card").get<std::string>());
}

}  // namespace hemera::report
