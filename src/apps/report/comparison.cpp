#include "apps/report/comparison.hpp"

#include <algorithm>
#include <functional>

#include "apps/report/distributions.hpp"
#include "apps/report/overlay.hpp"
#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace hemera::report {

namespace {

/// Reads one histogram of a result as an overlay with a single sample.
Overlay stored_overlay(const std::string& name, const Json& stored, Overlay::Sample sample) {
    const Json& axis = stored.at("axes").at(0);
    const auto formula = axis.at("formula").get<std::string>();
    const auto edges = axis.at("edges").get<Series>();
    sample.values = stored.at("values").get<Series>();
    sample.errors = stored.at("errors").get<Series>();
    if (stored.contains("scale_band")) {
        sample.low = stored.at("scale_band").at("low").get<Series>();
        sample.high = stored.at("scale_band").at("high").get<Series>();
    }
    const std::size_t bins = sample.values.size();
    const bool has_fitting_band =
        sample.low.size() == sample.high.size() && (sample.low.empty() || sample.low.size() == bins);
    if (bins == 0 || edges.size() != bins + 1 || sample.errors.size() != bins || !has_fitting_band ||
        std::ranges::adjacent_find(edges, std::greater_equal()) != edges.end())
        throw InputError(
            "{}: the bins of the histogram '{}' do not fit its edges. Save the output of --json unchanged.",
            sample.name, excerpt(name));
    return {name,    formula, stored.at("unit").get<std::string>() + " / bin width", edges, axis.value("log", false),
            {sample}};
}

}  // namespace

void compare_events(Page& page, std::vector<ReportedRun>& runs, Reporter& reporter) {
    struct Group {
        std::vector<EventSample> samples;
        std::vector<ReportedRun*> runs;
    };
    std::vector<Group> groups;
    for (ReportedRun& run : runs) {
        if (!run.events) continue;
        EventSample sample(run.name, *run.events);
        auto group = std::ranges::find_if(groups, [&](const Group& other) {
            return other.samples[0].unit == sample.unit && other.samples.size() < most_overlaid;
        });
        if (group == groups.end()) group = groups.emplace(groups.end());
        group->samples.push_back(std::move(sample));
        group->runs.push_back(&run);
    }
    for (const auto& [samples, members] : groups) {
        if (samples.size() < 2) {
            if (groups.size() > 1)
                reporter.note(fmt::format("{} is not overlaid: no other sample with its unit, {}, is left.",
                                          samples[0].name, samples[0].unit));
            continue;
        }
        page.section(fmt::format("Comparison of {} samples", samples.size()), "The first is " + samples[0].name);
        add_distributions(page, samples, reporter);
        for (ReportedRun* run : members) run->events.reset();
    }
    std::erase_if(runs,
                  [](const ReportedRun& run) { return !run.events && run.summary.is_null() && run.card.empty(); });
}

void compare_histograms(Page& page, const std::vector<std::pair<std::string, Json>>& results) {
    if (results.size() < 2) return;
    std::vector<Overlay> overlays;
    for (std::size_t place = 0; place < results.size(); ++place) {
        const auto& [source, histograms] = results[place];
        try {
            for (const auto& item : histograms.items()) {
                if (item.value().at("axes").size() != 1) continue;
                Overlay own = stored_overlay(item.key(), item.value(), {source, place % most_overlaid, {}, {}});
                const auto same = std::ranges::find_if(overlays, [&](const Overlay& other) {
                    return std::tie(other.title, other.x_label, other.y_label, other.edges) ==
                               std::tie(own.title, own.x_label, own.y_label, own.edges) &&
                           other.samples.size() < most_overlaid;
                });
                if (same == overlays.end()) {
                    overlays.push_back(std::move(own));
                } else {
                    same->samples.push_back(std::move(own.samples[0]));
                }
            }
        } catch (const Json::exception& error) {
            throw InputError(
                "{}: these are not histograms as Hemera writes them ({}). Save the output of --json unchanged.", source,
                excerpt(error.what()));
        }
    }
    if (overlays.empty()) return;
    page.section("Comparison of the cards' histograms",
                 "Each ratio is to the first result in the legend, and has only the error of its numerator.");
    std::vector<Json> charts;
    for (const Overlay& overlay : overlays) {
        if (overlay.samples.size() > 1) {
            charts.push_back(overlay_chart(overlay));
        } else {
            page.warning(
                fmt::format("'{}' of {} is not overlaid: no other result has it with the same formula, edges and unit.",
                            overlay.title, overlay.samples[0].name));
        }
    }
    page.plotly_charts(charts);
}

}  // namespace hemera::report
