#include "jobs/fit/goodness.hpp"

#include <algorithm>
#include <numeric>

#include "jobs/fit/bin_likelihood.hpp"
#include "jobs/fit/matrices.hpp"
#include "jobs/fit/projection.hpp"

namespace hemera {

namespace {

/// Neighbouring bins are joined until they are worth this many expected events.
constexpr double fewest_expected = 10;

using Expectation = std::function<Numbers(const Numbers& parameters)>;

/// The index of the first bin of each group, and then the number of bins. A rest that is too small joins the last
/// group.
std::vector<std::size_t> groups_of(const Numbers& expected, double events_per_weight) {
    std::vector<std::size_t> starts{0};
    double gathered = 0;
    for (std::size_t bin = 0; bin < expected.size(); ++bin) {
        gathered += expected[bin] * events_per_weight;
        if (gathered < fewest_expected) continue;
        starts.push_back(bin + 1);
        gathered = 0;
    }
    starts.size() > 1 ? void(starts.back() = expected.size()) : starts.push_back(expected.size());
    return starts;
}

Numbers grouped(const Numbers& values, const std::vector<std::size_t>& starts) {
    Numbers sums;
    for (std::size_t i = 0; i + 1 < starts.size(); ++i)
        sums.push_back(std::accumulate(values.data() + starts[i], values.data() + starts[i + 1], 0.0));
    return sums;
}

/// The derivatives of each group's expectation by the parameters. Those that are fixed or at a limit count as
/// constants.
Matrix slopes_of(const Expectation& expectation, const FitResult& result, const std::vector<FitParameter>& given,
                 const std::vector<std::size_t>& starts) {
    const Numbers centre = grouped(expectation(result.values()), starts);
    Matrix slopes(centre.size(), Numbers(given.size()));
    for (std::size_t i = 0; i < given.size(); ++i) {
        if (given[i].is_fixed || result.parameters[i].is_at_limit) continue;
        Numbers point = result.values();
        const double size = std::max(1e-4 * result.parameters[i].error, 1e-14 * std::abs(point[i]));
        point[i] += point[i] + size < given[i].high ? size : -size;
        const Numbers moved = grouped(expectation(point), starts);
        for (std::size_t k = 0; k < centre.size(); ++k)
            slopes[k][i] = (moved[k] - centre[k]) / (point[i] - result.parameters[i].value);
    }
    return slopes;
}

Goodness tested(const FittedSample& sample, const FitResult& result, const BinComparison& bins,
                const Expectation& expectation) {
    constexpr double fewest_degrees = 0.5;
    const bool is_weighted = sample.likelihood.is_weighted(sample.number);
    const double events_per_weight = is_weighted ? std::reduce(bins.seen.begin(), bins.seen.end()) /
                                                       std::reduce(bins.squares.begin(), bins.squares.end())
                                                 : 1;
    const std::vector<std::size_t> starts = groups_of(bins.expected, events_per_weight);
    const BinComparison groups{grouped(bins.seen, starts), grouped(bins.squares, starts),
                               grouped(bins.expected, starts), grouped(bins.template_variances, starts)};
    const Matrix slopes = slopes_of(expectation, result, sample.likelihood.parameters(), starts);
    Goodness found{sample.model.card.name, ""};
    found.degrees_of_freedom = sample.model.is_extended ? 0 : -1;
    for (std::size_t k = 0; k < slopes.size(); ++k) {
        const double seen = groups.seen[k];
        const double expected = groups.expected[k];
        // Weighted events count as fewer or more unweighted ones (Bohm and Zech, Nucl. Instrum. Meth. A748 (2014) 1).
        const double weight = !is_weighted ? 1 : (seen > 0 ? groups.squares[k] / seen : 1 / events_per_weight);
        const double variance = weight * expected + groups.template_variances[k];
        found.chi2 += seen < 0 ? std::pow(seen - expected, 2) / std::max(variance, groups.squares[k])
                               : poisson_deviance(seen, expected) * expected / variance;
        found.degrees_of_freedom += 1 - scalar_product(slopes[k], times(result.covariance, slopes[k])) / variance;
    }
    found.degrees_of_freedom = std::max(found.degrees_of_freedom, 0.0);
    if (found.degrees_of_freedom > fewest_degrees) found.p_value = chi2_tail(found.chi2, found.degrees_of_freedom);
    return found;
}

Goodness goodness_of_bins(const FittedSample& sample, const FitResult& result) {
    const BinRows rows = bin_rows(sample.model, sample.data);
    const BinExpectations expectations(sample.model, *sample.data.binning);
    BinComparison bins;
    for (auto row = rows.begin(); const auto& expected : expectations.at(result.values(), rows)) {
        bins.seen.push_back(row->count);
        bins.squares.push_back(row++->variance);
        bins.expected.push_back(expected.events);
        bins.template_variances.push_back(expected.variance);
    }
    Goodness found = tested(sample, result, bins, [&](const Numbers& parameters) {
        Numbers events;
        std::ranges::transform(expectations.at(parameters, rows), std::back_inserter(events),
                               &BinExpectations::InBin::events);
        return events;
    });
    for (const std::size_t axis : sample.model.axes)
        found.observable += (found.observable.empty() ? "" : ", ") + sample.model.columns[axis].name;
    return found;
}

/// The expectation needs a fine grid, but its slopes do not.
Goodness goodness_of_projection(const FittedSample& sample, const FitResult& result, const Proposal& proposal,
                                std::size_t column) {
    constexpr std::size_t points_of_curve = 2400;
    constexpr std::size_t points_of_average = 16384;
    const Numbers& edges = sample.model.columns[column].edges;
    auto [weights, squares] = sample.likelihood.histogram(sample.number, column, edges);
    BinComparison bins{
        .seen = std::move(weights), .squares = std::move(squares), .template_variances = Numbers(edges.size() - 1)};
    const auto expected_on = [&](const ProjectionGrid& grid, const Numbers& parameters) {
        Numbers expected = projection_of(sample.model, sample.data, parameters, proposal, column, grid).shares;
        const double events = sample.events(parameters, bins.seen);
        for (double& share : expected) share *= events;
        return expected;
    };
    bins.expected = expected_on({edges, 4 + points_of_curve / bins.seen.size(), points_of_average}, result.values());
    Goodness found = tested(sample, result, bins, [&](const Numbers& parameters) {
        return expected_on({edges, 2 + points_of_curve / 8 / bins.seen.size()}, parameters);
    });
    found.observable = sample.model.columns[column].name;
    return found;
}

}  // namespace

std::vector<Goodness> goodness_of(const FittedSample& sample, const FitResult& result) {
    if (sample.data.binning) return {goodness_of_bins(sample, result)};
    if (!has_projections(sample.model, sample.data)) return {};
    const Proposal proposal(sample.model, result.values());
    std::vector<Goodness> found;
    found.reserve(sample.model.axes.size());
    for (const std::size_t column : sample.model.axes)
        found.push_back(goodness_of_projection(sample, result, proposal, column));
    return found;
}

/// This is the incomplete gamma function Q(a, x), from its series below the mean and from its continued fraction above
/// (Abramowitz and Stegun, 6.5.29 and 6.5.31).
double chi2_tail(double chi2, double degrees_of_freedom) {
    const double a = degrees_of_freedom / 2;
    const double x = chi2 / 2;
    if (!(x > 0 && a > 0)) return std::isnan(x) ? NAN : 1;
    if (std::isinf(x)) return 0;
    const double front = std::exp(a * std::log(x) - x - std::lgamma(a));
    const int terms = 200 + 10 * static_cast<int>(std::sqrt(a));
    double rest = 0;
    if (x < a + 1) {
        for (int n = terms; n > 0; --n) rest = (1 + rest) * x / (a + n);
        return 1 - front * (1 + rest) / a;
    }
    for (int n = terms; n > 0; --n) rest = n * (n - a) / (x + 2 * n + 1 - a - rest);
    return front / (x + 1 - a - rest);
}

}  // namespace hemera
