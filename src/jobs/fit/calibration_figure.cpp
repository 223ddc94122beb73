#include "jobs/fit/calibration_figure.hpp"

#include <algorithm>
#include <numbers>

namespace hemera {

namespace {

Figure::Panel sample_panel(std::string title, const std::string& true_parameter, std::string y_label) {
    return {.title = std::move(title),
            .x_label = "true " + true_parameter,
            .y_label = std::move(y_label),
            .data = {"samples"},
            .y_axis = Figure::YAxis::fitted};
}

void add_point(Figure::Panel& panel, double x, double y, double error, double expected) {
    panel.data.x.push_back(x);
    panel.data.y.push_back(y);
    panel.errors.push_back(error);
    panel.pulls.push_back((y - expected) / error);
}

/// The ends of a line that reaches a little beyond the samples.
Numbers ends_around(const Calibration::Parameter& parameter) {
    return {std::lerp(parameter.low, parameter.high, -0.1), std::lerp(parameter.low, parameter.high, 1.1)};
}

/// Fitted p against true q. The slopes move each sample to the reference values of the other true parameters.
Figure::Panel response_panel(const Calibration& calibration, std::size_t p, std::size_t q) {
    const Calibration::Parameter& fitted = calibration.parameters[p];
    const Calibration::Parameter& along = calibration.parameters[q];
    const auto line = [&](double x) {
        return fitted.reference + fitted.offset + fitted.slopes[q] * (x - along.reference);
    };
    Figure::Panel panel = sample_panel(fmt::format("slope {:.3g} ± {:.2g}", fitted.slopes[q], fitted.slope_errors[q]),
                                       along.name, "fitted " + fitted.name);
    const Numbers ends = ends_around(along);
    panel.curves.push_back({"calibration", ends, {line(ends[0]), line(ends[1])}});
    if (p == q) panel.curves.push_back({"fitted = true", ends, ends});
    for (const Calibration::Sample& sample : calibration.samples) {
        const double expected = line(sample.truth[q]);
        const double residual = sample.fitted[p] - calibration.response_to(sample.truth)[p];
        add_point(panel, sample.truth[q], expected + residual, sample.errors[p], expected);
    }
    return panel;
}

Figure::Panel residual_panel(const Calibration& calibration, std::size_t p) {
    const Calibration::Parameter& parameter = calibration.parameters[p];
    Figure::Panel panel = sample_panel(
        fmt::format("chi2 {:.1f} for {} degree(s) of freedom", calibration.chi2, calibration.degrees_of_freedom()),
        parameter.name, fmt::format("fitted {} − line", parameter.name));
    panel.curves.push_back({"calibration", ends_around(parameter), {0, 0}});
    for (const Calibration::Sample& sample : calibration.samples)
        add_point(panel, sample.truth[p], sample.fitted[p] - calibration.response_to(sample.truth)[p], sample.errors[p],
                  0);
    return panel;
}

Figure::Panel pull_width_panel(const Calibration& calibration, std::size_t p) {
    const Calibration::Parameter& parameter = calibration.parameters[p];
    Figure::Panel panel =
        sample_panel(fmt::format("pull width {:.3f} ± {:.3f}", parameter.pull_width, parameter.pull_width_error),
                     parameter.name, "pull width of " + parameter.name);
    panel.curves.push_back({"calibration", ends_around(parameter), Numbers(2, parameter.pull_width)});
    for (const Calibration::Sample& sample : calibration.samples)
        add_point(panel, sample.truth[p], sample.pull_widths[p], sample.pull_width_errors[p], parameter.pull_width);
    return panel;
}

/// A histogram of the pulls and a Gaussian of their width. The outer bins also hold the pulls beyond them.
Figure::Panel pull_panel(const Calibration::Parameter& parameter, const Numbers& pulls) {
    constexpr int bins = 32;
    constexpr int points_in_bin = 4;
    const double reach = 4 * parameter.pull_width;
    const double width = 2 * reach / bins;
    const auto gaussian = [&](double x) {
        return static_cast<double>(pulls.size()) * width * std::exp(-std::pow(x / parameter.pull_width, 2) / 2) /
               (parameter.pull_width * std::sqrt(2 * std::numbers::pi));
    };
    Numbers counts(bins);
    for (const double pull : pulls)
        ++counts[static_cast<std::size_t>(std::clamp((pull + reach) / width, 0.0, bins - 1.0))];
    Figure::Panel panel{"all samples", "pull of " + parameter.name, "pseudo-experiments", {{"Gaussian"}}, {"pulls"}};
    for (int i = 0; i <= bins * points_in_bin; ++i)
        panel.curves[0].y.push_back(gaussian(panel.curves[0].x.emplace_back(i * width / points_in_bin - reach)));
    for (int bin = 0; bin < bins; ++bin) {
        const double centre = (bin + 0.5) * width - reach;
        add_point(panel, centre, counts[bin], std::sqrt(std::max(counts[bin], 1.0)), gaussian(centre));
    }
    return panel;
}

}  // namespace

Figure calibration_figure(const Calibration& calibration, const std::vector<SampleStudy>& studies) {
    const std::size_t count = calibration.parameters.size();
    Matrix pulls(count);
    for (const SampleStudy& study : studies) {
        for (auto all = pulls.begin();
             const Numbers& own : study.ensemble.pulls(calibration.inverse_slopes().value_or(Matrix())))
            std::ranges::copy(own, std::back_inserter(*all++));
    }
    Figure figure;
    for (std::size_t p = 0; p < count; ++p) {
        for (std::size_t q = 0; q < count; ++q) figure.panels.push_back(response_panel(calibration, p, q));
    }
    for (std::size_t p = 0; p < count; ++p) figure.panels.push_back(residual_panel(calibration, p));
    for (std::size_t p = 0; p < count; ++p) figure.panels.push_back(pull_width_panel(calibration, p));
    for (std::size_t p = 0; p < count; ++p) figure.panels.push_back(pull_panel(calibration.parameters[p], pulls[p]));
    return figure;
}

}  // namespace hemera
