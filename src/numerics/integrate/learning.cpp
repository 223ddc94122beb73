#include "numerics/integrate/learning.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <optional>
#include <utility>

#include "core/support/text.hpp"
#include "numerics/integrate/lesson.hpp"

namespace hemera {

namespace {

/// The phases of the random numbers in lessons start here, far from those of the passes.
constexpr std::uint32_t first_phase = 1U << 20;
constexpr std::size_t fewest_stages = 3;
constexpr std::size_t most_stages = 14;
constexpr double growth_per_stage = 1.7;
/// Learning goes on while it has cost less than this share of the work that will follow it.
constexpr double learning_share = 0.3;
/// It may always cost this many operations, which is less than it takes to make an integrand's kernels.
constexpr double least_work_per_integrand = 1.5e8;
/// The cost of fitting the flow to one more hit, in the unit of Integrand::cost().
constexpr double cost_of_fitting = 4e4;
/// The first stage looks for this many hits in all, and every lesson for at least `fewest_hits`.
constexpr double hits_of_first_stage = 1500;
constexpr double fewest_hits = 150;
/// More hits than this in a lesson would hardly improve a flow.
constexpr double most_hits = 2e4;
constexpr double most_points_of_lesson = 4e6;
/// One integrand of each flow first has this many lessons alone.
constexpr int scouting_stages = 5;
constexpr double hits_of_scout = 500;
constexpr double growth_of_scouting = 1.4;
/// The points of earlier lessons count for this share in the next one, since their flow was worse.
constexpr double memory = 0.6;
/// The mean of the flows that share a kernel counts as this many of an integrand's own points.
constexpr double points_in_common_flow = 40;
constexpr double points_in_common_variance = 300;
/// An estimate is fitted where the exact weights that it could save outnumber its slopes by this factor.
constexpr double savings_for_estimate = 12;
/// Its first fit gets this many exact weights for each slope.
constexpr double exact_weights_per_slope = 5;
/// The ceilings are planned for at least this overweight, since the model of the weights says nothing of rarer ones.
constexpr double least_overweight = 1e-3;

/// What learning predicts for the weights w of one integrand.
struct WeightForecast {
    /// The means of |w| and of w^2.
    double mean = 0;
    double mean_square = 0;
    double ceiling = 0;
};

/// A mean over lessons, in which the earlier ones fade.
struct FadingMean {
    void add(double next, double its_weight) {
        weight = memory * weight + its_weight;
        if (its_weight > 0) value += (next - value) * its_weight / weight;
    }

    double value = 0;
    double weight = 0;
};

/// What the leader knows of one integrand's sampler.
struct Pupil {
    std::size_t integrand;
    LearnedSampler* sampler;
    /// The flow of the last fit. The sampler's own is also drawn toward those of its fellows.
    std::vector<double> own_flow = sampler->flow->shape.initial;
    double points_in_flow = 0;
    double points_of_fellows = 0;
    FadingMean acceptance{sampler->flow->initial_acceptance};
    FadingMean mean{};
    FadingMean variance_of_estimate{};
    FadingMean variance_of_ratio{};

    WeightModel model{};
    WeightForecast forecast{};
    /// The hits that it has been granted and has not yet used.
    double owed_hits = 0;

    bool has_estimate() const { return variance_of_ratio.weight > 0; }
    double slopes() const { return static_cast<double>(sampler->state.estimate.size()); }
    double cost() const { return sampler->cost(sampler->state); }
    double cost_of_hit() const { return cost() / acceptance.value + cost_of_fitting; }
};

class School {
  public:
    School(const TalliedIntegrands& tallies, const IntegrationGoal& goal, Dispatcher& dispatcher)
        : tallies_(tallies), goal_(goal), dispatcher_(dispatcher), pupil_of_(tallies.integrands().size()) {
        std::map<const SharedFlow*, std::size_t> groups;
        pupils_.reserve(pupil_of_.size());
        for (std::size_t i = 0; i < pupil_of_.size(); ++i) {
            LearnedSampler* const sampler = tallies.integrands()[i]->learned();
            if (sampler == nullptr) continue;
            sampler->state = sampler->initial_state();
            pupil_of_[i] = &pupils_.emplace_back(Pupil{i, sampler});
            const auto [entry, is_new] = groups.try_emplace(sampler->flow.get(), fellows_.size());
            if (is_new) fellows_.emplace_back();
            fellows_[entry->second].push_back(pupil_of_[i]);
        }
    }

