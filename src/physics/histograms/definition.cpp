#include "physics/histograms/definition.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/support/error.hpp"

namespace hemera {

namespace {

constexpr std::size_t most_histograms = 500;
constexpr std::size_t most_cells = 20'000;
constexpr double greatest_edge = 1e100;

std::vector<double> rising_numbers(const Entry& list, std::string_view expected) {
    std::vector<double> numbers;
    for (const Entry& element : list.elements()) numbers.push_back(element.between(-greatest_edge, greatest_edge));
    if (numbers.size() < 2 || std::ranges::adjacent_find(numbers, std::greater_equal()) != numbers.end())
        list.fail(expected);
    return numbers;
}

std::vector<double> regular_edges(const Entry& bins, const Entry& range, bool is_logarithmic) {
    constexpr const char* expected = "a lower and a higher limit, such as [0, 500]";
    const std::vector<double> limits = rising_numbers(range, expected);
    if (limits.size() != 2) range.fail(expected);
    if (is_logarithmic && limits[0] <= 0) range.fail("above zero for logarithmic bins");
    const std::size_t count = bins.whole(1, most_cells);
    std::vector<double> edges(count + 1, limits[1]);
    for (std::size_t i = 0; i < count; ++i) {
        const auto steps = static_cast<double>(i);
        edges[i] = is_logarithmic ? limits[0] * std::pow(limits[1] / limits[0], steps / static_cast<double>(count))
                                  : limits[0] + (limits[1] - limits[0]) * steps / static_cast<double>(count);
    }
    if (std::ranges::adjacent_find(edges, std::greater_equal()) != edges.end()) range.fail("wide enough for its bins");
    return edges;
}

/// The keys of the second axis have the prefix "y_".
HistogramAxis axis_in(const Entry& table, const Entry& formula, const std::string& prefix) {
    const Entry* const bins = table.find(prefix + "bins");
    const Entry* const range = table.find(prefix + "range");
    const Entry* const edges = table.find(prefix + "edges");
    const Entry* const log = table.find(prefix + "log");
    if (edges != nullptr ? bins != nullptr || range != nullptr || log != nullptr : bins == nullptr || range == nullptr)
        throw InputError(
            "{0}: the histogram '{1}' needs either {2}bins and {2}range, with {2}log if you wish, or {2}edges alone.",
            formula.place(), table.name(), prefix);
    const bool is_logarithmic = log != nullptr && log->flag();
    return {formula.formula(),
            edges != nullptr ? rising_numbers(*edges, "two or more rising numbers, such as [0, 50, 200]")
                             : regular_edges(*bins, *range, is_logarithmic),
            is_logarithmic};
}

HistogramDefinition definition_in(const Entry& table) {
    if (!table.is_table()) table.fail("a table. Name each histogram, as in [histograms.pt_z]");
    table.allow_only(
        {"x", "bins", "range", "log", "edges", "y", "y_bins", "y_range", "y_log", "y_edges", "select", "accuracy"});
    HistogramDefinition definition{table.identifier(), {axis_in(table, table.required("x"), "")}};
    if (const Entry* const y = table.find("y")) definition.axes.push_back(axis_in(table, *y, "y_"));
    for (const Entry& member : table.members()) {
        if (member.name().starts_with("y_") && definition.axes.size() == 1)
            throw InputError("{}: {} needs a second formula. Give y, or remove it.", member.place(), member.key());
    }
    if (const Entry* const select = table.find("select")) definition.select = select->formula();
    if (const Entry* const accuracy = table.find("accuracy")) definition.accuracy = accuracy->between(1e-5, 0.5);
    if (definition.cells() > most_cells)
        throw InputError("{}: the histogram '{}' has more than {} bins. Give it fewer.",
                         definition.axes[0].formula.place, definition.name, most_cells);
    return definition;
}

}  // namespace

bool HistogramDefinition::is_flow(std::size_t cell) const {
    for (auto axis = axes.rbegin(); axis != axes.rend(); cell /= axis++->cells()) {
        if (cell % axis->cells() == 0 || cell % axis->cells() > axis->bins()) return true;
    }
    return false;
}

std::string HistogramDefinition::range_of(std::size_t cell) const {
    std::string text;
    for (auto axis = axes.rbegin(); axis != axes.rend(); cell /= axis++->cells()) {
        const std::size_t upper = cell % axis->cells();
        text = fmt::format("[{:.4g}, {:.4g}){}{}", axis->edges[upper - 1], axis->edges[upper],
                           text.empty() ? "" : " x ", text);
    }
    return text;
}

HistogramDefinitions histograms_in(const Entry& entries) {
    const Entry* const tables = entries.find("histograms");
    if (tables == nullptr) return {};
    if (!tables->is_table()) tables->fail("tables with names, such as [histograms.pt_z]");
    if (tables->members().size() > most_histograms) tables->fail(fmt::format("at most {} tables", most_histograms));
    HistogramDefinitions definitions;
    std::ranges::transform(tables->members(), std::back_inserter(definitions), definition_in);
    return definitions;
}

std::string histogram_tables_text(const Entry& entries) {
    std::string text;
    for (const HistogramDefinition& definition : histograms_in(entries)) {
        text += fmt::format("\n[histograms.{}]\n", definition.name);
        for (const Entry& member : entries.required("histograms").required(definition.name).members())
            text += fmt::format("{} = {}\n", member.name(), member.as_value());
    }
    return text;
}

}  // namespace hemera
