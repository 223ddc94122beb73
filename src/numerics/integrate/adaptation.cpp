#include "numerics/integrate/adaptation.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace hemera {

namespace {

constexpr std::size_t bins = Sampler::bins;

/// Smoothing joins bins until they hold this many points of equal weight.
constexpr double points_per_feature = 40;
/// This share of the channel weights stays equal, which bounds the weights where a pass saw little.
constexpr double equal_channel_share = 0.05;
/// In one pass, a channel weight moves this share of the way toward its target.
constexpr double channel_step = 0.7;

double sum_of(std::span<const double> values) {
    return std::accumulate(values.begin(), values.end(), 0.0);
}

/// Gives each bin the mean of its neighbourhood, divided by the overall mean. With few `effective_points` the
/// neighbourhood is wider, and the result is drawn toward 1.
std::vector<double> smoothed(std::span<const double> histogram, double effective_points) {
    const double reach = std::clamp(bins * points_per_feature / effective_points / 2, 2.0, bins / 3.0);
    const double local_points = effective_points * reach / bins;
    const double trust = local_points / (local_points + 1.5);
    const double mean = sum_of(histogram) / bins;
    std::vector<double> result;
    for (std::size_t bin = 0; bin < bins; ++bin) {
        double sum = 0;
        double norm = 0;
        const auto steps = static_cast<std::size_t>(reach);
        for (std::size_t other = bin - std::min(bin, steps); other < std::min(bins, bin + steps + 1); ++other) {
            const double weight = reach - std::abs(static_cast<double>(bin) - static_cast<double>(other));
            sum += weight * histogram[other];
            norm += weight;
        }
        result.push_back(trust * sum / (norm * mean) + 1 - trust);
    }
    return result;
}

/// Sets the inner edges so that each bin holds an equal part of `importance`, which is given between `old` edges.
void place_edges(std::span<double> edges, const std::vector<double>& old, const std::vector<double>& importance) {
    const double total = sum_of(importance);
    std::size_t bin = 0;
    double below = 0;
    for (std::size_t edge = 1; edge < bins; ++edge) {
        const double target = total * static_cast<double>(edge) / bins;
        while (bin + 1 < importance.size() && below + importance[bin] < target) below += importance[bin++];
        edges[edge] = old[bin] + (old[bin + 1] - old[bin]) * (target - below) / importance[bin];
    }
}

/// Moves the edges so that the density of points follows `importance`, mixed with a uniform density.
void rebin(std::span<double> edges, std::vector<double> importance, double uniform_share) {
    const double total = sum_of(importance);
    for (std::size_t bin = 0; bin < bins; ++bin) {
        importance[bin] = (1 - uniform_share) * importance[bin] / total + uniform_share * (edges[bin + 1] - edges[bin]);
    }
    place_edges(edges, {edges.begin(), edges.end()}, importance);
}

/// A bin that reaches from an empty stretch just across a cut has rare and huge weights, which a pass may never see.
/// So where neighbours differ much, a bin's width is limited to that of any other plus the distance between them.
void grade(std::span<double> edges) {
    constexpr double greatest_ratio = 5;
    constexpr double steps_per_bin = 4;
    std::vector<double> widths(bins);
    for (std::size_t bin = 0; bin < bins; ++bin) widths[bin] = edges[bin + 1] - edges[bin];
    const auto differ = [](double a, double b) { return std::max(a, b) > greatest_ratio * std::min(a, b); };
    if (std::ranges::adjacent_find(widths, differ) == widths.end()) return;

    // The limits at a bin's lower edge from the bins below it, and at its upper edge from those above.
    std::vector<double> from_below(bins, 1);
    std::vector<double> from_above(bins, 1);
    for (std::size_t bin = 1; bin < bins; ++bin) {
        from_below[bin] = std::min(widths[bin - 1], from_below[bin - 1] + widths[bin - 1]);
        from_above[bins - 1 - bin] = std::min(widths[bins - bin], from_above[bins - bin] + widths[bins - bin]);
    }
    std::vector<double> fine_edges{0};
    std::vector<double> importance;
    for (std::size_t bin = 0; bin < bins; ++bin) {
        while (fine_edges.back() < edges[bin + 1]) {
            const double x = fine_edges.back();
            const double width =
                std::min({widths[bin], from_below[bin] + (x - edges[bin]), from_above[bin] + (edges[bin + 1] - x)});
            const double next = std::clamp(x + width / steps_per_bin, std::nextafter(x, 1), edges[bin + 1]);
            importance.push_back((next - x) / std::max(width, next - x));
            fine_edges.push_back(next);
        }
    }
    place_edges(edges, fine_edges, importance);
}

}  // namespace

