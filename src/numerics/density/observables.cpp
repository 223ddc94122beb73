#include "numerics/density/observables.hpp"

#include <algorithm>
#include <cmath>

#include "numerics/density/counts_entry.hpp"

namespace hemera {

Interval finite_range(const Entry& entry) {
    const std::vector<Entry> ends = entry.elements();
    if (ends.size() != 2 || !(ends[0].number() < ends[1].number()) || std::isinf(ends[1].number() - ends[0].number()))
        entry.fail("a finite range, as [0, 10]");
    return {ends[0].number(), ends[1].number()};
}

Intervals finite_ranges(const Entry& entry) {
    constexpr std::size_t most_ranges = 32;
    const std::vector<Entry> listed = entry.elements();
    if (listed.empty() || !listed[0].is_list()) return {finite_range(entry)};
    if (listed.size() > most_ranges) entry.fail(fmt::format("at most {} ranges", most_ranges));
    Intervals found;
    std::ranges::transform(listed, std::back_inserter(found), finite_range);
    std::ranges::sort(found);
    const auto overlap = [](const Interval& one, const Interval& next) { return next[0] < one[1]; };
    if (std::ranges::adjacent_find(found, overlap) != found.end()) entry.fail("ranges that do not overlap");
    return found;
}

DataColumn read_observable(const Entry& entry) {
    constexpr std::size_t usual_bins = 50;
    constexpr std::size_t most_bins = 20000;
    DataColumn column{entry.identifier(), {entry.name(), entry.place()}};
    const Entry* bins = entry.is_table() ? entry.find("bins") : nullptr;
    if (entry.is_table()) {
        entry.allow_only({"range", "from", "bins"});
        if (const Entry* from = entry.find("from")) column.source = from->formula();
    }
    if (bins != nullptr && bins->is_list()) column.edges = rising_edges(*bins);
    const bool has_only_edges = !column.edges.empty() && entry.find("range") == nullptr;
    column.selected = column.intervals = has_only_edges
                                             ? Intervals{{column.edges.front(), column.edges.back()}}
                                             : finite_ranges(entry.is_table() ? entry.required("range") : entry);
    const Interval range = column.range.emplace(Interval{column.intervals.front()[0], column.intervals.back()[1]});
    if (column.edges.empty()) {
        column.edges = even_edges(range, bins != nullptr ? bins->whole(1, most_bins) : usual_bins);
    } else if (column.edges.front() != range[0] || column.edges.back() != range[1] ||
               column.edges.size() > most_bins + 1) {
        bins->fail(
            fmt::format("the edges of up to {} bins from {} to {}, like the range", most_bins, range[0], range[1]));
    }
    return column;
}

/// The product comes before the quotient, so that edges which are round numbers are exact.
std::vector<double> even_edges(const Interval& range, std::size_t bins) {
    std::vector<double> edges(bins + 1, range[1]);
    for (std::size_t i = 0; i < bins; ++i)
        edges[i] = range[0] + (range[1] - range[0]) * static_cast<double>(i) / static_cast<double>(bins);
    return edges;
}

/// Most bins are even, so a guess usually saves the search.
std::size_t bin_of(const std::vector<double>& edges, double x) {
    const auto bins = static_cast<double>(edges.size() - 1);
    const double along = (x - edges.front()) / (edges.back() - edges.front()) * bins;
    const auto guess = static_cast<std::size_t>(static_cast<std::int64_t>(std::clamp(along, 0.0, bins - 1)));
    if (edges[guess] <= x && x < edges[guess + 1]) return guess;
    return std::upper_bound(edges.begin() + 1, edges.end() - 1, x) - edges.begin() - 1;
}

}  // namespace hemera
