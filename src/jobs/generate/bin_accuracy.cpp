#include "jobs/generate/bin_accuracy.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include <fmt/format.h>

#include "numerics/integrate/adaptation.hpp"

namespace hemera {

namespace {

/// The squared ratio of a slot's relative error to the wanted one. It is 0 if the slot is empty.
double shortfall_of(const Histogram& histogram, std::size_t slot) {
    const auto& [values, variances] = histogram.by_weight[0];
    return variances[slot] > 0 ? variances[slot] / std::pow(histogram.definition.accuracy.value() * values[slot], 2)
                               : 0;
}

/// The cells of which an accuracy is asked.
std::vector<std::size_t> demanded_cells(const HistogramDefinition& definition) {
    std::vector<std::size_t> cells;
    for (std::size_t cell = 0; definition.accuracy && cell < definition.cells(); ++cell) {
        if (!definition.is_flow(cell)) cells.push_back(cell);
    }
    return cells;
}

/// Learns from pass to pass how much each cell should weigh in the adaptation.
class GuideLearner {
  public:
    GuideLearner(const std::vector<Histogram>& rough, double total) : total_(total) {
        for (const Histogram& histogram : rough) cells_.emplace_back(histogram.definition.cells());
        learn(rough);
    }

    /// Returns whether a bin has got its first point.
    bool learn(const std::vector<Histogram>& pass) {
        constexpr double memory = 0.7;
        bool has_new_bin = false;
        for (std::size_t i = 0; i < pass.size(); ++i) {
            const auto& [values, variances] = pass[i].by_weight[0];
            for (std::size_t cell = 0; pass[i].definition.accuracy && cell < cells_[i].size(); ++cell) {
                if (!(variances[cell] > 0)) continue;
                Cell& known = cells_[i][cell];
                has_new_bin = has_new_bin || (known.hits == 0 && !pass[i].definition.is_flow(cell));
                const double size = std::max(std::abs(values[cell]), std::sqrt(variances[cell]));
                const double hits = size * size / variances[cell];
                known.hits = memory * known.hits + hits;
                known.log_size += hits / known.hits * (std::log(size) - known.log_size);
            }
        }
        return has_new_bin;
    }

    /// The worst bin decides the length of the run, so a bin that lags behind the others gains weight.
    void balance(const std::vector<Histogram>& pass) {
        double sum_of_logs = 0;
        double count = 0;
        const auto for_each_filled = [&](const auto& act) {
            for (std::size_t i = 0; i < pass.size(); ++i) {
                for (const std::size_t cell : demanded_cells(pass[i].definition)) {
                    const double shortfall = shortfall_of(pass[i], cell);
                    if (shortfall > 0 && std::isfinite(shortfall)) act(cells_[i][cell], shortfall);
                }
            }
        };
        for_each_filled([&](const Cell&, double shortfall) { sum_of_logs += std::log(shortfall), ++count; });
        for_each_filled([&](Cell& cell, double shortfall) {
            const double step = std::clamp(std::sqrt(shortfall / std::exp(sum_of_logs / count)), 0.6, 1.6);
            cell.boost = std::clamp(cell.boost * step, 0.1, 10.0);
        });
    }

    /// A bin without points weighs more than all others, so that the grids follow its first ones.
    HistogramFiller::Guide guide(const std::vector<Histogram>& histograms) const {
        constexpr double lead_of_unseen = 10;
        constexpr double lead_of_empty_histogram = 1e6;
        HistogramFiller::Guide guide;
        double loosest = 0;
        for (const Histogram& histogram : histograms)
            loosest = std::max(loosest, histogram.definition.accuracy.value_or(0));
        for (std::size_t i = 0; i < histograms.size(); ++i) {
            const HistogramDefinition& definition = histograms[i].definition;
            std::vector<double>& slots = guide.by_slot.emplace_back(definition.slots());
            if (!definition.accuracy) continue;
            const auto entry_of = [&](const Cell& cell) {
                const double ratio = total_ / std::exp(cell.log_size) * loosest / *definition.accuracy;
                return cell.hits > 0 ? cell.boost * std::min(ratio * ratio, greatest_entry) : 0;
            };
            double greatest = 0;
            for (const std::size_t cell : demanded_cells(definition))
                greatest = std::max(greatest, slots[cell] = entry_of(cells_[i][cell]));
            for (std::size_t cell = 0; cell < definition.cells(); ++cell) {
                if (definition.is_flow(cell)) {
                    slots[cell] = std::min(entry_of(cells_[i][cell]) / lead_of_unseen, greatest);
                } else if (cells_[i][cell].hits == 0) {
                    slots[cell] = greatest > 0 ? lead_of_unseen * greatest : lead_of_empty_histogram;
                }
            }
        }
        return guide;
    }

