#include "integrate/vegas.hpp"

#include <algorithm>

#include "integrate/adaptation.hpp"
#include "support/error.hpp"

namespace hemera {

namespace {

using Purpose = Tallies::Purpose;

constexpr double fewest_points_per_channel = 32;
constexpr double fewest_points_per_pass = 4000;
constexpr double first_points_per_channel = 100;
constexpr double growth_per_pass = 1.3;
constexpr int fewest_adapting_passes = 6;
constexpr int most_adapting_passes = 30;
/// Adaptation goes on while it has cost less than this share of the work that is left, or too little to notice.
constexpr double adaptation_share = 0.4;
constexpr double unnoticed_operations = 2e9;
/// An integrand that gave no weight in this many points is taken to be zero.
constexpr double most_points_without_weight = 2e7;
constexpr std::size_t fewest_measuring_passes = 4;
/// Needing this many times the predicted points means that the variance is not finite.
constexpr double most_overrun = 300;
constexpr double most_points_per_pass = 2e9;
constexpr double most_grid_points = 1e10;

class Vegas {
  public:
    Vegas(const Tallies& tallies, const IntegrationGoal& goal, Dispatcher& dispatcher, Reporter& reporter)
        : tallies_(tallies),
          integrands_(tallies.integrands()),
          goal_(goal),
          dispatcher_(dispatcher),
          reporter_(reporter) {
        for (Integrand* integrand : integrands_) channels_ += static_cast<double>(integrand->sampler().channels());
        for (Integrand* integrand : integrands_) {
            integral_.shares.emplace_back(integrand->sampler().channels(), 1 / channels_);
        }
        integral_.parts.resize(integrands_.size());
    }

    Integral run() && {
        const PassResult last = adapt_samplers();
        if (last.estimate().value != 0) measure(last);
        return std::move(integral_);
    }

    Integral adapt_for(double operations) && {
        double points = std::min(fewest_points_per_pass, operations / mean_cost());
        for (int passes = 0; passes == 0 || (passes < 2 * fewest_adapting_passes &&
                                             (integral_.evaluations + points) * mean_cost() < operations);
             ++passes) {
            const PassResult result = pass(points, Purpose::adapt, [](double) {});
            points *= growth_per_pass;
            if (result.estimate().value == 0) continue;
            learn_from(result);
            for (std::size_t i = 0; i < integrands_.size(); ++i) integral_.parts[i] = result.estimate(i);
            integral_.weight_ceiling = WeightSpectrum::lower_edge(result.spectrum.ceiling(goal_.overweight));
        }
        return std::move(integral_);
    }

  private:
    PassResult pass(double points, Purpose purpose, const std::function<void(double)>& progress) {
        for (std::size_t i = 0; i < integrands_.size(); ++i) {
            for (std::size_t channel = 0; channel < integral_.shares[i].size(); ++channel) {
                stratify(integrands_[i]->sampler().strata(channel),
                         std::max(fewest_points_per_channel, points * integral_.shares[i][channel]));
            }
        }
        PassResult result = run_pass(tallies_, {goal_.seed, ++phase_, purpose, reference_bin_}, dispatcher_, progress);
        absolute_integral_ = 0;
        for (const std::vector<ChannelSums>& channels : result.channels) {
            for (const ChannelSums& sums : channels) absolute_integral_ += sums.absolute_sum / sums.points;
        }
        if (const double size = size_of(result.estimate()); size > 0) reference_bin_ = WeightSpectrum::bin_of(size);
        integral_.passes.push_back({result.points, result.estimate(), purpose == Purpose::measure});
        integral_.evaluations += result.points;
        integral_.mishaps += result.mishaps;
        return result;
    }

    /// What the accuracy is relative to. An interference term may add up to nothing.
    double size_of(const Estimate& estimate) const {
        return std::max(std::abs(estimate.value), absolute_integral_ / 4);
    }

    double points_for_accuracy(const Estimate& estimate, double points) const {
        return points * estimate.variance / std::pow(goal_.accuracy * size_of(estimate), 2);
    }

    double mean_cost() const {
        double cost = 0;
        for (std::size_t i = 0; i < integrands_.size(); ++i) {
            for (const double share : integral_.shares[i]) cost += share * integrands_[i]->cost();
        }
        return cost;
    }