    Learning run(double most_operations, Reporter& reporter) && {
        for (const std::vector<Pupil*>& fellows : fellows_) scout(fellows);
        for (Pupil& pupil : pupils_)
            pupil.owed_hits = std::max(fewest_hits, hits_of_first_stage / static_cast<double>(pupils_.size()));
        const double least_work = least_work_per_integrand * static_cast<double>(pupils_.size());
        double budget = 0;
        for (std::size_t stage = 0; !pupils_.empty() && stage < most_stages; ++stage) {
            const double before = spent_;
            teach_all();
            budget = stage == 0 ? spent_ - before : budget * growth_per_stage;
            const double worth = std::min(std::max(learning_share * work_to_come(), least_work), most_operations);
            reporter.progress("adapting", std::min(spent_ / worth, 1.0));
            if (mean_ == 0 || (stage + 1 >= fewest_stages && spent_ + budget / 2 > worth)) break;
            grant(budget);
        }
        return {.stages = std::move(stages_), .shares = shares(), .ceiling = total(&WeightForecast::ceiling)};
    }

  private:
    double total(double WeightForecast::* part) const {
        double sum = 0;
        for (const Pupil& pupil : pupils_) sum += pupil.forecast.*part;
        return sum;
    }

    /// Shares in proportion to the ceilings would give each integrand the same overweight. But it is cheaper to leave
    /// more of it to those with long tails or costly points.
    std::vector<double> shares() const {
        constexpr double power_of_ceiling = 0.8;
        constexpr double power_of_cost = -0.15;
        constexpr double equal_share = 0.02;
        if (pupils_.size() < pupil_of_.size() || mean_ == 0) return {};
        std::vector<double> all;
        all.reserve(pupils_.size());
        for (const Pupil& pupil : pupils_) {
            all.push_back(std::pow(pupil.forecast.ceiling, power_of_ceiling) *
                          std::pow(pupil.forecast.mean, 1 - power_of_ceiling) * std::pow(pupil.cost(), power_of_cost));
        }
        const double sum = std::accumulate(all.begin(), all.end(), 0.0);
        for (double& share : all)
            share = (1 - equal_share) * share / sum + equal_share / static_cast<double>(all.size());
        return all;
    }

    /// The number of an integrand's points that the events and the accuracy will need, if all get their due share.
    double points_to_come(const Pupil& pupil) const {
        const double for_events = static_cast<double>(goal_.events) * pupil.forecast.ceiling / mean_;
        return std::max(for_events,
                        std::sqrt(pupil.forecast.mean_square) * spread_ / std::pow(goal_.accuracy * mean_, 2));
    }

    double work_to_come() const {
        double work = 0;
        for (const Pupil& pupil : pupils_) work += points_to_come(pupil) * pupil.cost();
        return work;
    }

    bool wants_estimate(const Pupil& pupil) const {
        return pupil.sampler->estimate && mean_ > 0 &&
               points_to_come(pupil) * pupil.acceptance.value > savings_for_estimate * pupil.slopes();
    }