  private:
    /// This keeps the fourth powers of the guided weights finite.
    static constexpr double greatest_entry = 1e80;

    struct Cell {
        /// The mean logarithm of the passes' estimates, each counted by its effective number of hits.
        double log_size = 0;
        double hits = 0;
        double boost = 1;
    };

    double total_;
    std::vector<std::vector<Cell>> cells_;
};

class BinSampling {
  public:
    BinSampling(HistogramFiller& filler, const std::vector<Histogram>& rough, Integral& integral, std::uint64_t seed,
                Dispatcher& dispatcher, Reporter& reporter)
        : filler_(filler),
          integrands_(filler.tallies().integrands()),
          rough_(rough),
          integral_(integral),
          seed_(seed),
          dispatcher_(dispatcher),
          reporter_(reporter) {
        constexpr double most_points_per_hit = 2000;
        for (const Histogram& histogram : rough) {
            const auto bins = static_cast<double>(demanded_cells(histogram.definition).size());
            first_points_ += 100 * bins;
            most_points_ += most_points_per_hit * bins / std::pow(histogram.definition.accuracy.value_or(1), 2);
        }
        for (Integrand* integrand : integrands_) {
            histories_.emplace_back(integrand->sampler().channels());
            first_points_ += 100 * static_cast<double>(integrand->sampler().channels());
        }
        most_points_ = std::max(most_points_, 500 * first_points_);
    }

    void adapt_samplers() {
        constexpr int fewest_passes = 10;
        constexpr int most_passes = 40;
        constexpr double share_of_measurement = 0.4;
        constexpr double growth = 1.25;
        double total = 0;
        for (const Estimate& part : integral_.parts) total += std::abs(part.value);
        GuideLearner learner(rough_, total);
        double points = first_points_;
        double spent = 0;
        for (int pass = 1; pass <= most_passes; ++pass, points *= growth) {
            filler_.start_again(learner.guide(rough_));
            const PassResult result = run(points, TalliedIntegrands::Purpose::adapt, [&](double done) {
                reporter_.progress("adapting to the bins", (pass - 1 + done) / std::max(pass + 1, 2 * fewest_passes));
            });
            spent += result.points;
            for (std::size_t i = 0; i < integrands_.size(); ++i)
                adapt(*integrands_[i], result.channels[i], histories_[i]);
            update_shares();
            const std::vector<Histogram> found = filler_.histograms();
            const bool has_new_bin = learner.learn(found);
            if (pass >= fewest_passes / 2) learner.balance(found);
            const double budget = has_new_bin ? most_points_ / 10 : points_needed(found);
            if (pass >= fewest_passes && spent > share_of_measurement * budget) break;
        }
        expected_points_ = points_needed(filler_.histograms());
        last_points_ = filler_.points();
    }

    std::vector<Histogram> measure() {
        const std::size_t fewest_passes = std::max<std::size_t>(filler_.fewest_passes(), 16);
        filler_.start_again();
        const double fewest_points = std::max(first_points_, std::min(last_points_, expected_points_ / 40));
        double needed = expected_points_;
        for (std::size_t pass = 0; pass < fewest_passes || needed > filler_.points(); ++pass) {
            const double spent = filler_.points();
            const double points =
                HistogramFiller::stretch_of(pass) * std::max(fewest_points, std::min(needed - spent, spent / 8));
            run(points, TalliedIntegrands::Purpose::measure, [&](double done) {
                reporter_.progress("filling the bins", (spent + done * points) / std::max(needed, spent + points));
            });
            needed = points_needed(filler_.histograms());
        }
        return filler_.histograms();
    }

  private:
    PassResult run(double points, TalliedIntegrands::Purpose purpose, const std::function<void(double)>& progress) {
        constexpr double fewest_points_per_channel = 32;
        for (std::size_t i = 0; i < integrands_.size(); ++i) {
            Sampler& sampler = integrands_[i]->sampler();
            for (const SamplerChannel channel : sampler.all_channels())
                stratify(sampler.strata(channel),
                         std::max(fewest_points_per_channel, points * shares_[i] * sampler.weights()[channel]));
        }
        PassResult result = run_pass(filler_.tallies(), {seed_, ++phase_, purpose, 0}, dispatcher_, progress);
        integral_.evaluations += result.points;
        integral_.irregular += result.irregular;
        return result;
    }

