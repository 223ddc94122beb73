// The report's section on a run of `generate`: the cross section, subprocesses, diagrams and convergence.
#include <algorithm>
#include <cmath>
#include <cstdint>

#include <fmt/ranges.h>

#include "apps/report/distributions.hpp"
#include "apps/report/feynman.hpp"
#include "apps/report/sections.hpp"
#include "core/support/error.hpp"
#include "core/support/json_limits.hpp"
#include "core/support/text.hpp"

namespace hemera::report {

namespace {

/// Reads the integral from a run's JSON, whose keys differ between a cross section and a decay width.
struct Integrated {
    explicit Integrated(const Json& summary) : is_decay(summary.contains("width_gev")) {}

    double value(const Json& json) const { return json.at(is_decay ? "width_gev" : "sigma_pb").get<double>(); }
    double error(const Json& json) const { return json.at(is_decay ? "error_gev" : "error_pb").get<double>(); }
    std::string name() const { return is_decay ? "Width" : "Cross section"; }
    std::string unit() const { return is_decay ? "GeV" : "pb"; }

    bool is_decay;
};

std::string percent(double share) {
    return fmt::format("{:.{}f}%", 100 * share, std::abs(share) < 0.0995 ? 2 : 1);
}

/// A card that Hemera has written lists its processes on one line, in quotes.
std::string processes_in(const std::string& card) {
    for (const std::string_view line : lines_of(card)) {
        if (!line.starts_with("process = ")) continue;
        at_place("the card's process", [&] { check_json_limits(line); });
        const Json given = Json::parse(line.substr(line.find('=') + 1));
        return given.is_array() ? fmt::to_string(fmt::join(given.get<std::vector<std::string>>(), "; "))
                                : given.get<std::string>();
    }
    return "Events";
}

void add_summary(Page& page, const Json& summary, const Integrated& integrated) {
    std::vector<Page::Labelled> facts{
        {with_error(integrated.value(summary), integrated.error(summary)) + " " + integrated.unit(),
         integrated.name()}};
    if (summary.contains("efficiency")) {
        facts.emplace_back(fmt::to_string(summary.at("events").get<std::uint64_t>()), "Events");
        facts.emplace_back(percent(summary.at("efficiency").get<double>()), "Unweighting efficiency");
        facts.emplace_back(percent(summary.at("overweight_fraction").get<double>()), "Excess in overweights");
    }
    facts.emplace_back(fmt::format("{:.2f}", summary.at("chi2_per_dof").get<double>()), "χ²/dof of the passes");
    page.facts(facts);
    if (const auto count = summary.at("non_finite").get<std::uint64_t>(); count > 0)
        page.warning(fmt::format("{} points had no finite weight, and count as zero.", count));
}

void add_subprocesses(Page& page, const Json& summary, const Integrated& integrated) {
    std::vector<const Json*> parts;
    for (const Json& part : summary.at("subprocesses")) parts.push_back(&part);
    std::ranges::stable_sort(parts, {}, [&](const Json* part) { return -std::abs(integrated.value(*part)); });
    std::vector<Page::Row> rows{{"Subprocesses", integrated.unit(), "Share"}};
    for (const Json* part : parts) {
        rows.push_back({fmt::to_string(fmt::join(part->at("names").get<std::vector<std::string>>(), ",\u2003")),
                        with_error(integrated.value(*part), integrated.error(*part)),
                        percent(integrated.value(*part) / integrated.value(summary))});
    }
    page.heading(integrated.name() + " by subprocess", "Those of one row share their amplitude.");
    page.table(rows);
}

void add_convergence(Page& page, const Json& summary, const Integrated& integrated) {
    const Json& passes = summary.at("report").at("passes");
    if (passes.empty()) return;
    Figure::Panel estimates{.title = "Estimate of each pass",
                            .x_label = "pass",
                            .y_label = integrated.unit(),
                            .y_axis = Figure::YAxis::fitted};
    Figure::Panel spreads{
        .title = "Relative error of a single point", .x_label = "pass", .y_label = "error × √points / value"};
    const double total = integrated.value(summary);
    estimates.curves.push_back({.name = "result",
                                .x = {0.5, static_cast<double>(passes.size()) + 0.5},
                                .y = {total - integrated.error(summary)},
                                .style = Figure::Style::band,
                                .y_upper = {total + integrated.error(summary)}});
    for (const bool counts : {true, false}) {
        Figure::Curve estimate{.name = counts ? "measuring" : "adapting", .style = Figure::Style::points};
        Figure::Curve spread = estimate;
        for (std::size_t i = 0; i < passes.size(); ++i) {
            const Json& pass = passes.at(i);
            if (pass.at("counts").get<bool>() != counts) continue;
            estimate.x.push_back(static_cast<double>(i + 1));
            estimate.y.push_back(pass.at("value").get<double>());
            estimate.errors.push_back(pass.at("error").get<double>());
            spread.y.push_back(estimate.errors.back() * std::sqrt(pass.at("points").get<double>()) / std::abs(total));
        }
        spread.x = estimate.x;
        estimates.curves.push_back(std::move(estimate));
        spreads.curves.push_back(std::move(spread));
    }
    page.heading("Convergence", fmt::format("Of {} points in all, those of the adapting passes do not count.",
                                            summary.at("evaluations").get<std::uint64_t>()));
    page.charts({estimates, spreads});
}

void add_diagrams(Page& page, const Json& diagrams) {
    std::vector<Page::Labelled> drawings;
    for (const Json& stored : diagrams) {
        Diagram diagram{stored.at("incoming").get<std::size_t>(), {}};
        for (const Json& line : stored.at("lines"))
            diagram.lines.push_back({.legs = LegSet::from_bits(line.at(0).get<std::uint32_t>()),
                                     .name = line.at(1).get<std::string>(),
                                     .spin = line.at(2).get<int>(),
                                     .has_colour = line.at(3).get<bool>(),
                                     .arrow = line.at(4).get<int>()});
        drawings.emplace_back(feynman_svg(diagram), fmt::format("{} · {}", stored.at("subprocess").get<std::string>(),
                                                                percent(stored.at("share").get<double>())));
    }
    if (drawings.empty()) return;
    page.heading("Leading diagrams",
                 "Each stands for all that have its propagators' masses, also with like particles swapped. Diagrams "
                 "interfere, so a share is the weight that the integration gave to their channel.");
    page.drawings(drawings);
}

}  // namespace

void add_generation(Page& page, const std::string& source, const Json& summary, const std::string& card,
                    const std::optional<std::filesystem::path>& events, Reporter& reporter) {
    page.section(processes_in(card), source);
    const Integrated integrated(summary);
    if (!summary.is_null()) {
        add_summary(page, summary, integrated);
        add_histograms(page, summary);
        add_subprocesses(page, summary, integrated);
        add_diagrams(page, summary.at("report").at("diagrams"));
    }
    if (events) {
        const EventSample sample(events->filename(), *events);
        add_distributions(page, {&sample, 1}, reporter);
    }
    if (!summary.is_null()) add_convergence(page, summary, integrated);
    page.card(card);
}

}  // namespace hemera::report
