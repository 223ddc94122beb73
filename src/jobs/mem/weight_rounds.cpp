// The functions of WeightIntegral that decide what each round does, and share its points among the terms.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "jobs/mem/weight_integral.hpp"

namespace hemera {

namespace {

/// Points come in multiples of this, which fills SIMD vectors and divides evenly among the replicas.
constexpr double point_quantum = 64;
/// A multiple of this gives a pool runs of the full length.
constexpr double quantum_of_pool = 256;
/// In their first round the proxy groups share `first_round_points`, but each gets at least `fewest_first_points`.
constexpr double first_round_points = 2048;
constexpr double fewest_first_points = 384;
/// A group is searched while what it may hide exceeds this share of the asked error.
constexpr double tolerated_hidden_share = 0.1;
/// The search works to at least this relative accuracy, even if the card asks for less. A weight turns out about this
/// accurate anyway, and its error must not be smaller than what the search has left out.
constexpr double roughest_search = 0.03;
/// If the main peaks of the weight were hard to find, others may be too. So a group that has not found its peak is
/// searched with at least `patience` times the points that those took, or `patience_without_hits` times if it has next
/// to no hits.
constexpr double patience = 0.25;
constexpr double patience_without_hits = 2;
constexpr double longest_usual_search = 2e4;
/// After this share of `max_evaluations`, the search goes on only for an event that has no solution yet.
constexpr double searching_share = 0.75;
/// An event has no solution if none was found in `most_points_without_solution` points in all, nor in
/// `points_of_empty_group` for each group.
constexpr double most_points_without_solution = 2e5;
constexpr double points_of_empty_group = 4e3;
/// An exploring round adds this share to the points so far.
constexpr double exploring_growth = 0.4;
/// Exploring goes on while it has cost less than this share of the work that is predicted to remain.
constexpr double exploring_share = 0.2;
/// Whatever the accuracy, the measuring rounds aim for at least this share of the points that searched and explored.
constexpr double least_measured_share = 0.25;
/// This share of each round goes to all assignments alike, in case one has been underrated.
constexpr double equal_share_of_terms = 0.05;
/// The planning assumes that the ratio of integrand to proxy has this relative variance.
constexpr double usual_variance_of_ratio = 0.3;
/// The proxy is that of the first detector, so the ratio varies more under the others.
constexpr double variance_of_ratio_in_detector_scan = 0.8;
/// A scan point needs its own search if its weight differs from that of its guide by more than this factor.
constexpr double most_unlike_guide = 100;
/// A search for the peak of one key costs about as much as this many points of a measurement.
constexpr double points_worth_a_search = 1.5e4;
/// The first measuring round aims to keep at least this many points in all.
constexpr double fewest_kept = 128;

double in_quanta(double points) {
    return std::ceil(points / point_quantum) * point_quantum;
}

}  // namespace

void WeightIntegral::plan_round() {
    for (Term& term : terms_) term.planned = 0;
    promote_to_guides();
    if (plan_searching()) return;
    if (!has_explored_) plan_exploring();
    if (has_explored_) plan_measuring();
    const auto longest =
        static_cast<double>(std::max<std::size_t>(most_sweeps / rough_totals_.size(), 1) * Sweep::most_points);
    for (Term& term : terms_) {
        if (term.pool != nullptr && term.planned > 4 * quantum_of_pool)
            term.planned = std::ceil(term.planned / quantum_of_pool) * quantum_of_pool;
        term.planned = std::min(term.planned, longest);
    }
    if (is_measuring() && std::ranges::any_of(terms_, [](const Term& term) { return term.planned > 0; }))
        changes_.emplace_back();
}

void WeightIntegral::promote_to_guides() {
    if (evaluations_ == 0 || evaluations_ >= searching_share * most_evaluations_) return;
    for (std::size_t point = 0; point < guides_.size(); ++point) {
        const std::size_t guide = guides_[point];
        if (guide == point) continue;
        const double ratio = rough_totals_[point] / rough_totals_[guide];
        if (ratio > 1 / most_unlike_guide && ratio < most_unlike_guide) continue;
        guides_[point] = point;
        has_new_guide_ = true;
        for (ProxyGroup& group : groups_) group.grid.forget(point);
    }
}

bool WeightIntegral::has_searched_pools_in_vain() const {
    return !assignments_.pools.empty() && terms_planned_ == 0 && evaluations_ >= search_limit() &&
           std::ranges::max(rough_totals_) == 0;
}

/// A key that adds the relative variance V to one point of its pool needs some V / accuracy^2 points there, at each
/// scan point. It is promoted if a search costs less than that.
std::vector<PooledKey> WeightIntegral::keys_to_promote() const {
    if (terms_planned_ > 0 || !is_measuring() || evaluations_ > most_evaluations_ / 2) return {};
    std::vector<PooledKey> keys;
    for (const Term& term : terms_) {
        for (std::size_t point = 0; point < term.totals.size() && term.measured > 0; ++point) {
            for (const auto& [key, squares] : term.totals[point].outliers) {
                const double scale = term.factor * ratio_of(term, point) / rough_totals_[point];
                const double variance = squares * scale * scale / term.measured;
                if (variance / std::pow(card_.accuracy, 2) * points_per_guide() > points_worth_a_search)
                    keys.push_back({term.pool->topology(), groups_[term.group].name.region, key});
            }
        }
    }
    return keys.empty() || is_accurate() ? std::vector<PooledKey>() : keys;
}

double WeightIntegral::search_limit() const {
    return std::max(most_points_without_solution, static_cast<double>(groups_.size()) * points_of_empty_group);
}

bool WeightIntegral::may_hide_too_much(const ProxyGroup& group, std::size_t point) const {
    return !group.is_pool && share_of(group, point, group.grid.findings(point).hidden_bound) >
                                 tolerated_hidden_share * std::min(card_.accuracy, roughest_search);
}

double WeightIntegral::usual_search() const {
    double points = 0;
    for (const ProxyGroup& group : groups_) {
        const ProxyGrid::Findings& found = group.grid.findings(0);
        if (found.hidden_bound == 0) points += share_of(group, 0, found.mean) * group.grid.searched();
    }
    const auto is_uncalibrated = [](const auto& entry) {
        return !entry.second[0].is_known && entry.second[0].proxy > 0;
    };
    return points /
           static_cast<double>(std::max<std::ptrdiff_t>(std::ranges::count_if(calibrations_, is_uncalibrated), 1));
}

bool WeightIntegral::needs_search(const ProxyGroup& group, double usual) const {
    if (group.grid.points() == 0 || has_new_guide_) return true;
    if (terms_[group.first_term].integrand->dimensions == 0) return false;
    for (std::size_t point = 0; point < rough_totals_.size(); ++point) {
        if (guides_[point] != point) continue;
        const bool is_solved = has_solution(point);
        if (group.is_pool && (is_solved || evaluations_ >= search_limit())) continue;
        if (evaluations_ >= (is_solved ? searching_share : 1) * most_evaluations_) continue;
        const ProxyGrid::Findings& found = group.grid.findings(point);
        const double least = group.grid.awaits_first_hits() || found.mean == 0
                                 ? std::max(points_of_empty_group, patience_without_hits * usual)
                                 : (found.hidden_bound > 0 ? patience * usual : 0);
        if (may_hide_too_much(group, point) || group.grid.searched() < least ||
            (!is_solved && evaluations_ < search_limit()))
            return true;
    }
    return false;
}

bool WeightIntegral::plan_searching() {
    const double first = std::max(first_round_points / static_cast<double>(groups_.size()), fewest_first_points);
    const double usual = std::min(usual_search(), longest_usual_search);
    bool has_any = false;
    for (const ProxyGroup& group : groups_) {
        if (!needs_search(group, usual)) continue;
        terms_[group.first_term].planned = in_quanta(group.grid.points_of_next_search(first));
        has_any = true;
    }
    has_new_guide_ = false;
    // If a group must be searched again, its earlier measurements may have missed a peak, and are discarded.
    for (Term& term : terms_) {
        if (terms_[groups_[term.group].first_term].planned == 0) continue;
        explored_ += std::exchange(term.measured, 0);
        for (TermTotals& totals : term.totals) totals = {};
    }
    if (has_any) round_kind_ = RoundKind::searching;
    return has_any;
}

double WeightIntegral::points_per_guide() const {
    double count = 0;
    for (std::size_t point = 0; point < guides_.size(); ++point) count += guides_[point] == point ? 1 : 0;
    return static_cast<double>(guides_.size()) / count;
}

double WeightIntegral::variance_of_ratio() const {
    return hypothesis_.detectors.size() > 1 ? variance_of_ratio_in_detector_scan : usual_variance_of_ratio;
}

/// At a keep rate r, a point has the variance V + V_ratio / r and costs c + r c_kept. The product of the two is least
/// at r^2 = V_ratio c / (V c_kept).
double WeightIntegral::best_keep_rate(const Term& term) const {
    const ProxyGrid::Findings& first = groups_[term.group].grid.findings(0);
    const double variance = std::max(first.mean > 0 ? first.variance / first.mean / first.mean : 0, 0.1);
    return std::min(1.0,
                    std::sqrt(variance_of_ratio() * term.integrand->cost / (variance * term.integrand->cost_if_kept)));
}

std::vector<double> WeightIntegral::spreads() const {
    std::vector<double> spreads(terms_.size(), 1e-9);
    for (std::size_t point = 0; point < rough_totals_.size(); ++point) {
        if (rough_totals_[point] == 0) continue;
        for (auto spread = spreads.begin(); const Term& term : terms_) {
            const ProxyGrid::Findings& found = groups_[term.group].grid.findings(point);
            const double scale = term.factor * ratio_of(term, point);
            const double of_ratio = term.integrand->dimensions > 0 ? variance_of_ratio() / best_keep_rate(term) : 0;
            const double predicted = scale * scale * (found.variance + found.mean * found.mean * of_ratio);
            const double variance = term.measured == 0
                                        ? predicted
                                        : std::max(predicted / 4, estimate_of(term, point).variance * term.measured);
            *spread = std::max(*spread, std::sqrt(variance) / rough_totals_[point]);
            ++spread;
        }
    }
    for (const auto& [point, detector] : wanted_) {
        const double total = detector > 0 ? std::abs(estimate(point, detector).value) : 0;
        for (std::size_t i = 0; i < terms_.size() && total > 0; ++i)
            spreads[i] = std::max(
                spreads[i], std::sqrt(estimate_of(terms_[i], point, detector).variance * terms_[i].measured) / total);
    }
    for (std::size_t i = 0; i < terms_.size(); ++i)
        spreads[i] = std::sqrt(spreads[i] * spreads[i] + unseen_variance(terms_[i]));
    return spreads;
}

void WeightIntegral::plan_exploring() {
    if (std::ranges::max(rough_totals_) == 0) return;
    const auto count = static_cast<double>(groups_.size());
    std::vector<double> spread = spreads();
    const double of_all = std::accumulate(spread.begin(), spread.end(), 0.0);
    // Exploring does nothing for a pool, and what it does for a guide serves that guide's other scan points too.
    for (std::size_t i = 0; i < terms_.size(); ++i) spread[i] *= terms_[i].pool == nullptr ? 1 : 0;
    const double predicted =
        of_all * std::accumulate(spread.begin(), spread.end(), 0.0) / std::pow(card_.accuracy, 2) * points_per_guide();
    const double points = std::max({first_round_points, point_quantum * count, exploring_growth * explored_});
    const bool is_calibrated = calibrations_.size() == 1 || round_kind_ == RoundKind::exploring;
    has_explored_ =
        explored_ + points > most_evaluations_ / 2 || (is_calibrated && explored_ >= exploring_share * predicted);
    if (has_explored_) return;
    // The square root favours the groups that add little, because their grids need as many points to train as any.
    std::vector<double> roots(groups_.size());
    for (std::size_t i = 0; i < terms_.size(); ++i) roots[terms_[i].group] += spread[i];
    for (double& root : roots) root = std::sqrt(root);
    const double total = std::accumulate(roots.begin(), roots.end(), 0.0);
    for (auto root = roots.begin(); const ProxyGroup& group : groups_) {
        const double share = (1 - 3 * equal_share_of_terms) * *root++ / total + 3 * equal_share_of_terms / count;
        Term& term = terms_[group.first_term];
        term.planned = in_quanta(points * share);
        term.keep_rate = best_keep_rate(term);
    }
    round_kind_ = RoundKind::exploring;
}

void WeightIntegral::plan_measuring() {
    const double measured = evaluations_ - explored_;
    const bool is_complete = std::ranges::all_of(terms_, [](const Term& term) { return term.measured > 0; });
    if (is_complete && ((changes_.size() >= 2 && is_accurate()) || evaluations_ >= most_evaluations_)) return;
    const std::vector<double> spread = spreads();
    const double total = std::accumulate(spread.begin(), spread.end(), 0.0);
    const auto count = static_cast<double>(terms_.size());
    // Different terms lead at different scan points, so the sum of their greatest spreads overrates the work.
    double needed = std::pow(total / card_.accuracy, 2);
    if (is_complete && wanted_.size() > 1)
        needed = std::min(needed, measured * std::pow(greatest_relative_error() / card_.accuracy, 2));
    const double wanted = std::max(needed, least_measured_share * explored_ / points_per_guide());
    const bool has_outliers = measured > 0 && !has_reliable_errors();
    // The goal at most triples the points, so that one outlying weight does not commit the event to a long round.
    const double goal = measured == 0 ? std::min(wanted / 4, 2 * explored_)
                                      : std::clamp(1.05 * wanted, (has_outliers ? 1.5 : 1.1) * measured, 3 * measured);
    // The grid learns only while most of the work lies ahead, or while it lets outlying weights through.
    round_kind_ = goal < wanted / 2 || has_outliers ? RoundKind::learning : RoundKind::frozen;
    const double allowed = std::min(goal, most_evaluations_ - explored_);
    for (std::size_t i = 0; i < terms_.size(); ++i) {
        Term& term = terms_[i];
        const double share = (1 - equal_share_of_terms) * spread[i] / total + equal_share_of_terms / count;
        const double points = std::max(allowed, measured == 0 ? fewest_kept : measured + point_quantum) * share;
        term.planned = in_quanta(std::max(points - term.measured, 0.0));
        term.keep_rate = best_keep_rate(term);
        if (term.measured == 0)
            term.keep_rate =
                std::clamp(std::max(fewest_kept_of_term, fewest_kept * share) / term.planned, term.keep_rate, 1.0);
    }
}

}  // namespace hemera