    PassResult adapt_samplers() {
        double points = std::max(fewest_points_per_pass, first_points_per_channel * channels_);
        double budget = 0;
        for (int passes = 0;; points *= growth_per_pass) {
            const double before = integral_.evaluations;
            const double expected =
                std::max({budget, before + points, fewest_adapting_passes * (fewest_points_per_pass + points)});
            PassResult result = pass(points, Purpose::adapt, [&](double done) {
                reporter_.progress("adapting", (before + done * points) / expected);
            });
            const Estimate estimate = result.estimate();
            if (estimate.value == 0) {
                if (integral_.evaluations > most_points_without_weight) return result;
                continue;
            }
            learn_from(result);
            const double for_events = static_cast<double>(goal_.events) *
                                      WeightSpectrum::lower_edge(result.spectrum.ceiling(goal_.overweight)) /
                                      size_of(estimate);
            budget = std::max(adaptation_share * (points_for_accuracy(estimate, result.points) + for_events),
                              unnoticed_operations / mean_cost());
            ++passes;
            if (passes == most_adapting_passes || (passes >= fewest_adapting_passes && integral_.evaluations > budget))
                return result;
        }
    }

    void learn_from(const PassResult& result) {
        for (std::size_t i = 0; i < integrands_.size(); ++i) adapt(*integrands_[i], result.channels[i]);
        update_shares(result);
    }

