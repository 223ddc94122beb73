#pragma once

#include <cmath>
#include <functional>
#include <vector>

#include "dispatch/dispatcher.hpp"
#include "integrate/sampler.hpp"
#include "integrate/weight_spectrum.hpp"

namespace hemera {

struct Estimate {
    double value = 0;
    double variance = 0;

    double error() const { return std::sqrt(variance); }
    Estimate& operator+=(const Estimate& other) { return *this = {value + other.value, variance + other.variance}; }
    Estimate operator*(double factor) const { return {value * factor, variance * factor * factor}; }
};

/// By integrand, then by channel.
template <class Value>
using ByChannel = std::vector<std::vector<Value>>;

/// What the points of one channel gave. Weights include the channel's own weight.
struct ChannelSums {
    double points = 0;
    double sum = 0;
    double absolute_sum = 0;
    double squares = 0;
    double fourth_powers = 0;
    /// Of the differences between the two points of each stratum.
    double squared_differences = 0;
    /// |w| and w^2 by dimension and bin, while adapting.
    std::vector<double> absolute_by_bin;
    std::vector<double> squares_by_bin;

    void add(const ChannelSums& other);
    Estimate estimate() const { return {sum / points, squared_differences / (points * points)}; }
};

struct PassResult {
    ByChannel<ChannelSums> channels;
    /// Of the weights divided by their channel's share of the points.
    WeightSpectrum spectrum;
    double points = 0;
    std::size_t non_finite = 0;

    Estimate estimate(std::size_t integrand) const;
    Estimate estimate() const;
};

struct PassSettings {
    std::uint64_t seed;
    std::uint32_t phase;
    enum class Purpose : std::uint8_t { adapt, measure, regular_grid } purpose;
    std::function<void(double)> progress;
};

/// Evaluates every stratum of every channel, as the samplers have them: at two random points, or at its centre.
PassResult run_pass(const Integrands& integrands, const PassSettings& settings, const Dispatcher& dispatcher);

/// Points a batch: few enough that its columns stay in cache.
constexpr std::size_t batch_size = 512;

/// Points a work item: enough to hide the cost of handing it out.
std::size_t points_per_item(double cost);

/// Some consecutive points of one channel.
struct Segment {
    std::size_t channel;
    std::size_t points;
    /// Point i lies in stratum first_stratum + i / points_per_stratum.
    std::size_t first_stratum = 0;
    std::size_t points_per_stratum = 1;
};

/// Evaluates the segments a batch at a time, numbering the points from `first_counter`. Calls
/// visit(batch, point, segment's index, point's place in it) for each whose weight is finite and not zero.
/// Returns how many were not finite.
template <class Visit>
std::size_t evaluate_segments(const Integrand& integrand, const std::vector<Segment>& segments, const Launch& launch,
                              std::size_t first_counter, Visit visit) {
    std::vector<std::pair<std::size_t, std::size_t>> places;
    for (std::size_t segment = 0; segment < segments.size(); ++segment) {
        for (std::size_t i = 0; i < segments[segment].points; ++i) places.emplace_back(segment, i);
    }
    thread_local Batch batch;
    std::size_t non_finite = 0;
    for (std::size_t start = 0; start < places.size(); start += batch_size) {
        batch.reshape(integrand.columns(), std::min(batch_size, places.size() - start));
        for (std::size_t point = 0; point < batch.size(); ++point) {
            const auto [index, place] = places[start + point];
            const Segment& segment = segments[index];
            const std::size_t stratum = segment.first_stratum + place / segment.points_per_stratum;
            batch[SampleColumns::channel][point] = static_cast<double>(segment.channel);
            batch[SampleColumns::stratum][point] = static_cast<double>(stratum);
            batch[SampleColumns::counter][point] = static_cast<double>(first_counter + start + point);
        }
        integrand.evaluate(batch, launch);
        for (std::size_t point = 0; point < batch.size(); ++point) {
            const double weight = batch[SampleColumns::weight][point];
            const auto [index, place] =
                places[static_cast<std::size_t>(batch[SampleColumns::counter][point]) - first_counter];
            if (!std::isfinite(weight)) {
                ++non_finite;
            } else if (weight != 0) {
                visit(batch, point, index, place);
            }
        }
    }
    return non_finite;
}

}  // namespace hemera
