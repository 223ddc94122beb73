#include "jobs/fit/hidden_cuts.hpp"

#include <algorithm>

#include "jobs/fit/projection.hpp"
#include "jobs/fit/selected_range.hpp"

namespace hemera {

namespace {

constexpr std::size_t bins_for_gaps = 256;
/// A gap with this many expected events is empty by chance once in 1e11 times.
constexpr double telling_events = 25;

/// A series of empty bins, from `first` up to but not including `end`.
struct EmptyBins {
    std::size_t first;
    std::size_t end;
};

std::vector<EmptyBins> empty_runs(const Numbers& contents) {
    std::vector<EmptyBins> runs;
    for (std::size_t bin = 0; bin < contents.size(); ++bin) {
        if (contents[bin] != 0) continue;
        if (runs.empty() || runs.back().end != bin) runs.push_back({bin, bin});
        ++runs.back().end;
    }
    return runs;
}

/// Whether no two filled bins are neighbours. That is typical of counts and of rounded values, whose gaps mean nothing.
bool has_only_lone_bins(const Numbers& contents) {
    return std::ranges::adjacent_find(contents, [](double a, double b) { return a != 0 && b != 0; }) == contents.end();
}

}  // namespace

void find_hidden_cuts(const SampleModel& model, const SampleData& data, std::size_t sample, Likelihood& likelihood,
                      const Numbers& parameters, std::vector<std::string>& warnings) {
    constexpr std::size_t most_gaps = 8;
    const EntryCounts& entry_counts = likelihood.entry_counts()[sample];
    if (data.binning || entry_counts.unselected == 0 || !model.selection_warnings.empty() ||
        !has_projections(model, data))
        return;
    const Proposal proposal(model, parameters);
    for (const std::size_t index : model.density->observables) {
        const DataColumn& column = model.columns[index];
        const Numbers edges = even_edges(*column.range, bins_for_gaps);
        const Numbers contents = likelihood.histogram(sample, index, edges).squares;
        const auto runs = empty_runs(contents);
        if (runs.empty() || has_only_lone_bins(contents)) continue;
        const Numbers shares = projection_of(model, data, parameters, proposal, index, {edges, 2}).shares;
        Intervals gaps;
        double missing = 0;
        for (const auto& [first, end] : runs) {
            double expected = 0;
            for (std::size_t bin = first; bin < end; ++bin)
                expected += shares[bin] * static_cast<double>(entry_counts.kept);
            if (!(expected > telling_events)) continue;
            gaps.push_back({edges[first], edges[end]});
            missing += expected;
        }
        if (gaps.empty() || gaps.size() > most_gaps) continue;
        warnings.push_back(fmt::format(
            "{0}: no event has {1} in {2}, where the fit expects {3:.0f}. If `select` or the weight removes them, the "
            "fit is biased, since the density is normalised over the range {4}. Then cut on {1} itself in `select`.",
            model.card.density->place(), column.name, intervals_text(gaps), missing, intervals_text(column.selected)));
    }
}

}  // namespace hemera
