#include "numerics/integrate/unweighting.hpp"

#include <algorithm>
#include <map>

#include "core/support/interrupt.hpp"

namespace hemera {

namespace {

/// Adds independent estimates of the same parts, in the proportion that leaves their total the least variance.
void merge(std::vector<Estimate>& parts, const std::vector<Estimate>& more) {
    Estimate old_total;
    Estimate new_total;
    for (std::size_t i = 0; i < parts.size(); ++i) {
        old_total += parts[i];
        new_total += more[i];
    }
    if (!(new_total.variance > 0)) return;
    const double share = old_total.variance / (old_total.variance + new_total.variance);
    for (std::size_t i = 0; i < parts.size(); ++i) (parts[i] = parts[i] * (1 - share)) += more[i] * share;
}

}  // namespace

UnweightedPoints::UnweightedPoints(const TalliedIntegrands& tallies, Integral& integral, const IntegrationGoal& goal,
                                   const std::filesystem::path& scratch_folder, Dispatcher& dispatcher,
                                   Reporter& reporter)
    : integrands_(tallies.integrands()),
      goal_(goal),
      plan_(plan_trials(integrands_, integral, goal)),
      file_(scratch_folder) {
    collect(tallies, integral, dispatcher, reporter);
    file_.rewind();
    double sum = 0;
    double absolute_sum = 0;
    for (std::size_t i = 0; i < goal_.events; ++i) {
        throw_if_interrupted();
        const auto [integrand, weight, values] = read_point();
        ++counts_[integrand];
        sum += weight;
        absolute_sum += std::abs(weight);
        summary_.overweight_points += std::abs(weight) > 1 ? 1 : 0;
        summary_.greatest_weight = std::max(summary_.greatest_weight, std::abs(weight));
    }
    const auto events = static_cast<double>(goal_.events);
    summary_.excess = 1 - events / absolute_sum;
    // Where many weights are negative, their sum is too uncertain to scale them by.
    constexpr double mostly_one_sign = 0.9;
    normalisation_ = std::abs(sum) > mostly_one_sign * absolute_sum
                         ? events / std::abs(sum)
                         : events / absolute_sum * absolute_integral_ / std::abs(integral.total().value);
    summary_.greatest_weight *= normalisation_;
    file_.rewind();
}

void UnweightedPoints::collect(const TalliedIntegrands& tallies, Integral& integral, Dispatcher& dispatcher,
                               Reporter& reporter) {
    WeightSpectrum spectrum;
    std::map<std::int64_t, std::size_t> candidates_by_reach;
    std::vector<Estimate> sums(integrands_.size());
    double tried = 0;
    double hits = 0;
    const auto take = [&](const Bytes& result) {
        const auto trials = unpack<Trials>(result);
        if (trials.at_fault < integrands_.size()) integrands_[trials.at_fault]->throw_fault();
        file_.write(trials.records.data(), trials.records.size());
        for (const int reach : trials.reaches) ++candidates_by_reach[reach];
        for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += trials.sums.at(i);
        tried += static_cast<double>(plan_.points_per_item);
        integral.irregular += trials.irregular;
        spectrum.add(trials.spectrum);
        ceiling_bin_ = std::max(plan_.settings.reference_bin, spectrum.ceiling(goal_.overweight));
        std::size_t kept = 0;
        for (auto entry = candidates_by_reach.lower_bound(ceiling_bin_); entry != candidates_by_reach.end(); ++entry)
            kept += entry->second;
        summary_.efficiency = static_cast<double>(kept) / tried;
        summary_.exact_efficiency = static_cast<double>(kept) / std::max(hits += trials.hits, 1.0);
        reporter.progress("unweighting", static_cast<double>(kept) / static_cast<double>(goal_.events));
        return kept < goal_.events;
    };
    dispatcher.run({TrialTask::name + tallies.name(), pack(plan_) + tallies.samplers(),
                    [item = std::size_t{0}]() mutable { return pack(item++); }, take});

    for (std::size_t i = 0; i < sums.size(); ++i) {
        // Each integrand has a fixed share of the points, so only the spread within it counts.
        double share = 0;
        for (const double part : integral.shares[i]) share += part;
        const double mean = sums[i].value / tried;
        sums[i] = {mean, std::max(sums[i].variance / tried - mean * mean / share, 0.0) / tried};
    }
    merge(integral.parts, sums);
    absolute_integral_ = spectrum.total() / tried;
    integral.evaluations += tried;
}

SettledUnweighting UnweightedPoints::settled() const {
    // This phase lies beyond those of all passes and lessons.
    constexpr std::uint32_t phase_of_fresh_points = 1U << 30;
    TrialPlan plan = plan_;
    plan.settings.phase = phase_of_fresh_points;
    plan.settings.reference_bin = ceiling_bin_;
    return {std::move(plan), normalisation_, summary_.efficiency};
}

UnweightedPoints::Point UnweightedPoints::read_point() {
    const auto read_bytes = [&](void* destination, std::size_t count) { file_.read(destination, count); };
    Candidate record{};
    std::vector<double> values;
    do {
        record = Candidate::read(read_bytes, integrands_, values);
    } while (record.reach < ceiling_bin_);
    return {record.integrand, record.weight_under(WeightSpectrum::lower_edge(ceiling_bin_)) * normalisation_,
            std::move(values)};
}

std::vector<UnweightedPoints::Point> UnweightedPoints::next(std::size_t count) {
    std::vector<Point> points;
    for (; points.size() < count && delivered_ < goal_.events; ++delivered_) points.push_back(read_point());
    return points;
}

}  // namespace hemera
