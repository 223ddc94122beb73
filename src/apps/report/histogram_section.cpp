// The report's plots of the histograms that a card has defined.
#include "apps/report/sections.hpp"
#include "apps/report/stored_results.hpp"

namespace hemera::report {

void add_histograms(Page& page, const Json& result) {
    if (!result.contains("histograms")) return;
    page.heading("The card's histograms",
                 "Contents are divided by the widths of the bins. Bars are statistical errors, and a band is the "
                 "envelope of the scales.");
    page.charts(figure_in(result.at("report")).panels);
}

}  // namespace hemera::report
