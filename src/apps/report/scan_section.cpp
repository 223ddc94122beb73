#include "apps/report/scan_section.hpp"

#include <algorithm>
#include <map>

#include <fmt/ranges.h>

namespace hemera::report {

namespace {

struct ScannedRun {
    std::map<std::string, double> parameters;
    double value;
    double error;
};

/// Another parameter follows this one if it has one value for each of this one's, as lists of one "scanN:" do.
bool follows(const std::vector<ScannedRun>& runs, const std::string& other, const std::string& name) {
    std::map<double, double> seen;
    return std::ranges::all_of(runs, [&](const ScannedRun& run) {
        const double value = run.parameters.at(other);
        return seen.try_emplace(run.parameters.at(name), value).first->second == value;
    });
}

/// There is one curve for each combination of the parameters that do not follow this one.
Figure::Panel scan_panel(std::vector<ScannedRun> runs, const std::string& name, const std::string& label) {
    constexpr double widest_linear_range = 30;
    std::ranges::stable_sort(runs, {}, [&](const ScannedRun& run) { return run.parameters.at(name); });
    std::vector<std::string> others;
    for (const auto& [other, unused] : runs[0].parameters) {
        if (!follows(runs, other, name)) others.push_back(other);
    }
    Figure::Panel panel{.title = "Scan of " + name, .x_label = name, .y_label = label, .has_legend = !others.empty()};
    for (const ScannedRun& run : runs) {
        std::vector<std::string> values;
        values.reserve(others.size());
        for (const std::string& other : others)
            values.push_back(fmt::format("{} = {}", other, run.parameters.at(other)));
        const std::string legend = others.empty() ? label : fmt::to_string(fmt::join(values, ", "));
        auto curve = std::ranges::find(panel.curves, legend, &Figure::Curve::name);
        if (curve == panel.curves.end()) curve = panel.curves.insert(curve, {.name = legend});
        curve->x.push_back(run.parameters.at(name));
        curve->y.push_back(run.value);
    }
    const auto [least, greatest] = std::ranges::minmax(runs, {}, &ScannedRun::value);
    const bool is_steep = least.value > 0 && greatest.value > widest_linear_range * least.value;
    panel.y_axis = is_steep ? Figure::YAxis::logarithmic : Figure::YAxis::fitted;
    return panel;
}

}  // namespace

void add_scan(Page& page, const std::string& source, const Json& runs) {
    // The launches of one command file may scan different parameters, and may be decays.
    std::map<std::pair<bool, std::vector<std::string>>, std::vector<ScannedRun>> scans;
    for (const Json& run : runs) {
        if (!run.contains("parameters") || run.at("parameters").empty()) continue;
        const bool is_decay = run.contains("width_gev");
        ScannedRun scanned{run.at("parameters").get<std::map<std::string, double>>(),
                           run.at(is_decay ? "width_gev" : "sigma_pb").get<double>(),
                           run.at(is_decay ? "error_gev" : "error_pb").get<double>()};
        std::vector<std::string> names;
        names.reserve(scanned.parameters.size());
        for (const auto& [name, value] : scanned.parameters) names.push_back(name);
        scans[{is_decay, names}].push_back(std::move(scanned));
    }
    for (const auto& [kind, scanned] : scans) {
        const std::string label = kind.first ? "width (GeV)" : "cross section (pb)";
        page.section(fmt::format("Scan of {}", fmt::join(kind.second, ", ")), source);
        std::vector<Figure::Panel> panels;
        panels.reserve(kind.second.size());
        for (const std::string& name : kind.second) panels.push_back(scan_panel(scanned, name, label));
        page.charts(panels);
        std::vector<Page::Row> rows{kind.second};
        rows[0].push_back(label);
        for (const ScannedRun& run : scanned) {
            Page::Row& row = rows.emplace_back();
            for (const auto& [name, value] : run.parameters) row.push_back(fmt::to_string(value));
            row.push_back(with_error(run.value, run.error));
        }
        page.table(rows);
    }
}

}  // namespace hemera::report
