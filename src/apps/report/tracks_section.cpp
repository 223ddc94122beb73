// The report's section on reconstructed tracks: their counts, their scores against the truth, and an event.
#include <algorithm>
#include <cmath>

#include "apps/report/event_display.hpp"
#include "apps/report/sections.hpp"
#include "apps/report/stored_results.hpp"

namespace hemera::report {

namespace {

/// A bin with fewer particles or tracks is not drawn.
constexpr double fewest_in_bin = 10;

/// One of the two quantities against which scores are binned.
struct Binning {
    const Json& bins;
    std::string label;
    bool is_logarithmic;

    double centre(const Json& bin) const {
        const double low = bin.at("low").get<double>();
        const double high = bin.at("high").get<double>();
        return is_logarithmic && low > 0 ? std::sqrt(low * high) : (low + high) / 2;
    }
    Figure::Panel panel(std::string title, std::string y_label, std::vector<Figure::Curve> curves) const {
        const bool has_legend = curves.size() > 1;
        return {.title = std::move(title),
                .x_label = label,
                .y_label = std::move(y_label),
                .curves = std::move(curves),
                .has_legend = has_legend,
                .has_logarithmic_x = is_logarithmic};
    }
};

/// The errors are binomial.
Figure::Curve rate_curve(const Binning& binning, const char* part, const char* whole) {
    Figure::Curve curve{.name = part, .style = Figure::Style::points};
    for (const Json& bin : binning.bins) {
        const double count = bin.at(whole).get<double>();
        if (count < fewest_in_bin) continue;
        const double rate = bin.at(part).get<double>() / count;
        curve.x.push_back(binning.centre(bin));
        curve.y.push_back(100 * rate);
        curve.errors.push_back(100 * std::sqrt(rate * (1 - rate) / count));
    }
    return curve;
}

/// The errors are those of a Gaussian's width. Where most particles are lost, the few that are found would mislead.
Figure::Curve width_curve(const Binning& binning, const std::string& parameter, const char* width) {
    Figure::Curve curve{.name = parameter, .style = Figure::Style::points};
    for (const Json& bin : binning.bins) {
        const double count = bin.at("found").get<double>();
        if (count < std::max(fewest_in_bin, bin.at("particles").get<double>() / 2)) continue;
        curve.x.push_back(binning.centre(bin));
        curve.y.push_back(number_or_nan(bin.at("parameters").at(parameter).at(width)));
        curve.errors.push_back(curve.y.back() / std::sqrt(2 * count));
    }
    return curve;
}

std::string unit_of(const std::string& parameter, const std::string& length_unit) {
    if (parameter == "phi") return "rad";
    if (parameter == "q_over_pt") return "1/GeV";
    return parameter == "cot_theta" ? "" : length_unit;
}

std::string shown(const Json& number, double scale, std::string_view format) {
    return number.is_null() ? "none" : fmt::format(fmt::runtime(format), scale * number.get<double>());
}

void add_rates(Page& page, const Json& truth, const std::array<Binning, 2>& binnings) {
    page.heading("Efficiency, fakes and duplicates",
                 fmt::format("A track matches the particle that made three quarters of its hits. The efficiency is for "
                             "the {} primary particles above {:g} GeV with hits in {} layers.",
                             truth.at("particles").get<std::uint64_t>(), truth.at("min_pt").get<double>(),
                             truth.at("min_layers").get<int>()));
    page.facts({{shown(truth.at("efficiency"), 100, "{:.2f}%"), "Efficiency"},
                {shown(truth.at("fake_rate"), 100, "{:.2f}%"), "Fakes"},
                {shown(truth.at("duplicate_rate"), 100, "{:.2f}%"), "Duplicates"}});
    std::vector<Figure::Panel> charts;
    for (const Binning& binning : binnings) {
        charts.push_back(binning.panel("Efficiency", "% of particles", {rate_curve(binning, "found", "particles")}));
        charts.push_back(binning.panel("Fakes", "% of tracks", {rate_curve(binning, "fakes", "tracks")}));
        charts.push_back(binning.panel("Duplicates", "% of tracks", {rate_curve(binning, "duplicates", "tracks")}));
    }
    page.charts(charts);
}

void add_resolutions(Page& page, const Json& truth, const std::array<Binning, 2>& binnings,
                     const std::string& length_unit) {
    std::vector<Page::Row> rows{{"Parameter", "Resolution", "Pull mean", "Pull width", "Pulls beyond 5"}};
    for (const auto& [name, figures] : truth.at("parameters").items()) {
        rows.push_back({name, shown(figures.at("resolution"), 1, "{:.3g} ") + unit_of(name, length_unit),
                        shown(figures.at("pull_mean"), 1, "{:.3f}"), shown(figures.at("pull_width"), 1, "{:.3f}"),
                        shown(figures.at("outliers"), 1, "{:.0f}")});
    }
    std::vector<Figure::Panel> charts;
    for (const Binning& binning : binnings) {
        std::vector<Figure::Curve> pulls;
        for (const auto& parameter : truth.at("parameters").items()) {
            const std::string& name = parameter.key();
            charts.push_back(binning.panel("Resolution of " + name, unit_of(name, length_unit),
                                           {width_curve(binning, name, "resolution")}));
            pulls.push_back(width_curve(binning, name, "pull_width"));
        }
        charts.push_back(binning.panel("Widths of the pulls", "", pulls));
    }
    page.heading("Resolutions", "A resolution is the size that 68.3% of the differences from the truth stay below.");
    page.table(rows);
    page.charts(charts);
}

void add_event(Page& page, const Json& event, const std::string& length_unit) {
    const std::size_t hits = event.at("track_hits").size() + event.at("other_hits").size();
    page.heading(fmt::format("Event {}", event.at("number").get<std::uint64_t>()),
                 fmt::format("Of its {} tracks, the {} of the greatest pT are drawn, orange if they turn clockwise. ",
                             event.at("all_tracks").get<std::uint64_t>(), event.at("tracks").size()) +
                     (hits > 0 ? fmt::format("So are {} of its {} hits, black if they are on those tracks.", hits,
                                             event.at("all_hits").get<std::uint64_t>())
                               : "Run with --hits or --truth to have its hits drawn too."));
    page.pictures({event_display(event, View::across, length_unit), event_display(event, View::along, length_unit)});
}

}  // namespace

void add_tracks(Page& page, const std::string& source, const Json& result) {
    const auto length_unit = result.at("length_unit").get<std::string>();
    const auto count = [&](const char* name) { return fmt::to_string(result.at(name).get<std::uint64_t>()); };
    page.section("Tracks", source);
    page.facts({{count("events"), "Events"},
                {count("hits"), "Hits"},
                {count("doublets"), "Doublets"},
                {count("tracks"), "Tracks"},
                {count("vertices"), "Vertices"}});
    for (const auto& [status, events] : result.at("statuses").items()) {
        if (status != "ok") page.warning(fmt::format("Events with the status {}: {}.", status, events.dump()));
    }
    if (result.at("report").contains("event")) add_event(page, result.at("report").at("event"), length_unit);
    if (result.contains("truth")) {
        const Json& truth = result.at("truth");
        const std::array binnings{Binning{truth.at("by_pt"), "pT in GeV", true},
                                  Binning{truth.at("by_eta"), "η", false}};
        add_rates(page, truth, binnings);
        add_resolutions(page, truth, binnings, length_unit);
    }
    page.card(result.at("report").at("card").get<std::string>());
}

}  // namespace hemera::report
