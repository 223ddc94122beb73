#include "numerics/integrate/vegas.hpp"

#include <algorithm>
#include <limits>
#include <numbers>
#include <ranges>

#include "core/support/error.hpp"
#include "numerics/integrate/convergence.hpp"
#include "numerics/integrate/learning.hpp"
#include "numerics/integrate/search.hpp"

namespace hemera {

namespace {

using Purpose = TalliedIntegrands::Purpose;

constexpr double fewest_points_per_channel = 32;
constexpr double fewest_points_per_pass = 4000;
constexpr double first_points_per_channel = 100;
constexpr double growth_per_pass = 1.3;
constexpr int fewest_adapting_passes = 6;
constexpr int most_adapting_passes = 30;
/// Adaptation goes on while it has cost less than this share of the work that is left, or too little to notice.
constexpr double adaptation_share = 0.4;
/// Where the cuts are narrow, an adapting pass is lengthened until this share of its planned points are hits.
constexpr double least_share_of_hits = 0.1;
constexpr double fewest_hits_per_pass = 200;
constexpr double most_points_for_share = 2e7;
/// A result whose variance rests on fewer points than this tends to be low. If no events are wanted, adaptation and
/// measurement then each go on for at least `operations_for_outliers`.
constexpr double fewest_points_behind_variance = 25;
constexpr double operations_for_outliers = 4 * unnoticed_operations;
/// A measurement that is accurate enough but doubtful goes on for up to this much work.
constexpr double operations_for_doubt = 25 * unnoticed_operations;
constexpr double most_points_per_pass = 2e9;

class Vegas {
  public:
    Vegas(const TalliedIntegrands& tallies, const IntegrationGoal& goal, Dispatcher& dispatcher, Reporter& reporter)
        : tallies_(tallies),
          integrands_(tallies.integrands()),
          goal_(goal),
          dispatcher_(dispatcher),
          reporter_(reporter) {
        for (Integrand* integrand : integrands_) channels_ += static_cast<double>(integrand->sampler().channels());
        for (Integrand* integrand : integrands_) {
            integral_.shares.emplace_back(integrand->sampler().channels(), 1 / channels_);
            histories_.emplace_back(integrand->sampler().channels());
        }
        integral_.parts.resize(integrands_.size());
    }

    Integral run() && {
        if (learn(std::numeric_limits<double>::infinity())) {
            if (PassResult first = first_pass_after_learning(); first.hits() > 0) measure(std::move(first));
        } else if (PassResult found = search(); found.hits() > 0) {
            measure(adapt_samplers(std::move(found)));
        }
        return std::move(integral_);
    }

    Integral adapt_for(double operations) && {
        if (learn(operations)) {
            const PassResult first = first_pass_after_learning();
            for (std::size_t i = 0; i < integrands_.size(); ++i) integral_.parts[i] = first.estimate(i);
            return std::move(integral_);
        }
        double points = std::min(fewest_points_per_pass, operations / mean_cost());
        for (int passes = 0; passes == 0 || (passes < 2 * fewest_adapting_passes &&
                                             (integral_.evaluations + points) * mean_cost() < operations);
             ++passes) {
            const PassResult result = pass(points, Purpose::adapt, [](double) {});
            points *= growth_per_pass;
            if (result.hits() == 0) continue;
            learn_from(result);
            for (std::size_t i = 0; i < integrands_.size(); ++i) integral_.parts[i] = result.estimate(i);
            integral_.weight_ceiling = WeightSpectrum::lower_edge(result.spectrum.ceiling(goal_.overweight));
        }
        return std::move(integral_);
    }

  private:
    /// Trains the learned samplers. If all samplers are such and have found weights, this also shares the points among
    /// them, and returns true. Otherwise the passes of VEGAS must do that.
    bool learn(double most_operations) {
        const Learning learning = learn_samplers(tallies_, goal_, most_operations, dispatcher_, reporter_);
        integral_.passes = learning.stages;
        for (const Integral::Pass& stage : learning.stages) integral_.evaluations += stage.points;
        if (learning.shares.empty()) return false;
        for (std::size_t i = 0; i < integrands_.size(); ++i) integral_.shares[i] = {learning.shares[i]};
        integral_.weight_ceiling = learning.ceiling;
        absolute_integral_ = learning.stages.back().estimate.value;
        reference_bin_ = WeightSpectrum::bin_of(absolute_integral_);
        // The trials of unweighting will improve the integral, and are counted on for half of what they should give.
        coming_trials_ = trials_for(goal_.events_in_integral) / 2;
        return is_learned_ = true;
    }

