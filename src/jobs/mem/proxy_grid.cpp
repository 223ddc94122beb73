#include "jobs/mem/proxy_grid.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "jobs/mem/tempering.hpp"
#include "numerics/integrate/adaptation.hpp"
#include "numerics/integrate/vegas_map.hpp"

namespace hemera {

namespace {

/// Before the hits of a search move the grid, their weights are evened out (see tempering.hpp) until their effective
/// number reaches this.
constexpr double hits_to_steer = 96;
/// With fewer hits, the grid stays as it is and the search goes on.
constexpr std::size_t fewest_hits_to_adapt = 16;
/// After a searching round that has moved the grid, the next is larger by this factor.
constexpr double search_growth = 1.4;
/// After moving the grid this many times, a search has shown all that a grid can learn from so few points.
constexpr std::size_t most_searches = 16;
/// Once a search has taken `long_search` points, half of `most_searches` suffice. Every search ends at `longest_search`
/// points.
constexpr double long_search = 6e4;
constexpr double longest_search = 2e5;
/// A round that multiplies the mean by this has met a region that the search had missed.
constexpr double surprising_growth = 3;
/// The grid learns from no less than this share of all points so far, so that noise does not undo what it knows.
constexpr double least_share_to_adapt = 0.2;

/// The share of each axis that stays uniform. If several factors are left to the grid, the integrand may have several
/// peaks, and the lesser ones are found only through this share.
double uniform_share_for(std::size_t missed_factors) {
    return std::clamp(0.02 + 0.06 * static_cast<double>(missed_factors), 0.08, 0.22);
}

/// A heuristic bound on the part of an integral that the search has missed, in units of the estimate. As a side effect,
/// this lowers the power of the tempered hits.
double hidden_multiple(TemperedHits& tempered, double hits) {
    constexpr double leading_hits = 8;
    constexpr double greatest_logarithm = 700;
    // Even a peak that has been found may have a lesser one beside it, until it rests on many points.
    constexpr double hits_to_settle = 256;
    constexpr double share_of_lesser_peak = 0.1;
    const double effective_hits = tempered.effective_hits();
    double logarithm = 2 * std::log(std::max(hits_to_steer / effective_hits, 1.0));
    // The logarithms of the leading weights differ by about 1 / power, and the peak may be a few such steps higher.
    tempered.cool_to(std::min(leading_hits, hits / 2));
    logarithm += 3 * (1 / tempered.power() - 1) + leading_hits * std::log(std::max(2 * leading_hits / hits, 1.0));
    return std::expm1(std::min(logarithm, greatest_logarithm)) +
           (effective_hits < hits_to_settle ? share_of_lesser_peak : 0);
}

/// With a single peak there is no other to lose, so the grid may close in faster: refine_grid smooths less if the
/// weights seem to be worth more points.
void sharpen(ChannelSums& sums) {
    constexpr double gain_in_points = 3;
    sums.squares /= gain_in_points;
    sums.fourth_powers /= std::pow(gain_in_points, 3);
}

}  // namespace

ProxyGrid::ProxyGrid(const RegionIntegrand& integrand)
    : dimensions_(integrand.dimensions),
      missed_factors_(integrand.missed_factors),
      edges_(uniform_edges(dimensions_)),
      findings_(integrand.recipes.size()) {}

double ProxyGrid::points_of_next_search(double first_points) const {
    return dimensions_ == 0 ? 1 : std::min<double>(first_points * growth_, Sweep::most_points);
}

void ProxyGrid::take_proxy(std::size_t point, const Estimate& proxy, double points) {
    Findings& found = findings_[point];
    const double before = found.mean;
    // Earlier rounds had worse grids, and count for less.
    found.mean += points / (points + found.points / 2) * (proxy.value - found.mean);
    found.variance += points / (points + found.points / 8) * (proxy.variance * points - found.variance);
    found.points += points;
    if (dimensions_ > 0 && !found.is_borrowed && found.mean > surprising_growth * before)
        found.hidden_bound = std::max(found.hidden_bound, found.mean * (found.mean / std::max(before, 1e-300)));
}

void ProxyGrid::take_hits(std::size_t point, std::span<const double> rows) {
    if (dimensions_ > 0) findings_[point].hits.insert(findings_[point].hits.end(), rows.begin(), rows.end());
}

void ProxyGrid::take_histograms(const WeightSums& sums, double scale) {
    histograms_.absolute_sum += std::accumulate(sums.proxy.begin(), sums.proxy.end(), 0.0) * scale;
    histograms_.squares += sums.proxy_squared * std::pow(scale, 2);
    histograms_.fourth_powers += sums.proxy_fourth * std::pow(scale, 4);
    const std::size_t bins = sums.by_bin.size() / 2;
    histograms_.absolute_by_bin.resize(bins);
    histograms_.squares_by_bin.resize(bins);
    for (std::size_t i = 0; i < bins; ++i) {
        histograms_.absolute_by_bin[i] += sums.by_bin[i] * scale;
        histograms_.squares_by_bin[i] += sums.by_bin[bins + i] * scale * scale;
    }
}

void ProxyGrid::end_search(double points, std::span<const double> shares) {
    HEMERA_EXPECT(shares.size() == findings_.size());
    constexpr double least_influence = 1e-3;
    searched_ += points;
    points_ += points;
    const bool adapts =
        std::ranges::any_of(findings_, [&](const Findings& found) { return hits_of(found) >= fewest_hits_to_adapt; });
    searches_ += adapts ? 1 : 0;
    growth_ = std::min<double>(growth_ * (adapts ? search_growth : 2), Sweep::most_points);
    const bool is_over =
        searched_ >= longest_search || searches_ >= (searched_ < long_search ? most_searches : most_searches / 2);
    ChannelSums sums;
    for (auto share = shares.begin(); Findings& found : findings_) {
        const double influence = std::max(*share++, least_influence);
        found.hidden_bound = 0;
        if (found.hits.empty()) continue;
        const auto hits = static_cast<double>(hits_of(found));
        TemperedHits tempered(found.hits, dimensions_);
        if (!is_over) found.hidden_bound = found.mean * hidden_multiple(tempered, hits);
        if (!adapts) continue;
        tempered.cool_to(std::min(hits_to_steer, hits / 2));
        sums.add(tempered.histograms(influence * tempered.effective_hits()));
        found.hits = std::vector<double>();
    }
    if (!adapts) return;
    if (missed_factors_ <= 1) sharpen(sums);
    refine_grid(edges_, sums, uniform_share_for(missed_factors_));
    histograms_ = {};
}

void ProxyGrid::end_round(double points, RoundKind kind) {
    HEMERA_EXPECT(kind != RoundKind::searching);
    points_ += points;
    if (kind != RoundKind::frozen) histograms_.points += points;
}

void ProxyGrid::borrow(std::size_t point, std::size_t guide) {
    constexpr double worth_in_points = 512;
    const Findings& lent = findings_[guide];
    findings_[point] = {.mean = lent.mean,
                        .variance = lent.variance,
                        .points = std::min(lent.points, worth_in_points),
                        .is_borrowed = true};
}

void ProxyGrid::adapt() {
    if (awaits_first_hits() || histograms_.points < least_share_to_adapt * points_) return;
    refine_grid(edges_, std::exchange(histograms_, {}), uniform_share_for(missed_factors_));
    for (Findings& found : findings_) found.hits = std::vector<double>();
}

}  // namespace hemera
