#include "integrate/unweighting.hpp"

#include <algorithm>

#include "support/interrupt.hpp"

namespace hemera {

namespace {

/// No pass of the integration has this phase.
constexpr std::uint32_t unweighting_phase = 0;

/// Candidates are stored from this far below the first guess of the ceiling, so that the ceiling can also fall.
constexpr double ceiling_margin = 1.5;

/// Each is followed by its integrand's columns.
struct Record {
    std::size_t integrand;
    /// The bin of |w| / r.
    std::int64_t reach;
    double weight;
};

struct Trials {
    std::vector<std::pair<Record, std::vector<double>>> candidates;
    WeightSpectrum spectrum;
    /// By integrand: the sums of w and of w^2.
    std::vector<Estimate> sums;
    std::size_t non_finite = 0;
};

/// Every item samples all channels by their shares, and is shuffled: so any first part of the events is a fair sample.
Trials try_points(const Integrands& integrands, const ByChannel<double>& shares, std::size_t points, int lowest_bin,
                  const kernel::RandomStream& stream) {
    ItemRandom random(stream);
    const double lowest_ceiling = WeightSpectrum::lower_edge(lowest_bin);
    Trials trials{{}, {}, std::vector<Estimate>(integrands.size())};
    double cumulative = random();
    std::size_t counter = 0;
    for (std::size_t i = 0; i < integrands.size(); ++i) {
        const std::size_t first_counter = counter;
        std::vector<Segment> segments;
        for (const double share : shares[i]) {
            cumulative += share * static_cast<double>(points);
            segments.push_back({segments.size(), static_cast<std::size_t>(cumulative) - counter});
            counter += segments.back().points;
        }
        const std::vector<double>& channel_weights = integrands[i]->sampler().weights();
        const auto visit = [&](const Batch& batch, std::size_t point, std::size_t channel, std::size_t /*place*/) {
            const double weight = batch[SampleColumns::weight][point] * channel_weights[channel] / shares[i][channel];
            trials.sums[i] += {weight, weight * weight};
            trials.spectrum.add(std::abs(weight));
            const double reach = std::abs(weight) / random();
            if (reach < lowest_ceiling) return;
            std::vector<double> values(integrands[i]->columns());
            for (std::size_t column = 0; column < values.size(); ++column) values[column] = batch[column][point];
            trials.candidates.emplace_back(Record{i, WeightSpectrum::bin_of(reach), weight}, std::move(values));
        };
        trials.non_finite += evaluate_segments(*integrands[i], segments, {stream}, first_counter, visit);
    }
    for (std::size_t i = trials.candidates.size(); i > 1; --i)
        std::swap(trials.candidates[i - 1], trials.candidates[random.below(i)]);
    return trials;
}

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

ItemRandom::ItemRandom(const kernel::RandomStream& stream)
    : engine_([&] {
          std::seed_seq words{static_cast<std::uint32_t>(stream.seed), static_cast<std::uint32_t>(stream.seed >> 32),
                              stream.phase, stream.item};
          return std::mt19937_64(words);
      }()) {}

UnweightedPoints::UnweightedPoints(const Integrands& integrands, Integral& integral, const IntegrationGoal& goal,
                                   const std::filesystem::path& scratch_folder, const Dispatcher& dispatcher,
                                   Reporter& reporter)
    : integrands_(integrands), goal_(goal), file_(scratch_folder) {
    collect(integral, dispatcher, reporter);
    file_.rewind();
    double sum = 0;
    double absolute_sum = 0;
    for (std::size_t i = 0; i < goal_.events; ++i) {
        throw_if_interrupted();
        const double weight = read_point().weight;
        sum += weight;
        absolute_sum += std::abs(weight);
        summary_.overweight_points += std::abs(weight) > 1 ? 1 : 0;
        summary_.greatest_weight = std::max(summary_.greatest_weight, std::abs(weight));
    }
    const auto events = static_cast<double>(goal_.events);
    summary_.excess = 1 - events / absolute_sum;
    normalisation_ = events / (sum != 0 ? std::abs(sum) : absolute_sum);
    summary_.greatest_weight *= normalisation_;
    file_.rewind();
}

void UnweightedPoints::collect(Integral& integral, const Dispatcher& dispatcher, Reporter& reporter) {
    double cost = 0;
    for (std::size_t i = 0; i < integrands_.size(); ++i) {
        Sampler& sampler = integrands_[i]->sampler();
        for (std::size_t channel = 0; channel < sampler.channels(); ++channel) {
            std::ranges::fill(sampler.strata(channel), 1);
            cost += integral.shares[i][channel] * integrands_[i]->cost();
        }
    }
    // Enough for every integrand to fill its vectors.
    const std::size_t points = std::max(4 * points_per_item(cost), 64 * integrands_.size());
    const int lowest_bin = WeightSpectrum::bin_of(integral.weight_ceiling / ceiling_margin);

    WeightSpectrum spectrum;
    std::map<std::int64_t, std::size_t> candidates_by_reach;
    std::vector<Estimate> sums(integrands_.size());
    double tried = 0;
    std::uint32_t items = 0;
    const auto take = [&](const Trials& trials) {
        for (const auto& [record, values] : trials.candidates) {
            file_.write(&record, sizeof record);
            file_.write(values.data(), values.size() * sizeof(double));
            ++candidates_by_reach[record.reach];
        }
        for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += trials.sums[i];
        tried += static_cast<double>(points);
        integral.non_finite += trials.non_finite;
        spectrum.add(trials.spectrum);
        ceiling_bin_ = std::max(lowest_bin, spectrum.ceiling(goal_.overweight));
        std::size_t kept = 0;
        for (auto entry = candidates_by_reach.lower_bound(ceiling_bin_); entry != candidates_by_reach.end(); ++entry)
            kept += entry->second;
        summary_.efficiency = static_cast<double>(kept) / tried;
        reporter.progress("unweighting", static_cast<double>(kept) / static_cast<double>(goal_.events));
        return kept < goal_.events;
    };
    dispatcher.stream([&] { return std::optional(items++); },
                      [&](std::uint32_t item) {
                          return try_points(integrands_, integral.shares, points, lowest_bin,
                                            {goal_.seed, unweighting_phase, item});
                      },
                      take);

    for (std::size_t i = 0; i < sums.size(); ++i) {
        // Each integrand has a fixed share of the points, so only the spread within it counts.
        double share = 0;
        for (const double part : integral.shares[i]) share += part;
        const double mean = sums[i].value / tried;
        sums[i] = {mean, std::max(sums[i].variance / tried - mean * mean / share, 0.0) / tried};
    }
    merge(integral.parts, sums);
    integral.evaluations += tried;
}

UnweightedPoints::Point UnweightedPoints::read_point() {
    Record record{};
    std::vector<double> values;
    do {
        file_.read(&record, sizeof record);
        values.resize(integrands_[record.integrand]->columns());
        file_.read(values.data(), values.size() * sizeof(double));
    } while (record.reach < ceiling_bin_);
    const double size = std::max(1.0, std::abs(record.weight) / WeightSpectrum::lower_edge(ceiling_bin_));
    return {record.integrand, std::copysign(size, record.weight) * normalisation_, std::move(values)};
}

std::vector<UnweightedPoints::Point> UnweightedPoints::next(std::size_t count) {
    std::vector<Point> points;
    for (; points.size() < count && delivered_ < goal_.events; ++delivered_) points.push_back(read_point());
    return points;
}

}  // namespace hemera
