// Reads the observables of a fit's card, and its named ranges.
#pragma once

#include <optional>

#include "io/toml/entry.hpp"
#include "numerics/density/interval.hpp"

namespace hemera {

/// One number that a density needs of each event: an observable, or a field on which the density is conditional.
struct DataColumn {
    std::string name;
    /// The formula that computes the number from the fields of the data file. It is often just a field's name.
    UserFormula source;
    /// The range from the first to the last of the `intervals`. A plain field has none.
    std::optional<Interval> range{};
    /// The intervals that [observables] gives. Events outside them are left out.
    Intervals intervals{};
    /// The parts of those that the sample's `select` leaves. Densities are normalised over these.
    Intervals selected{};
    /// The edges of the bins of plots and of binned fits, which span the range.
    std::vector<double> edges{};
    /// Whether the column holds the logarithm of its source, which is then taken only once, as the data are read.
    bool is_logarithm = false;
};

DataColumn read_observable(const Entry& entry);

Interval finite_range(const Entry& entry);
/// Reads one range, or a list of ranges that do not overlap.
Intervals finite_ranges(const Entry& entry);

std::vector<double> even_edges(const Interval& range, std::size_t bins);
/// The bin that holds x. Each bin includes its lower edge, and the first and the last also hold all beyond them.
std::size_t bin_of(const std::vector<double>& edges, double x);

}  // namespace hemera
