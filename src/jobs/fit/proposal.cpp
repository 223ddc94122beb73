#include "jobs/fit/proposal.hpp"

#include <algorithm>
#include <numeric>

namespace hemera {

namespace {

struct PeakExtent {
    Real centre;
    Real width;
};

/// The centre and the width of the part of a peak that lies in an interval. If the peak's centre is outside, that part
/// is its tail, which is greatest at the nearer end.
PeakExtent peak_within(const NarrowFeatures::Peak& peak, const Interval& interval, Scope& scope) {
    const Real centre = peak.centre(scope);
    const Real width = min(abs(peak.width(scope)), interval[1] - interval[0]);
    const Real nearest = clamp(centre, interval[0], interval[1]);
    const Real reach = width + abs(centre - nearest);
    return {nearest, peak.has_gaussian_tails ? width * (width / reach) : reach};
}

bool has_any_of(const std::set<std::size_t>& columns, const std::set<std::size_t>& others) {
    return std::ranges::any_of(columns, [&](std::size_t column) { return others.contains(column); });
}

}  // namespace

Proposal::Proposal(const SampleModel& model, const Numbers& parameters) : model_(model) {
    Scope scope = model.scope_at(parameters);
    NarrowFeatures features;
    model.density->find_features(scope, features);
    for (const NarrowFeatures::Peak& peak : features.peaks) add_peak(peak, scope);
    std::ranges::copy_if(features.histograms, std::back_inserter(stepped_), &NarrowFeatures::Histogram::has_steps);
    std::ranges::copy_if(features.histograms, std::back_inserter(histograms_),
                         [&](const auto& histogram) { return is_narrow(histogram); });
}

/// A histogram needs a channel if one narrow bin holds much of all events, or if a bin stands out and is so thin that
/// uniform points would hardly ever hit it.
bool Proposal::is_narrow(const NarrowFeatures::Histogram& histogram) const {
    const double total = std::accumulate(histogram.contents.begin(), histogram.contents.end(), 0.0);
    const double narrow = narrow_width(histogram.column);
    const double length = length_of(model_.columns[histogram.column].selected);
    for (std::size_t i = 0; i < histogram.contents.size() && std::isfinite(total); ++i) {
        const double width = histogram.edges[i + 1] - histogram.edges[i];
        if (histogram.contents[i] * (width < narrow / 100 ? length / 2 : narrow) > total * width) return true;
    }
    return false;
}

/// With several observables the chances to hit a peak multiply, so wider peaks already count as narrow.
double Proposal::narrow_width(std::size_t column) const {
    return length_of(model_.columns[column].selected) / (model_.density->observables.size() == 1 ? 200 : 10);
}

void Proposal::add_peak(const NarrowFeatures::Peak& peak, Scope& scope) {
    if (!peak.given.empty()) return moving_peaks_.push_back(peak);
    for (const Interval& interval : model_.columns[peak.column].selected) {
        const auto [centre, width] = peak_within(peak, interval, scope);
        const FixedPeak found{peak.column, interval, centre.constant(), width.constant()};
        if (found.width > 0 && found.width < narrow_width(peak.column) && std::ranges::count(fixed_peaks_, found) == 0)
            fixed_peaks_.push_back(found);
    }
}

Proposal::AxisChannel Proposal::by_cauchy(Real centre, Real width, const Interval& interval) {
    const Real low = parameter(interval[0]);
    const Real high = parameter(interval[1]);
    const Real first = atan((low - centre) / width);
    const Real angle = atan((high - centre) / width) - first;
    return {[=](Real uniform) { return clamp(centre + width * tan(first + angle * uniform), low, high); },
            [=](Real x) {
                const Real density = 1 / (width * angle * (1 + square((x - centre) / width)));
                return select(x >= low && x <= high, density, 0);
            }};
}

Proposal::AxisChannel Proposal::by_histogram(const NarrowFeatures::Histogram& histogram) {
    const std::size_t count = histogram.contents.size();
    Numbers sums(count + 1);
    std::partial_sum(histogram.contents.begin(), histogram.contents.end(), sums.begin() + 1);
    for (double& sum : sums) sum /= sums.back();
    const jit::Table edges = std::make_shared<const Numbers>(histogram.edges);
    const jit::Table below = std::make_shared<const Numbers>(std::move(sums));
    const auto rise = [](const jit::Table& table, Real bin) {
        const Real upper = look_up(table, bin, 1);
        return upper - look_up(table, bin);
    };
    return {[=](Real uniform) {
                const Real bin = jit::interval_of(below, 0, count, uniform);
                const Real share_below = look_up(below, bin);
                const Real share = rise(below, bin);
                const Real edge = look_up(edges, bin);
                const Real width = rise(edges, bin);
                return edge + (uniform - share_below) / share * width;
            },
            [=](Real x) {
                const Real bin = jit::interval_of(edges, 0, count, x);
                const Real share = rise(below, bin);
                const Real width = rise(edges, bin);
                const Real low = parameter(edges->front());
                const Real high = parameter(edges->back());
                return select(x >= low && x <= high, share / width, 0);
            }};
}

/// The uniform channel. Its density need not vanish in the gaps, since no point is kept there.
Proposal::AxisChannel Proposal::evenly(const Intervals& intervals) {
    const auto draw = [&intervals](Real uniform) {
        const Real along = uniform * parameter(length_of(intervals));
        Real x = along + parameter(intervals[0][0]);
        double before = 0;
        for (std::size_t i = 1; i < intervals.size(); ++i) {
            before += intervals[i - 1][1] - intervals[i - 1][0];
            const Real beyond = along - parameter(before);
            x = select(beyond < 0, x, beyond + parameter(intervals[i][0]));
        }
        return x;
    };
    return {draw, [&intervals](Real /*x*/) { return parameter(1 / length_of(intervals)); }};
}

std::vector<Proposal::AxisChannel> Proposal::channels_along(std::size_t column, Scope& scope,
                                                            const std::set<std::size_t>& undrawn) const {
    std::vector<AxisChannel> channels;
    for (const FixedPeak& peak : fixed_peaks_) {
        if (peak.column != column) continue;
        const Real centre = parameter(peak.centre);
        channels.push_back(by_cauchy(centre, parameter(peak.width), peak.interval));
    }
    for (const NarrowFeatures::Peak& peak : moving_peaks_) {
        if (peak.column != column || has_any_of(peak.given, undrawn)) continue;
        for (const Interval& interval : model_.columns[column].selected) {
            const auto [centre, width] = peak_within(peak, interval, scope);
            channels.push_back(by_cauchy(centre, width, interval));
        }
    }
    for (const NarrowFeatures::Histogram& histogram : histograms_) {
        if (histogram.column == column) channels.push_back(by_histogram(histogram));
    }
    return channels;
}

Real Proposal::draw(Scope& scope, std::set<std::size_t> drawn) const {
    constexpr double below_one = 1 - 0x1p-53;
    Real density = 1;
    while (!drawn.empty()) {
        // An observable whose peaks depend on others is drawn after them.
        const auto ready = std::ranges::find_if(drawn, [&](std::size_t column) {
            return std::ranges::none_of(moving_peaks_, [&](const auto& peak) {
                return peak.column == column && has_any_of(peak.given, drawn);
            });
        });
        const std::size_t column = drawn.extract(ready != drawn.end() ? ready : drawn.begin()).value();
        const std::vector<AxisChannel> channels = channels_along(column, scope, drawn);
        const AxisChannel even = evenly(model_.columns[column].selected);
        const auto count = static_cast<double>(channels.size());
        // The lower half of the uniform number selects the uniform channel, and the upper half one of the others.
        const Real place = scope.columns[column] * (channels.empty() ? 1 : 2);
        Real x = even.draw(place);
        for (double number = 0; const AxisChannel& channel : channels) {
            const Real uniform = (place - 1) * count - number++;
            const Real own = channel.draw(clamp(uniform, 0, below_one));
            x = select(uniform < 0, x, own);
        }
        Real along = even.density(x) * (channels.empty() ? 1 : 0.5);
        for (const AxisChannel& channel : channels) along += channel.density(x) * (0.5 / count);
        scope.columns[column] = x;
        density *= along;
    }
    return density;
}

Numbers Proposal::landmarks(std::size_t column) const {
    constexpr double step_of_logarithm = 0.1;
    constexpr std::size_t most_edges = 5000;
    Numbers places;
    const auto add_edge = [&](double x) {
        places.insert(places.end(), {std::nextafter(x, -HUGE_VAL), x, std::nextafter(x, HUGE_VAL)});
    };
    for (const Interval& interval : model_.columns[column].selected) std::ranges::for_each(interval, add_edge);
    for (const auto* list : {&histograms_, &stepped_}) {
        for (const NarrowFeatures::Histogram& histogram : *list) {
            if (histogram.column == column && histogram.edges.size() <= most_edges)
                std::ranges::for_each(histogram.edges, add_edge);
        }
    }
    for (const FixedPeak& peak : fixed_peaks_) {
        const double reach = peak.column == column ? std::asinh(4 * narrow_width(column) / peak.width) : 0;
        for (int step = 0; step * step_of_logarithm < reach; ++step) {
            const double distance = peak.width * std::sinh(step * step_of_logarithm);
            places.insert(places.end(), {peak.centre - distance, peak.centre + distance});
        }
    }
    const Interval range = *model_.columns[column].range;
    std::erase_if(places, [&](double x) { return x <= range[0] || x >= range[1]; });
    return places;
}

}  // namespace hemera
