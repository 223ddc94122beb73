// Formats histograms for YODA. A bin's sum of squared weights is its variance, its moments are those of its centre, and
// its number of entries is that of equal weights with the same relative error.
#include <algorithm>

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "physics/histograms/histogram_files.hpp"

namespace hemera {

namespace {

/// The annotations are YAML, of which JSON's strings are a part.
std::string annotation(std::string_view key, const std::string& text) {
    return fmt::format("{}: {}\n", key,
                       nlohmann::json(text).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace));
}

/// An underflow or overflow is placed at its edge.
double centre_of(const HistogramAxis& axis, std::size_t cell) {
    return (axis.edges[std::max<std::size_t>(cell, 1) - 1] + axis.edges[std::min(cell, axis.bins())]) / 2;
}

/// The numbers of a cell's row, without its edges and its entries.
std::vector<double> moments_of(const HistogramDefinition& definition, const Histogram::Contents& contents,
                               std::size_t cell) {
    const double w = contents.values[cell];
    const double x = centre_of(definition.axes[0], cell / (definition.cells() / definition.axes[0].cells()));
    if (definition.axes.size() == 1) return {w, contents.variances[cell], w * x, w * x * x};
    const double y = centre_of(definition.axes[1], cell % definition.axes[1].cells());
    return {w, contents.variances[cell], w * x, w * x * x, w * y, w * y * y, w * x * y};
}

std::string yoda_row(const std::string& start, const std::vector<double>& moments) {
    return fmt::format("{}\t{}\t{}\n", start, fmt::join(moments, "\t"),
                       moments[1] > 0 ? moments[0] * moments[0] / moments[1] : 0);
}

std::string yoda_rows(const HistogramDefinition& definition, const Histogram::Contents& contents) {
    const bool is_plane = definition.axes.size() == 2;
    const HistogramAxis& last = definition.axes.back();
    const auto edges = [](const HistogramAxis& axis, std::size_t cell) {
        return fmt::format("{}\t{}", axis.edges[cell - 1], axis.edges[cell]);
    };
    std::vector<double> total(moments_of(definition, contents, 0).size());
    std::string flows;
    std::string bins;
    for (std::size_t cell = 0; cell < definition.cells(); ++cell) {
        const std::vector<double> moments = moments_of(definition, contents, cell);
        std::ranges::transform(total, moments, total.begin(), std::plus());
        if (!definition.is_flow(cell)) {
            const std::string outer = is_plane ? edges(definition.axes[0], cell / last.cells()) + "\t" : "";
            bins += yoda_row(outer + edges(last, cell % last.cells()), moments);
        } else if (!is_plane) {
            flows += yoda_row(cell == 0 ? "Underflow\tUnderflow" : "Overflow\tOverflow", moments);
        }
    }
    const std::string columns =
        is_plane ? "sumw\t sumw2\t sumwx\t sumwx2\t sumwy\t sumwy2\t sumwxy" : "sumw\t sumw2\t sumwx\t sumwx2";
    return fmt::format("# ID\t ID\t {0}\t numEntries\n{1}{2}# xlow\t xhigh\t {3}{0}\t numEntries\n{4}", columns,
                       yoda_row("Total\tTotal", total), flows, is_plane ? "ylow\t yhigh\t " : "", bins);
}

}  // namespace

std::string histograms_yoda(const HistogramSet& set) {
    std::string text;
    for (const auto& [definition, by_weight] : set.histograms) {
        const std::size_t axes = definition.axes.size();
        for (std::size_t weight = 0; weight < by_weight.size(); ++weight) {
            // Rivet appends the name of a further weight in brackets.
            std::string id = weight > 0 ? set.weights[weight - 1].id : "";
            std::ranges::replace_if(id, [](char sign) { return sign <= ' ' || sign == '[' || sign == ']'; }, '_');
            const std::string path = fmt::format("/HEMERA/{}{}", definition.name, weight > 0 ? "[" + id + "]" : "");
            text += fmt::format("BEGIN YODA_HISTO{0}D_V2 {1}\nPath: {1}\nType: Histo{0}D\n", axes, path);
            text += annotation("Title", definition.select ? definition.select->text : "");
            text += annotation("XLabel", definition.axes[0].formula.text);
            if (axes == 2) text += annotation("YLabel", definition.axes[1].formula.text);
            text += fmt::format("---\n{}END YODA_HISTO{}D_V2\n\n", yoda_rows(definition, by_weight[weight]), axes);
        }
    }
    return text;
}

}  // namespace hemera
