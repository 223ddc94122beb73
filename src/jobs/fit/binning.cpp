#include "jobs/fit/binning.hpp"

#include <algorithm>
#include <numeric>

#include "numerics/density/template.hpp"

namespace hemera {

namespace {

constexpr double most_bins = 1 << 20;

/// The index of the edge that is at x, up to rounding.
std::optional<std::size_t> edge_at(const Numbers& edges, double x) {
    const std::size_t bin = bin_of(edges, x);
    for (const std::size_t i : {bin, bin + 1}) {
        if (std::abs(edges[i] - x) <= edge_tolerance * (edges[bin + 1] - edges[bin])) return i;
    }
    return std::nullopt;
}

bool holds(const Intervals& intervals, double x) {
    return std::ranges::any_of(intervals, [&](const Interval& each) { return each[0] <= x && x <= each[1]; });
}

/// Moves the edges that are at the ends of the selected intervals exactly onto those.
Numbers aligned_edges(Numbers edges, const DataColumn& column, const std::string& source) {
    for (const Interval& interval : column.selected) {
        for (const double end : interval) {
            const std::optional<std::size_t> edge = edge_at(edges, end);
            if (!edge) {
                const std::size_t bin = bin_of(edges, end);
                throw InputError(
                    "{}: the range of {} ends at {}, which is no edge of the bins. The nearest are {} and {}. "
                    "End the range at one of them.",
                    source, column.name, end, edges[bin], edges[bin + 1]);
            }
            edges[*edge] = end;
        }
    }
    return edges;
}

Matrix own_edges(const SampleModel& model) {
    Matrix all;
    for (const std::size_t axis : model.axes) {
        Numbers& edges = all.emplace_back(model.columns[axis].edges);
        for (const Interval& interval : model.columns[axis].selected) {
            for (const double end : interval) {
                if (!edge_at(edges, end) && !model.card.has_counts)
                    edges.insert(std::ranges::upper_bound(edges, end), end);
            }
        }
    }
    return all;
}

Counts empty_histogram(const SampleModel& model) {
    Counts histogram{own_edges(model), {}, {}, true};
    double bins = 1;
    for (const Numbers& edges : histogram.edges) bins *= static_cast<double>(edges.size() - 1);
    if (bins > most_bins)
        model.card.density->fail(fmt::format("of at most {} bins in all, for a binned fit", most_bins));
    histogram.contents.resize(static_cast<std::size_t>(bins));
    histogram.variances = histogram.contents;
    return histogram;
}

/// Errors that were printed with few digits still count as those of unweighted events.
bool has_weights(const BinRows& rows) {
    constexpr double tolerance = 0.02;
    return std::ranges::any_of(rows, [](const BinRow<double>& row) {
        return row.count != 0 && std::abs(row.variance - row.count) > tolerance * row.count;
    });
}

/// The errors of a template would be correlated between the parts of a bin that the data's edges cut.
void require_whole_template_bins(const SampleModel& model, const BinRows& rows) {
    for (const Template* simulated : model.templates) {
        const Numbers& edges = simulated->edges();
        for (const BinRow<double>& row : std::span(rows).first(simulated->has_errors ? rows.size() : 0)) {
            for (const double edge : row.edges) {
                if (edge < edges.front() || edge > edges.back() || edge_at(edges, edge)) continue;
                throw InputError(
                    "{}: the data have an edge at {}, which cuts a bin of the template '{}'. Give the "
                    "observable the template's `bins`, or set errors = false.",
                    simulated->place, edge, simulated->name);
            }
        }
    }
}

void require_bin_centre(const DataColumn& column, const Numbers& edges, double x, const std::string& source) {
    const std::size_t bin = bin_of(edges, x);
    if (std::abs(x - std::midpoint(edges[bin], edges[bin + 1])) <= 0.05 * (edges[bin + 1] - edges[bin])) return;
    throw InputError(
        "{}: with `counts`, each row is the centre of a bin, but {} = {} lies off centre in that from {} to "
        "{}. Give the observable the `range` and the `bins` of the data.",
        source, column.name, x, edges[bin], edges[bin + 1]);
}

}  // namespace

Binning::Binning(const SampleModel& model, Matrix axis_edges) : edges(std::move(axis_edges)) {
    std::size_t bins = 1;
    double widest = 0;
    for (std::size_t axis = 0; axis < edges.size(); ++axis) bins *= edges[axis].size() - 1;
    for (std::size_t bin = 0; bin < bins; ++bin) {
        bool is_used = true;
        double share = 0;
        for (std::size_t axis = 0; const std::size_t i : indices_of(bin)) {
            const Intervals& selected = model.columns[model.axes[axis]].selected;
            is_used = is_used && holds(selected, std::midpoint(edges[axis][i], edges[axis][i + 1]));
            share = std::max(share, (edges[axis][i + 1] - edges[axis][i]) / length_of(selected));
            ++axis;
        }
        if (!is_used) continue;
        used.push_back(bin);
        widest = std::max(widest, share);
    }
    // The nodes are about as dense as those of a formula's normalisation, as far as the kernel's size allows.
    const std::size_t rule = std::min<std::size_t>(edges.size(), 3) - 1;
    const double wanted = std::ceil(widest * std::array{2048.0, 96.0, 24.0}[rule]);
    points = static_cast<std::size_t>(
        std::clamp(wanted, std::array{4.0, 3.0, 2.0}[rule], std::array{96.0, 12.0, 5.0}[rule]));
}

std::vector<std::size_t> Binning::indices_of(std::size_t bin) const {
    std::vector<std::size_t> indices(edges.size());
    for (std::size_t axis = edges.size(); axis-- > 0; bin /= edges[axis].size() - 1)
        indices[axis] = bin % (edges[axis].size() - 1);
    return indices;
}

BinRows bin_rows(const SampleModel& model, const SampleData& data) {
    BinRows rows;
    for (const Numbers& columns : data.rows()) rows.push_back(BinRow<double>::of(model, columns));
    return rows;
}

void assign_bins(SampleData& data, BinRows rows) {
    EntryCounts counts;
    double total = 0;
    for (const BinRow<double>& row : rows) {
        total += row.count;
        counts.weights += std::abs(row.count);
        counts.squares += row.variance;
    }
    Matrix columns;
    for (BinRow<double>& row : rows) {
        row.total = total;
        columns.push_back(row.columns());
    }
    data.assign(columns);
    const double events =
        data.binning->is_weighted ? std::pow(counts.weights.value(), 2) / counts.squares.value() : total;
    counts.in_subsample = counts.kept =
        events > 0 ? static_cast<std::uint64_t>(std::clamp(std::round(events), 1.0, 1e18)) : 0;
    data.entry_counts = std::move(counts);
}

SampleData empty_bins(const SampleModel& model) {
    return bins_of_histogram(model, empty_histogram(model), model.card.density->place());
}

SampleData bins_of_events(const SampleModel& model, const SampleData& events, const std::string& source) {
    Counts histogram = empty_histogram(model);
    for (const SampleData::Block& block : events.blocks) {
        for (std::size_t event = 0; event < block.events; ++event) {
            std::size_t bin = 0;
            for (auto edges = histogram.edges.begin(); const std::size_t column : model.axes) {
                const double x = events.at(block, event, column);
                if (model.card.has_counts) require_bin_centre(model.columns[column], *edges, x, source);
                // An event on the upper end of an interval belongs to the bin below it.
                const bool is_at_end = std::ranges::count(model.columns[column].selected, x,
                                                          [](const Interval& each) { return each[1]; }) > 0;
                const std::size_t along = bin_of(*edges, x);
                bin = bin * (edges->size() - 1) + (is_at_end && along > 0 && x == (*edges)[along] ? along - 1 : along);
                ++edges;
            }
            const double weight = model.card.weight ? events.at(block, event, events.columns() - 1) : 1;
            if (model.card.has_counts && weight < 0)
                throw InputError("{}: a count is negative, {}. For weighted events, use `weight`.", source, weight);
            histogram.contents[bin] += weight;
            histogram.variances[bin] += model.card.has_counts ? weight : weight * weight;
        }
    }
    SampleData bins = bins_of_histogram(model, histogram, source);
    if (model.card.has_counts) return bins;
    bins.entry_counts.in_subsample = bins.entry_counts.kept = events.entry_counts.kept;
    bins.entry_counts.unselected = events.entry_counts.unselected;
    bins.entry_counts.out_of_range = events.entry_counts.out_of_range;
    return bins;
}

SampleData bins_of_histogram(const SampleModel& model, const Counts& histogram, const std::string& source) {
    if (static_cast<double>(histogram.contents.size()) > most_bins)
        throw InputError("{}: a fit takes at most {} bins. Use wider ones.", source, most_bins);
    Matrix edges;
    for (const std::size_t axis : model.axes)
        edges.push_back(aligned_edges(histogram.edges[edges.size()], model.columns[axis], source));
    Binning binning(model, std::move(edges));
    BinRows rows;
    double outside = 0;
    for (const double content : histogram.contents) outside += std::isnan(content) ? 0 : content;
    for (const std::size_t bin : binning.used) {
        BinRow<double>& row = rows.emplace_back(BinRow<double>{
            {}, histogram.contents[bin], histogram.variances[bin], 0, Numbers(model.uncertain_templates, 1)});
        for (auto own = binning.edges.begin(); const std::size_t i : binning.indices_of(bin)) {
            row.edges.insert(row.edges.end(), {(*own)[i], (*own)[i + 1]});
            ++own;
        }
        if (std::isnan(row.count))
            throw InputError(
                "{}: the bin from {} to {} is not listed. List it, with 0 if it is empty, or leave it out of "
                "the observable's ranges.",
                source, row.edges[0], row.edges[1]);
        if (row.count < 0 && !histogram.has_variances)
            throw InputError(
                "{}: the bin from {} to {} has a negative count, {}. If the events have weights, give the bins' "
                "variances too.",
                source, row.edges[0], row.edges[1], row.count);
        outside -= row.count;
    }
    binning.is_weighted = has_weights(rows);
    if (binning.is_weighted && model.uncertain_templates > 0)
        throw InputError(
            "{}: the data are weighted, and the errors of templates are only taken with unweighted data. "
            "Give the data without variances, or the templates errors = false.",
            source);
    if (!binning.is_weighted) {
        for (BinRow<double>& row : rows) row.variance = row.count;
    }
    require_whole_template_bins(model, rows);
    SampleData data(rows.at(0).columns().size(), rows.size());
    data.binning = std::make_shared<const Binning>(std::move(binning));
    assign_bins(data, std::move(rows));
    data.entry_counts.out_of_range = static_cast<std::uint64_t>(std::clamp(std::round(outside), 0.0, 1e18));
    return data;
}

}  // namespace hemera
