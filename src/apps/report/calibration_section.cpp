// The report's section on a calibration: its offsets, slopes and pull widths, and its plots.
#include <fmt/format.h>

#include "apps/report/sections.hpp"
#include "apps/report/stored_results.hpp"

namespace hemera::report {

void add_calibration_table(Page& page, const Json& calibration) {
    page.heading("Offsets, slopes and pull widths",
                 fmt::format("From {} samples, with {} pseudo-experiments of {} events from each. The chi2 of "
                             "linearity is {:.1f} for {} degree(s) of freedom.",
                             calibration.at("samples").size(), calibration.at("experiments").get<std::uint64_t>(),
                             calibration.at("events").get<std::uint64_t>(), number_or_nan(calibration.at("chi2")),
                             calibration.at("degrees_of_freedom").get<std::uint64_t>()));
    for (const Json& warning : calibration.at("warnings")) page.warning("Warning: " + warning.get<std::string>());
    const auto cell = [](const Json& value, const Json& error) {
        return with_error(number_or_nan(value), number_or_nan(error));
    };
    const Json& parameters = calibration.at("parameters");
    std::vector<Page::Row> rows{{"Fitted", "Reference", "Offset", "Pull width"}};
    for (const auto& [name, found] : parameters.items()) {
        rows[0].push_back("Slope by true " + name);
        rows.push_back({name, fmt::format("{:.6g}", number_or_nan(found.at("reference"))),
                        cell(found.at("offset"), found.at("offset_error")),
                        cell(found.at("pull_width"), found.at("pull_width_error"))});
        for (const auto& [other, slope] : found.at("slope").items())
            rows.back().push_back(cell(slope, found.at("slope_error").at(other)));
    }
    page.table(rows);
}

void add_calibration(Page& page, const std::string& source, const Json& result) {
    page.section("Calibration", source);
    add_calibration_table(page, result);
    page.heading("Samples and pulls");
    page.charts(figure_in(result.at("report")).panels);
    page.card(result.at("report").at("card").get<std::string>());
}

}  // namespace hemera::report