    /// An integrand gets points as its spread over the fourth root of its cost, which lies between the best choices
    /// for the error and for unweighting, and passes them on by channel weight.
    void update_shares(const PassResult& result) {
        constexpr double equal_share = 0.03;
        constexpr double step = 0.7;
        std::vector<double> wanted;
        double total = 0;
        for (std::size_t i = 0; i < integrands_.size(); ++i) {
            double spread = 0;
            for (const ChannelSums& sums : result.channels[i]) spread += std::sqrt(sums.squares / sums.points);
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

    void measure(const PassResult& last_adapting) {
        const double fewest_points = last_adapting.points / 2;
        double needed = points_for_accuracy(last_adapting.estimate(), last_adapting.points);
        const double first_guess = needed;
        double spent = 0;
        std::vector<Estimate> sums(integrands_.size());
        std::vector<std::pair<Estimate, double>> passes;
        WeightSpectrum spectrum;
        do {
            const double passes_left =
                std::max(1.0, static_cast<double>(fewest_measuring_passes) - static_cast<double>(passes.size()));
            // One stray weight must not commit the run to a long pass.
            const double most = std::clamp(std::max(spent, 8 * fewest_points), fewest_points, most_points_per_pass);
            const double points = std::min(std::max(1.05 * (needed - spent) / passes_left, fewest_points), most);
            const double expected = std::max(needed, spent + passes_left * points);
            const PassResult result = pass(points, Purpose::measure, [&](double done) {
                reporter_.progress("integrating", (spent + done * points) / expected);
            });
            spent += result.points;
            for (std::size_t i = 0; i < sums.size(); ++i)
                integral_.parts[i] = (sums[i] += result.estimate(i) * result.points) * (1 / spent);
            passes.emplace_back(result.estimate(), result.points);
            spectrum.add(result.spectrum);
            needed = points_for_accuracy(integral_.total(), spent);
            if (needed > spent && spent > std::max(most_overrun * first_guess, most_points_without_weight)) {
                throw FutileWork(
                    "the integral does not converge: after {:.1e} points its error is still {:.2g}%. It may diverge, "
                    "or have a peak that no channel follows. Tighten the cuts.",
                    spent, 100 * integral_.total().error() / std::abs(integral_.total().value));
            }
        } while (passes.size() < fewest_measuring_passes || needed > spent);

        integral_.iterations = passes.size();
        for (const auto& [estimate, points] : passes) {
            if (estimate.variance > 0)
                integral_.chi_square += std::pow(estimate.value - integral_.total().value, 2) / estimate.variance;
        }
        integral_.weight_ceiling = WeightSpectrum::lower_edge(spectrum.ceiling(goal_.overweight));
    }

    const Tallies& tallies_;
    const Integrands& integrands_;
    const IntegrationGoal& goal_;
    Dispatcher& dispatcher_;
    Reporter& reporter_;
    double channels_ = 0;
    /// Of the last pass.
    double absolute_integral_ = 0;
    std::uint32_t phase_ = 0;
    /// That of the mean weight in the last pass. The first pass has to do without, and its spectrum decides nothing.
    int reference_bin_ = 0;
    Integral integral_;
};

PassResult grid_pass(const Tallies& tallies, std::size_t points_per_axis, const Tallies::Settings& settings,
                     Dispatcher& dispatcher, const std::function<void(double)>& progress) {
    double points = 0;
    for (Integrand* integrand : tallies.integrands()) {
        Sampler& sampler = integrand->sampler();
        for (std::size_t channel = 0; channel < sampler.channels(); ++channel) {
            const std::span<double> strata = sampler.strata(channel);
            std::ranges::fill(strata, static_cast<double>(points_per_axis));
            strata.back() = static_cast<double>(integrand->alternatives(channel));
            points += strata.back() * std::pow(points_per_axis, strata.size() - 1);
        }
    }
    if (points > most_grid_points) {
        throw InputError(
            "a regular grid of {} points an axis has {:.1e} points here, and the limit is {:.0e}. Lower "
            "integration.points_per_axis, or use VEGAS.",
            points_per_axis, points, most_grid_points);
    }
    return run_pass(tallies, settings, dispatcher, progress);
}

}  // namespace

Estimate Integral::total() const {
    Estimate sum;
    for (const Estimate& part : parts) sum += part;
    return sum;
}

Integral integrate_with_vegas(const Tallies& tallies, const IntegrationGoal& goal, Dispatcher& dispatcher,
                              Reporter& reporter) {
    return Vegas(tallies, goal, dispatcher, reporter).run();
}

Integral adapt_briefly(const Tallies& tallies, const IntegrationGoal& goal, double operations, Dispatcher& dispatcher) {
    Reporter silent;
    return Vegas(tallies, goal, dispatcher, silent).adapt_for(operations);
}

std::optional<Estimate> integrate_alike(const Tallies& other, const Tallies& adapted, const Integral& integral,
                                        std::uint64_t seed, Dispatcher& dispatcher,
                                        const std::function<void(double)>& progress) {
    if (other.integrands().size() != adapted.integrands().size()) return std::nullopt;
    for (std::size_t i = 0; i < other.integrands().size(); ++i) {
        Sampler& sampler = other.integrands()[i]->sampler();
        Sampler& model = adapted.integrands()[i]->sampler();
        if (sampler.channels() != model.channels() || sampler.dimensions() != model.dimensions()) return std::nullopt;
        sampler.all_edges() = model.all_edges();
        sampler.weights() = model.weights();
        for (std::size_t channel = 0; channel < sampler.channels(); ++channel)
            stratify(sampler.strata(channel),
                     std::max(fewest_points_per_channel, integral.evaluations * integral.shares[i][channel]));
    }
    return run_pass(other, {seed, 0, Purpose::measure, 0}, dispatcher, progress).estimate();
}

Integral integrate_on_grid(const Tallies& tallies, std::size_t points_per_axis, std::uint64_t seed,
                           Dispatcher& dispatcher, Reporter& reporter) {
    const auto pass = [&](std::size_t points, std::uint32_t phase, const char* stage) {
        return grid_pass(tallies, points, {seed, phase, Purpose::regular_grid, 0}, dispatcher,
                         [&](double done) { reporter.progress(stage, done); });
    };
    const PassResult fine = pass(points_per_axis, 1, "fine grid");
    const PassResult coarse = pass(points_per_axis / 2, 2, "coarse grid");
    Integral integral{{}, 0, 1, fine.points + coarse.points, fine.mishaps};
    integral.mishaps += coarse.mishaps;
    for (std::size_t i = 0; i < fine.channels.size(); ++i) {
        const double value = fine.estimate(i).value;
        integral.parts.push_back({value, std::pow(value - coarse.estimate(i).value, 2)});
    }
    return integral;
}

}  // namespace hemera