    double trials_for(std::size_t events) const {
        return static_cast<double>(events) * integral_.weight_ceiling / absolute_integral_;
    }

    /// The measuring passes take their length from this one, and together give the first guess of the ceiling.
    PassResult first_pass_after_learning() {
        constexpr double share_of_trials = 0.015;
        constexpr double most_points = 2e5;
        const double affordable = std::min(fewest_points_per_pass, unnoticed_operations / mean_cost());
        PassResult first = pass(std::max(affordable, std::min(share_of_trials * trials_for(goal_.events), most_points)),
                                Purpose::adapt, [](double) {});
        for (std::size_t i = 0; i < integrands_.size(); ++i) adapt(*integrands_[i], first.channels[i], histories_[i]);
        return first;
    }

    ByChannel<double> shared_out(double points) const {
        ByChannel<double> by_channel = integral_.shares;
        for (double& share : by_channel | std::views::join) share = std::max(fewest_points_per_channel, points * share);
        return by_channel;
    }

    PassResult evaluate(const ByChannel<double>& points, Purpose purpose, const std::function<void(double)>& progress) {
        for (std::size_t i = 0; i < integrands_.size(); ++i) {
            Sampler& sampler = integrands_[i]->sampler();
            for (const SamplerChannel channel : sampler.all_channels())
                stratify(sampler.strata(channel), points[i][channel]);
        }
        PassResult result = run_pass(tallies_, {goal_.seed, ++phase_, purpose, reference_bin_}, dispatcher_, progress);
        integral_.evaluations += result.points;
        integral_.irregular += result.irregular;
        return result;
    }

    void record(const PassResult& result, Purpose purpose) {
        const Estimate estimate = result.estimate();
        if (!std::isfinite(estimate.variance))
            throw FutileWork("the integral diverges: its weights overflow. Tighten the cuts or the limits.");
        if (result.hits() > 0) {
            absolute_integral_ = result.absolute_integral();
            reference_bin_ = WeightSpectrum::bin_of(size_of(estimate));
        }
        integral_.passes.push_back({result.points, estimate, purpose == Purpose::measure});
    }

    PassResult pass(double points, Purpose purpose, const std::function<void(double)>& progress) {
        PassResult result = evaluate(shared_out(points), purpose, progress);
        record(result, purpose);
        return result;
    }

    /// The size to which the accuracy refers. It is not just the integral, since an interference term may add up to
    /// zero.
    double size_of(const Estimate& estimate) const {
        return std::max(std::abs(estimate.value), absolute_integral_ / 4);
    }

    double points_for_accuracy(const Estimate& estimate, double points) const {
        const double needed = points * estimate.variance / std::pow(goal_.accuracy * size_of(estimate), 2);
        return std::max(needed - coming_trials_, 0.0);
    }

    double mean_cost() const { return hemera::mean_cost(integrands_, integral_); }

    double first_points() const { return std::max(fewest_points_per_pass, first_points_per_channel * channels_); }

    /// The search leaves the samplers as they are, so all its passes can be pooled into one.
    PassResult search() {
        const auto progress = [&](double done) { reporter_.progress("searching", done); };
        PassResult found = evaluate(shared_out(first_points()), Purpose::adapt, progress);
        for (;;) {
            const ByChannel<double> points = points_to_search(integrands_, found.channels);
            if (std::ranges::max(points | std::views::join) == 0) break;
            const PassResult more = evaluate(points, Purpose::adapt, progress);
            found.points += more.points;
            for (std::size_t i = 0; i < points.size(); ++i) {
                for (std::size_t channel = 0; channel < points[i].size(); ++channel)
                    found.channels[i][channel].add(more.channels[i][channel]);
            }
        }
        record(found, Purpose::adapt);
        return found;
    }

    /// The number of points for an adapting pass: more than planned if few points of the last one were hits.
    static double lengthened(double planned, const PassResult& last) {
        const double points_per_hit = last.points / std::max(last.hits(), 1.0);
        return std::max({planned, std::min(least_share_of_hits * planned * points_per_hit, most_points_for_share),
                         std::min(fewest_hits_per_pass * points_per_hit, most_points_per_pass)});
    }