    /// A flow's loss falls as 1 / hits. So the hits that save most follow the root of the work to come over their cost.
    void grant(double budget) {
        const auto claim = [&](const Pupil& pupil) {
            return std::sqrt(points_to_come(pupil) * pupil.cost() / pupil.cost_of_hit());
        };
        double cost_of_claims = 0;
        for (const Pupil& pupil : pupils_) cost_of_claims += claim(pupil) * pupil.cost_of_hit();
        for (Pupil& pupil : pupils_) {
            pupil.owed_hits = std::min(pupil.owed_hits + budget * claim(pupil) / cost_of_claims, most_hits);
            if (wants_estimate(pupil) && !pupil.has_estimate())
                pupil.owed_hits = std::max(fewest_hits, exact_weights_per_slope * pupil.slopes());
        }
    }

    /// One pupil learns ahead of its fellows, who then start from its flow. The costliest has the most gluons, and so
    /// tends to have the largest cross section.
    void scout(const std::vector<Pupil*>& fellows) {
        Pupil& scout =
            **std::ranges::max_element(fellows, {}, [](const Pupil* pupil) { return pupil->sampler->exact_cost; });
        double hits = hits_of_scout;
        for (int stage = 0; stage < scouting_stages; ++stage, hits *= growth_of_scouting) {
            scout.owed_hits = hits;
            scout.points_in_flow *= memory / 2;
            scout.acceptance.weight = scout.variance_of_estimate.weight = scout.mean.weight = 0;
            teach_all();
        }
        for (Pupil* fellow : fellows) fellow->acceptance = {scout.acceptance.value};
    }

    Lesson lesson_for(Pupil& pupil) {
        const double hits = std::exchange(pupil.owed_hits, 0);
        return {.integrand = pupil.integrand,
                .hits = hits,
                .most_points = std::min(2 * hits / pupil.acceptance.value, most_points_of_lesson),
                .state = pupil.sampler->state,
                .points_in_flow = memory * pupil.points_in_flow,
                .points_in_estimate = memory * pupil.variance_of_ratio.weight,
                .points_of_fellows = pupil.points_of_fellows,
                .fits_estimate = pupil.has_estimate() || wants_estimate(pupil)};
    }

    void take(LessonResult result) {
        Pupil& pupil = *pupil_of_.at(result.integrand);
        spent_ += result.points * pupil.cost() + result.hits * cost_of_fitting;
        // Without a hit, it is the amplitude or the PDF that vanishes, and more points would find nothing.
        if (result.hits > 0) pupil.acceptance.add(result.hits / result.points, result.points);
        pupil.mean.add(result.mean_of_hits * result.hits / result.points, result.hits);
        pupil.variance_of_estimate.add(result.variance_of_estimate, result.hits);
        pupil.variance_of_ratio.add(result.variance_of_ratio, result.points_in_estimate);
        pupil.points_in_flow = memory * pupil.points_in_flow + result.points_in_flow;
        pupil.own_flow = std::move(result.state.flow);
        pupil.sampler->state.estimate = std::move(result.state.estimate);
    }

    /// Runs one stage, with a lesson for each pupil that is owed enough. The longest come first.
    void teach_all() {
        std::vector<Lesson> lessons;
        double points = 0;
        for (Pupil& pupil : pupils_) {
            if (pupil.owed_hits >= fewest_hits) lessons.push_back(lesson_for(pupil));
        }
        std::ranges::stable_sort(lessons, std::greater(), &Lesson::hits);
        const TalliedIntegrands::Settings settings{.seed = goal_.seed,
                                                   .phase = first_phase + static_cast<std::uint32_t>(stages_.size()),
                                                   .purpose = TalliedIntegrands::Purpose::adapt,
                                                   .reference_bin = 0};
        std::size_t given = 0;
        const auto next = [&] { return given < lessons.size() ? std::optional(pack(lessons[given++])) : std::nullopt; };
        const auto take_bytes = [&](const Bytes& bytes) {
            auto result = unpack<LessonResult>(bytes);
            points += result.points;
            take(std::move(result));
            return true;
        };
        // The hash keeps a journal from serving the results of other lessons.
        dispatcher_.run(
            {LessonTask::name + tallies_.name(), pack(settings, stable_hash(pack(lessons))), next, take_bytes});
        for (const std::vector<Pupil*>& fellows : fellows_) share_knowledge(fellows);
        mean_ = total(&WeightForecast::mean);
        spread_ = 0;
        for (const Pupil& pupil : pupils_) spread_ += std::sqrt(pupil.forecast.mean_square);
        stages_.push_back({points, {mean_, spread_ * spread_ / std::max(points, 1.0)}, false});
    }