    /// The variance is least for the time spent if a share is the rms weight over the root of the cost.
    void update_shares() {
        constexpr double equal_share = 0.05;
        constexpr double step = 0.5;
        std::vector<double> wanted;
        double total = 0;
        for (std::size_t i = 0; i < integrands_.size(); ++i) {
            double spread = 0;
            for (const ChannelHistory& channel : histories_[i]) spread += std::sqrt(channel.mean_square());
            total += wanted.emplace_back(spread / std::sqrt(integrands_[i]->cost()));
        }
        for (std::size_t i = 0; total > 0 && i < wanted.size(); ++i) {
            const double target =
                (1 - equal_share) * wanted[i] / total + equal_share / static_cast<double>(wanted.size());
            shares_[i] += step * (target - shares_[i]);
        }
    }

    /// The points after which all bins should be accurate. A bin that is out of reach gets only a part of the limit.
    double points_needed(const std::vector<Histogram>& histograms) const {
        double most = 0;
        for (const Histogram& histogram : histograms) {
            for (const std::size_t cell : demanded_cells(histogram.definition)) {
                const double needed = filler_.points() * shortfall_of(histogram, cell);
                most = std::max(most, needed <= most_points_ ? needed : most_points_ / 4);
            }
        }
        return most;
    }

    HistogramFiller& filler_;
    const Integrands& integrands_;
    const std::vector<Histogram>& rough_;
    Integral& integral_;
    std::uint64_t seed_;
    Dispatcher& dispatcher_;
    Reporter& reporter_;
    ByChannel<ChannelHistory> histories_;
    /// Each integrand's share of the points.
    std::vector<double> shares_ = std::vector(integrands_.size(), 1 / static_cast<double>(integrands_.size()));
    /// The phases lie between those of the lessons and that of the fresh points.
    std::uint32_t phase_ = 1U << 25U;
    double first_points_ = 4000;
    double most_points_ = 0;
    double expected_points_ = 0;
    double last_points_ = 0;
};

void warn_of_lagging_bins(const Histogram& histogram, Reporter& reporter) {
    const HistogramDefinition& definition = histogram.definition;
    std::vector<std::size_t> empty;
    std::vector<std::size_t> lagging;
    for (const std::size_t cell : demanded_cells(definition)) {
        if (histogram.by_weight[0].values[cell] == 0) empty.push_back(cell);
        if (shortfall_of(histogram, cell) > 1) lagging.push_back(cell);
    }
    if (!empty.empty())
        reporter.note(fmt::format(
            "Warning: no point fell into {} bin(s) of the histogram '{}', such as {}. They are closed, or too rare to "
            "be found.",
            empty.size(), definition.name, definition.range_of(empty[0])));
    if (lagging.empty()) return;
    const std::size_t worst =
        std::ranges::max(lagging, {}, [&](std::size_t cell) { return shortfall_of(histogram, cell); });
    reporter.note(fmt::format(
        "Warning: {} bin(s) of the histogram '{}' would take too long to reach its accuracy. The worst is {}, with an "
        "error of {:.2g}%. Widen them, or narrow the range.",
        lagging.size(), definition.name, definition.range_of(worst),
        100 * definition.accuracy.value() * std::sqrt(shortfall_of(histogram, worst))));
}

}  // namespace

bool needs_more_points(const Histogram& histogram) {
    return std::ranges::any_of(demanded_cells(histogram.definition), [&](std::size_t cell) {
        return histogram.by_weight[0].values[cell] == 0 || shortfall_of(histogram, cell) > 1;
    });
}

std::vector<Histogram> fill_to_accuracy(HistogramFiller& filler, const std::vector<Histogram>& rough,
                                        Integral& integral, std::uint64_t seed, Dispatcher& dispatcher,
                                        Reporter& reporter) {
    BinSampling sampling(filler, rough, integral, seed, dispatcher, reporter);
    sampling.adapt_samplers();
    std::vector<Histogram> histograms = sampling.measure();
    for (const Histogram& histogram : histograms) warn_of_lagging_bins(histogram, reporter);
    return histograms;
}

}  // namespace hemera
