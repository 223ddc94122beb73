// The bins of a binned sample, and how events or a histogram get into them.
#pragma once

#include "io/tables/counts.hpp"
#include "jobs/fit/sample_data.hpp"

namespace hemera {

/// A grid with one axis for each of SampleModel::axes. The last axis runs fastest in a bin's number.
struct Binning {
    /// Each end of a selected interval must be among the edges.
    Binning(const SampleModel& model, Matrix axis_edges);

    /// The bin's index along each axis.
    std::vector<std::size_t> indices_of(std::size_t bin) const;

    Matrix edges;
    /// The numbers of the bins that lie in the selected intervals. These are the rows of the sample's data.
    std::vector<std::size_t> used;
    /// The number of nodes along each side of a bin, for densities that are integrated numerically.
    std::size_t points;
    /// Whether the variances of the contents differ from the contents.
    bool is_weighted = false;
};

/// One row of a binned sample's data. `Number` is double or Real.
template <class Number>
struct BinRow {
    static BinRow of(const SampleModel& model, const std::vector<Number>& columns) {
        const auto rest = columns.begin() + static_cast<std::ptrdiff_t>(2 * model.axes.size());
        return {{columns.begin(), rest}, rest[0], rest[1], rest[2], {rest + 3, columns.end()}};
    }
    std::vector<Number> columns() const {
        std::vector<Number> all = edges;
        all.insert(all.end(), {count, variance, total});
        all.insert(all.end(), fluctuations.begin(), fluctuations.end());
        return all;
    }

    /// The lower and the upper edge along each axis in turn.
    std::vector<Number> edges;
    Number count;
    Number variance;
    /// The sum of the counts of all bins, to which a density that is not extended is normalised.
    Number total;
    /// For each template with errors, the factor by which a toy has changed its simulated events. It is 1 for data.
    std::vector<Number> fluctuations;
};
using BinRows = std::vector<BinRow<double>>;

BinRows bin_rows(const SampleModel& model, const SampleData& data);
/// Replaces the bins of `data`, and fills in their totals.
void assign_bins(SampleData& data, BinRows rows);

/// The observables' own bins, with no events. A bin is split where a selected interval ends.
SampleData empty_bins(const SampleModel& model);
/// Fills events into the observables' own bins. `source` names their file in messages.
SampleData bins_of_events(const SampleModel& model, const SampleData& events, const std::string& source);
/// Takes those bins of a histogram that lie in the selected intervals.
SampleData bins_of_histogram(const SampleModel& model, const Counts& histogram, const std::string& source);

}  // namespace hemera
