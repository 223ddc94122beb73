#include "jobs/mem/ranked_integral.hpp"

#include <algorithm>

namespace hemera {

namespace {

/// How far the ranking is trusted.
struct Caution {
    /// With at most this many keys, all lead.
    std::size_t few_keys;
    std::size_t fewest_leading;
};
/// If radiation can replace a lost particle, nearly every event has an explanation that fits it, and a survey finds
/// that. Otherwise all peaks may lie far out in the transfer functions, where only a search for each of them is
/// reliable.
constexpr Caution with_radiation{.few_keys = 32, .fewest_leading = 2};
constexpr Caution without_radiation{.few_keys = 512, .fewest_leading = 64};
/// The second attempt multiplies the efforts of the first by this.
constexpr std::size_t growth_of_attempt = 4;
constexpr std::size_t most_attempts = 2;
constexpr std::size_t most_promotions = 6;
/// The first survey gives points to this many keys of a topology, or to as many as may lead.
constexpr std::size_t surveyed_keys = 32;
constexpr std::size_t points_of_surveyed_key = 128;
constexpr double leading_share_per_accuracy = 0.8;
constexpr std::size_t most_leading_keys = 1000;

const Caution& caution_for(const Hypothesis& hypothesis) {
    for (auto lost = hypothesis.visibility.lost.begin(); const ObjectKind& kind : hypothesis.detector.kinds()) {
        if (*lost++ > 0 && kind.radiation) return with_radiation;
    }
    return without_radiation;
}

}  // namespace

RankedIntegral::RankedIntegral(const WeighCard& card, const Hypothesis& hypothesis, const WeightPrograms& programs,
                               const ObservedEvent& event)
    : card_(card),
      hypothesis_(hypothesis),
      programs_(programs),
      random_(card.physics.seed, ItemRandom::Purpose::weighing, event.entry),
      assignments_(hypothesis, event) {
    begin_attempt();
}

/// A grid costs a fixed number of points and saves a share of the rest, so the more accurate a weight, the more lead.
AssignmentSurvey::Effort RankedIntegral::effort() const {
    const std::size_t growth = attempts_ > 1 ? growth_of_attempt : 1;
    const double share = std::min(leading_share_per_accuracy * card_.accuracy, 0.1) / static_cast<double>(growth);
    const std::size_t fewest = std::max(card_.output.assignments, caution_for(hypothesis_).fewest_leading * growth);
    const std::size_t most = std::min(static_cast<std::size_t>(1 / share), most_leading_keys);
    return {.keys = std::max({surveyed_keys * growth, fewest, most}),
            .points = points_of_surveyed_key * growth,
            .least_leading_share = share,
            .fewest_leading = fewest,
            .most_leading = most,
            .joins_regions = card_.output.assignments > 0};
}

void RankedIntegral::begin_attempt() {
    const std::size_t few = std::max(caution_for(hypothesis_).few_keys * (++attempts_ > 1 ? growth_of_attempt : 1),
                                     card_.output.assignments);
    if (assignments_.keys() <= few || hypothesis_.card.is_mean_of_assignments) return integrate(all_leading());
    is_surveying_ = true;
    survey_.emplace(hypothesis_, programs_, assignments_, effort());
}

AssignmentPlan RankedIntegral::all_leading() {
    AssignmentPlan plan;
    for (const Assignment* assignment : assignments_.all()) {
        for (std::size_t region = 0; region < programs_.of(assignment->topology).size(); ++region)
            plan.leading.emplace_back(region, assignment);
    }
    return plan;
}

void RankedIntegral::integrate(AssignmentPlan plan) {
    if (plan.leading.empty()) return;
    if (integral_) spent_ += integral_->evaluations();
    WeightIntegral::Grids trained = integral_ ? std::move(*integral_).grids() : WeightIntegral::Grids();
    integral_.emplace(card_, hypothesis_, programs_, std::move(plan), std::move(trained), random_,
                      card_.most_evaluations - std::min(spent_, card_.most_evaluations / 2));
}

void RankedIntegral::review_ranking() {
    if (attempts_ < most_attempts && integral_->has_searched_pools_in_vain()) return begin_attempt();
    if (promotions_ == most_promotions) return;
    const std::vector<PooledKey> keys = integral_->keys_to_promote();
    if (keys.empty()) return;
    ++promotions_;
    for (const PooledKey& key : keys) survey_->promote(key);
    integrate(survey_->result());
}

void RankedIntegral::plan(std::vector<Sweep>& sweeps) {
    if (integral_ && !is_surveying_) review_ranking();
    if (is_surveying_) {
        const std::size_t before = sweeps.size();
        survey_->plan(sweeps, random_);
        if (sweeps.size() > before) return;
        is_surveying_ = false;
        spent_ += survey_->points();
        integrate(survey_->result());
    }
    if (integral_) integral_->plan(sweeps);
}

void RankedIntegral::take(std::span<const Sweep>& sweeps) {
    if (is_surveying_) return survey_->take(sweeps);
    if (integral_) integral_->take(sweeps);
}

Weight RankedIntegral::result() const {
    if (!integral_) return {assignments_.status_without_assignment(), std::vector<Estimate>(hypothesis_.estimates())};
    Weight weight = integral_->result();
    weight.evaluations += spent_;
    return weight;
}

}  // namespace hemera