    /// Adapts until further passes no longer pay. It takes the result of the search, and returns its last pass.
    PassResult adapt_samplers(PassResult last) {
        learn_from(last);
        double planned = first_points();
        double spent = 0;
        double budget = 0;
        for (int passes = 1; passes < most_adapting_passes && (passes < fewest_adapting_passes || spent <= budget);
             ++passes) {
            const double points = lengthened(planned *= growth_per_pass, last);
            const double expected =
                std::max({budget, spent + points, fewest_adapting_passes * (fewest_points_per_pass + points)});
            last = pass(points, Purpose::adapt,
                        [&](double done) { reporter_.progress("adapting", (spent + done * points) / expected); });
            spent += last.points;
            learn_from(last);
            if (last.hits() > 0) budget = adaptation_budget(last);
        }
        return last;
    }

    double adaptation_budget(const PassResult& last) const {
        const Estimate estimate = last.estimate();
        const double for_events = static_cast<double>(goal_.events) *
                                  WeightSpectrum::lower_edge(last.spectrum.ceiling(goal_.overweight)) /
                                  size_of(estimate);
        return std::max({adaptation_share * (points_for_accuracy(estimate, last.points) + for_events),
                         unnoticed_operations / mean_cost(), points_for_outliers(VarianceMoments().add(last))});
    }

    void learn_from(const PassResult& result) {
        for (std::size_t i = 0; i < integrands_.size(); ++i) adapt(*integrands_[i], result.channels[i], histories_[i]);
        update_shares();
    }

    /// An integrand's share of the points is proportional to its rms weight over the fourth root of its cost. That lies
    /// between the best choices for the error and for unweighting. Its channels divide the share by their weights.
    void update_shares() {
        constexpr double equal_share = 0.03;
        constexpr double step = 0.7;
        std::vector<double> wanted;
        double total = 0;
        for (std::size_t i = 0; i < integrands_.size(); ++i) {
            double spread = 0;
            for (const ChannelHistory& channel : histories_[i]) spread += std::sqrt(channel.mean_square());
            total += wanted.emplace_back(spread / std::pow(integrands_[i]->cost(), 0.25));
        }
        for (std::size_t i = 0; i < integrands_.size(); ++i) {
            std::vector<double>& shares = integral_.shares[i];
            double share =
                step * ((1 - equal_share) * wanted[i] / total + equal_share / static_cast<double>(wanted.size()));
            for (const double old : shares) share += (1 - step) * old;
            shares = integrands_[i]->sampler().weights();
            for (double& part : shares) part *= share;
        }
    }

    void measure(PassResult last) {
        const double base_points = last.points / 2;
        double predicted = points_for_accuracy(last.estimate(), last.points);
        Measurement measurement(histories_);
        ConvergenceWatch watch(goal_.accuracy);
        for (double needed = predicted; measurement.passes_left(last) > 0 || needed > measurement.points();) {
            const double spent = measurement.points();
            const double passes_left = std::max(1.0, static_cast<double>(measurement.passes_left(last)));
            const double points = points_to_measure(measurement, needed, passes_left, base_points, last);
            const double expected = std::max(needed, spent + passes_left * points);
            last = pass(points, Purpose::measure,
                        [&](double done) { reporter_.progress("integrating", (spent + done * points) / expected); });
            measurement.add(last);
            integral_.parts = measurement.parts();
            needed = points_for_accuracy(integral_.total(), measurement.points());
            if (measurement.passes_left(last) > 0) predicted = std::max(predicted, needed);
            watch.refuse_divergence(measurement, needed > measurement.points() ? predicted : measurement.points());
            needed = std::max(needed, points_for_outliers(measurement.moments()));
            if (watch.is_doubtful(measurement) && measurement.points() * mean_cost() < operations_for_doubt)
                needed = std::max(needed, 2 * measurement.points());
        }
        if (watch.is_doubtful(measurement)) {
            reporter_.note(
                "Warning: a few large weights carry much of the integral, so the error may be too small. Ask for a "
                "finer accuracy, or tighten the cuts.");
        }
        if (measurement.scale_factor() > 1) {
            reporter_.note(
                fmt::format("Warning: the iterations disagree, so the error is multiplied by {:.1f}, and may still be "
                            "too small. Ask for a finer accuracy.",
                            measurement.scale_factor()));
        }
        integral_.iterations = measurement.passes();
        integral_.chi_square = measurement.chi_square();
        integral_.weight_ceiling = first_ceiling(measurement);
    }