    /// Draws each flow, and each variance of the weights, toward the mean of those that share a kernel.
    void share_knowledge(const std::vector<Pupil*>& fellows) const {
        std::vector<double> common(fellows[0]->own_flow.size());
        double points = 0;
        double variance = 0;
        for (const Pupil* pupil : fellows) {
            for (std::size_t i = 0; i < common.size(); ++i) common[i] += pupil->points_in_flow * pupil->own_flow[i];
            variance += pupil->points_in_flow * pupil->variance_of_estimate.value;
            points += pupil->points_in_flow;
        }
        for (Pupil* pupil : fellows) {
            const double pull =
                points > 0 ? points_in_common_flow / (points_in_common_flow + pupil->points_in_flow) : 0;
            std::vector<double>& flow = pupil->sampler->state.flow = pupil->own_flow;
            for (std::size_t i = 0; i < flow.size() && pull > 0; ++i) flow[i] += pull * (common[i] / points - flow[i]);
            pupil->points_of_fellows = points - pupil->points_in_flow;
            forecast(*pupil, points > 0 ? variance / points : 0);
        }
    }

    void forecast(Pupil& pupil, double common_variance) const {
        if (!(pupil.mean.value > 0)) return;
        const auto [variance, hits] = pupil.variance_of_estimate;
        const double pull = points_in_common_variance / (points_in_common_variance + hits);
        // A flow that rests on few points has larger weights than those points show.
        const double doubt = 30 / (100 + pupil.points_in_flow);
        pupil.model = {.mean = pupil.mean.value,
                       .acceptance = pupil.acceptance.value,
                       .variance_of_estimate = variance + pull * (common_variance - variance) + doubt,
                       .variance_of_ratio = pupil.variance_of_ratio.value};
        const double overweight = std::max(goal_.overweight, least_overweight);
        LearnedSampler& sampler = *pupil.sampler;
        Roulette& roulette = sampler.state.roulette = {.survival = pupil.acceptance.value};
        if (pupil.has_estimate())
            roulette = pupil.model.best_roulette(sampler.exact_cost / sampler.trial_cost, overweight);
        pupil.forecast = {pupil.model.mean, pupil.model.mean_square(roulette),
                          pupil.model.ceiling(roulette, overweight)};
    }

    const TalliedIntegrands& tallies_;
    const IntegrationGoal& goal_;
    Dispatcher& dispatcher_;
    std::vector<Pupil> pupils_;
    /// For each integrand its pupil, or null.
    std::vector<Pupil*> pupil_of_;
    /// The pupils of each shared flow.
    std::vector<std::vector<Pupil*>> fellows_;
    std::vector<Integral::Pass> stages_;
    double spent_ = 0;
    /// The sums over the pupils of the mean and of the root mean square of |w|.
    double mean_ = 0;
    double spread_ = 0;
};

}  // namespace

void define_lessons(const TalliedIntegrands& tallies, Dispatcher& dispatcher) {
    dispatcher.define(LessonTask::name + tallies.name(), [&tallies](const Bytes& description) {
        return std::make_unique<LessonTask>(tallies.integrands(), description);
    });
}

Learning learn_samplers(const TalliedIntegrands& tallies, const IntegrationGoal& goal, double most_operations,
                        Dispatcher& dispatcher, Reporter& reporter) {
    return School(tallies, goal, dispatcher).run(most_operations, reporter);
}

}  // namespace hemera
