// The section of a report on a card that was derived from simulation.
#include <fmt/format.h>

#include "apps/report/sections.hpp"
#include "apps/report/stored_results.hpp"

namespace hemera::report {

void add_derivation(Page& page, const std::string& source, const Json& result) {
    const auto count = [](const Json& json, const char* key) {
        return fmt::to_string(json.at(key).get<std::uint64_t>());
    };
    page.section("Derived detector", source);
    page.facts({{count(result, "entries"), "Entries"},
                {count(result, "fitted"), "Events fitted"},
                {count(result, "held_out"), "Events held out"}});
    if (result.at("held_out") == 0) page.warning("No event was held out, so the fits are tested on their own events.");
    std::vector<Page::Row> rows{{"Fit", "Form", "Entries", "Tested on", "χ²", "Degrees of freedom"}};
    for (const Json& fit : result.at("fits")) {
        rows.push_back({fit.at("name").get<std::string>(), fit.at("form").get<std::string>(), count(fit, "entries"),
                        count(fit, "tested"), fmt::format("{:.1f}", number_or_nan(fit.at("chi2"))), count(fit, "dof")});
    }
    page.table(rows);
    page.heading("Simulation and fits", "Each fit is shown as it looks after the selection.");
    page.charts(figure_in(result.at("report")).panels);
    page.card(result.at("report").at("card").get<std::string>());
}

}  // namespace hemera::report
