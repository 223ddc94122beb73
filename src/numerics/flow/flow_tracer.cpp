#include "numerics/flow/flow_tracer.hpp"

#include <limits>
#include <numeric>
#include <utility>

namespace hemera {

FlowTracer::FlowTracer(const Places& places, Reals random_numbers)
    : places_(places), random_numbers_(std::move(random_numbers)) {
    shape_.entries = places.first_entry;
}

FlowTracer::FlowTracer(const Places& places, Layout& statistics) : places_(places), statistics_(&statistics) {
    shape_.entries = places.first_entry;
}

Column FlowTracer::statistic(Real value) {
    if (!is_replaying()) return Column(0);
    const auto [entry, is_new] = columns_.try_emplace(value.ref(), 0);
    if (is_new) (entry->second = statistics_->column()).write(value);
    return entry->second;
}

FlowTracer::Linear::Linear(FlowTracer& flow, double intercept, Reals features)
    : flow_(flow), block_(flow.shape_.linears.size()) {
    std::erase_if(features, [](const Real& feature) { return feature.is_constant(); });
    FlowShape& shape = flow.shape_;
    FlowShape::Linear block{.first_parameter = shape.initial.size(), .first_entry = shape.entries};
    shape.initial.push_back(intercept);
    value_ = flow.places_.table[shape.entries++];
    for (const Real& feature : features) {
        shape.initial.push_back(0);
        value_ += flow.places_.table[shape.entries++] * feature;
        block.features.push_back(flow.statistic(feature));
    }
    shape.linears.push_back(std::move(block));
}

void FlowTracer::Linear::observe(Real residual, Real share) const {
    flow_.shape_.linears[block_].residual = flow_.statistic(residual);
    flow_.shape_.linears[block_].share = flow_.statistic(share);
}

FlowTracer::Histogram::Histogram(FlowTracer& flow, std::size_t bins)
    : flow_(flow), block_(flow.shape_.histograms.size()) {
    FlowShape& shape = flow.shape_;
    shape.histograms.push_back({.first_parameter = shape.initial.size(), .first_entry = shape.entries, .bins = bins});
    shape.initial.resize(shape.initial.size() + bins, 1);
    shape.entries += 3 * bins - 2;
}

// The inverse of the cumulative distribution is piecewise linear. As a sum of ramps it needs no search.
Real FlowTracer::Histogram::sample() const {
    const FlowShape::Histogram& block = flow_.shape_.histograms[block_];
    const auto entry = [&](std::size_t place) { return flow_.places_.table[block.first_entry + place]; };
    const Real random = flow_.uniform();
    Real unit = random / entry(0);
    for (std::size_t edge = 0; edge + 1 < block.bins; ++edge)
        unit += entry(2 * block.bins - 1 + edge) * max(random - entry(block.bins + edge), 0);
    return unit;
}

Real FlowTracer::Histogram::density(Real unit) const {
    const FlowShape::Histogram& block = flow_.shape_.histograms[block_];
    const auto bins = static_cast<double>(block.bins);
    return flow_.places_.table.at(block.first_entry, clamp(floor(unit * bins), 0, bins - 1));
}

void FlowTracer::Histogram::observe(Real unit, Real share) const {
    flow_.shape_.histograms[block_].unit = flow_.statistic(unit);
    flow_.shape_.histograms[block_].share = flow_.statistic(share);
}

FlowTracer::Choice::Choice(FlowTracer& flow, const std::vector<double>& strengths, std::vector<Option> options)
    : flow_(flow), block_(flow.shape_.choices.size()), options_(std::move(options)) {
    FlowShape& shape = flow.shape_;
    shape.choices.push_back(
        {.first_parameter = shape.initial.size(), .first_entry = shape.entries, .groups = strengths.size()});
    for (const double strength : strengths) {
        shape.initial.push_back(strength);
        strengths_.push_back(flow.places_.table[shape.entries++]);
    }
    for (const Option& option : options_) {
        Real& sum = probabilities_.emplace_back();
        for (const auto& [group, affinity] : option.affinities) sum += strengths_.at(group) * affinity;
    }
    inverse_total_ = 1 / std::accumulate(probabilities_.begin(), probabilities_.end(), Real(0));
    for (Real& probability : probabilities_) probability *= inverse_total_;
}

// An option without probability is never drawn, since the random numbers stay clear of 0 and 1.
Real FlowTracer::Choice::sample() const {
    const Real random = flow_.uniform();
    Real place = 0;
    Real cumulative = 0;
    for (std::size_t option = 0; option + 1 < options_.size(); ++option) {
        cumulative += probabilities_[option];
        place += select(random > cumulative, 1, 0);
    }
    return place;
}

Real FlowTracer::Choice::mix(const Reals& densities) {
    HEMERA_EXPECT(densities.size() == options_.size());
    const Real mixture = std::inner_product(densities.begin(), densities.end(), probabilities_.begin(), Real(0));
    const Real inverse = 1 / max(mixture, std::numeric_limits<double>::min());
    Reals prior(strengths_.size());
    Reals posterior(strengths_.size());
    for (std::size_t option = 0; option < options_.size(); ++option) {
        shares_.push_back(probabilities_[option] * densities[option] * inverse);
        for (const auto& [group, affinity] : options_[option].affinities) {
            const Real probability = strengths_[group] * affinity * inverse_total_;
            prior[group] += probability;
            posterior[group] += probability * densities[option] * inverse;
        }
    }
    for (std::size_t group = 0; group < strengths_.size(); ++group) {
        flow_.shape_.choices[block_].prior.push_back(flow_.statistic(prior[group]));
        flow_.shape_.choices[block_].posterior.push_back(flow_.statistic(posterior[group]));
    }
    return mixture;
}

}  // namespace hemera