/// The variance is least for a density of sqrt(<w^2>). While a few points dominate w^2, <|w|> is the safer guide.
void refine_grid(std::span<double> edges, const ChannelSums& sums, double uniform_share) {
    if (!(sums.fourth_powers > 0)) return;
    const double points_in_squares = sums.squares * sums.squares / sums.fourth_powers;
    const double points_in_sizes = sums.absolute_sum * sums.absolute_sum / sums.squares;
    const double share_of_squares = points_in_squares / (points_in_squares + 3);
    for (std::size_t i = 0; i < edges.size() / (bins + 1); ++i) {
        std::vector<double> importance =
            smoothed(std::span(sums.absolute_by_bin).subspan(i * bins, bins), points_in_sizes);
        const std::vector<double> squares =
            smoothed(std::span(sums.squares_by_bin).subspan(i * bins, bins), points_in_squares);
        for (std::size_t bin = 0; bin < bins; ++bin) {
            importance[bin] += share_of_squares * (std::sqrt(squares[bin]) - importance[bin]);
        }
        rebin(edges.subspan(i * (bins + 1), bins + 1), std::move(importance), uniform_share);
    }
}

void ChannelHistory::add(const ChannelSums& sums, std::span<double> edges) {
    pool_.add(sums);
    const bool is_full = pool_.hits >= hits_to_adapt;
    if (is_full) known_ = {};
    const ChannelSums& news = is_full ? pool_ : sums;
    known_.points += news.points;
    known_.absolute_sum += news.absolute_sum;
    known_.squares += news.squares;
    if (!is_full) return;
    refine_grid(edges, std::exchange(pool_, {}));
    for (; !edges.empty(); edges = edges.subspan(bins + 1)) grade(edges.first(bins + 1));
}

void adapt(Integrand& integrand, const std::vector<ChannelSums>& sums, std::vector<ChannelHistory>& histories) {
    Sampler& sampler = integrand.sampler();
    std::vector<double> wanted;
    HEMERA_EXPECT(sums.size() == sampler.channels() && histories.size() == sampler.channels());
    for (const SamplerChannel channel : sampler.all_channels()) {
        // The last axis only matters if it has alternatives to pick from.
        const std::size_t axes =
            integrand.learned() != nullptr ? 0 : sampler.dimensions() - (integrand.alternatives(channel) > 1 ? 0 : 1);
        ChannelHistory& history = histories[channel];
        history.add(sums[channel], sampler.edges(channel).first(axes * (bins + 1)));
        // Kleiss and Pittau's new weight is the rms of w. Mixing in the mean of |w| damps the effect of outliers.
        wanted.push_back(std::cbrt(std::sqrt(history.mean_square()) * std::pow(history.mean_size(), 2)));
    }
    const double total = sum_of(wanted);
    if (!(total > 0)) return;
    for (std::size_t channel = 0; channel < sums.size(); ++channel) {
        const double target = (1 - equal_channel_share) * wanted[channel] / total +
                              equal_channel_share / static_cast<double>(sums.size());
        sampler.weights()[channel] += channel_step * (target - sampler.weights()[channel]);
    }
}

void stratify(std::span<double> strata, double points) {
    HEMERA_EXPECT(strata.size() >= 2);
    std::ranges::fill(strata, 1);
    // The first axis takes what the others leave, and enough of it to come close to the wanted number.
    constexpr double fewest_on_first_axis = 8;
    const double cubes = std::max(points / 2, 1.0);
    const std::span<double> others = strata.subspan(1, strata.size() - 2);
    double product = 1;
    for (std::size_t i = 0; !others.empty(); i = (i + 1) % others.size()) {
        const double grown = product / others[i] * (others[i] + 1);
        if (grown * std::max(fewest_on_first_axis, others[0]) > cubes) break;
        product = grown;
        ++others[i];
    }
    strata[0] = points > 0 ? std::round(cubes / product) : 0;
}

}  // namespace hemera