    /// The unweighting can raise its ceiling, but hardly lower it. So if the measurement has relied on the trials to
    /// come and is short, its first guess leaves enough weight above it that no single outlier decides.
    double first_ceiling(const Measurement& measurement) const {
        const WeightSpectrum& spectrum = measurement.spectrum();
        const double ceiling = WeightSpectrum::lower_edge(spectrum.ceiling(goal_.overweight));
        if (!is_learned_) return ceiling;
        constexpr double ceilings_in_excess = 15;
        constexpr double greatest_excess = 0.1;
        const double excess = std::min(ceilings_in_excess * ceiling / spectrum.total(), greatest_excess);
        return WeightSpectrum::lower_edge(spectrum.ceiling(std::max(goal_.overweight, excess)));
    }

    static double points_to_measure(const Measurement& measurement, double needed, double passes_left,
                                    double base_points, const PassResult& last) {
        const double spent = measurement.points();
        const double fewest = measurement.looks_for_steps(last) ? base_points / 8 : base_points;
        // One stray weight must not commit the run to a long pass.
        const double most = std::min(std::max(spent, 8 * base_points), most_points_per_pass);
        // No two passes have the same strata.
        const double stretch = 1 + 0.05 * std::fmod(static_cast<double>(measurement.passes()) * std::numbers::phi, 1);
        return stretch * std::min(std::max(1.02 * (needed - spent) / passes_left, fewest), most);
    }

    /// If a few outliers make up the variance, this many points are spent whatever the accuracy. Otherwise it is 0.
    double points_for_outliers(const VarianceMoments& moments) const {
        const bool has_outliers = goal_.events == 0 && moments.effective_points() < fewest_points_behind_variance;
        return has_outliers ? operations_for_outliers / mean_cost() : 0;
    }

    const TalliedIntegrands& tallies_;
    const Integrands& integrands_;
    const IntegrationGoal& goal_;
    Dispatcher& dispatcher_;
    Reporter& reporter_;
    double channels_ = 0;
    /// The integral of the absolute value, as the last pass found it.
    double absolute_integral_ = 0;
    /// Whether all samplers are learned ones.
    bool is_learned_ = false;
    /// The number of later points that are counted on to reach the accuracy.
    double coming_trials_ = 0;
    std::uint32_t phase_ = 0;
    /// The WeightSpectrum bin of the last pass's mean weight. The search has none, so its spectrum is not used.
    int reference_bin_ = 0;
    ByChannel<ChannelHistory> histories_;
    Integral integral_;
};

}  // namespace

Estimate Integral::total() const {
    Estimate sum;
    for (const Estimate& part : parts) sum += part;
    return sum;
}

double mean_cost(const Integrands& integrands, const Integral& integral) {
    double cost = 0;
    for (std::size_t i = 0; i < integrands.size(); ++i) {
        for (const double share : integral.shares[i]) cost += share * integrands[i]->cost();
    }
    return cost;
}

Integral integrate_with_vegas(const TalliedIntegrands& tallies, const IntegrationGoal& goal, Dispatcher& dispatcher,
                              Reporter& reporter) {
    return Vegas(tallies, goal, dispatcher, reporter).run();
}

Integral adapt_briefly(const TalliedIntegrands& tallies, const IntegrationGoal& goal, double operations,
                       Dispatcher& dispatcher) {
    Reporter silent;
    return Vegas(tallies, goal, dispatcher, silent).adapt_for(operations);
}

std::optional<Estimate> integrate_alike(const TalliedIntegrands& other, const TalliedIntegrands& adapted,
                                        const Integral& integral, std::uint64_t seed, Dispatcher& dispatcher,
                                        const std::function<void(double)>& progress) {
    if (other.integrands().size() != adapted.integrands().size()) return std::nullopt;
    for (std::size_t i = 0; i < other.integrands().size(); ++i) {
        Sampler& sampler = other.integrands()[i]->sampler();
        Sampler& model = adapted.integrands()[i]->sampler();
        if (sampler.channels() != model.channels() || sampler.dimensions() != model.dimensions()) return std::nullopt;
        LearnedSampler* const learned = other.integrands()[i]->learned();
        if (learned != nullptr) learned->state = adapted.integrands()[i]->learned()->state;
        sampler.all_edges() = model.all_edges();
        sampler.weights() = model.weights();
        for (const SamplerChannel channel : sampler.all_channels())
            stratify(sampler.strata(channel),
                     std::max(fewest_points_per_channel, integral.evaluations * integral.shares[i][channel]));
    }
    return run_pass(other, {.seed = seed, .phase = 0, .purpose = Purpose::measure, .reference_bin = 0}, dispatcher,
                    progress)
        .estimate();
}

}  // namespace hemera
