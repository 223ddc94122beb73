#include "jobs/mem/weight_integral.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/support/interrupt.hpp"

namespace hemera {

namespace {

/// A searching round is handed out in pieces of about this many points, since each point may come back as a row.
constexpr double most_rows = 1e5;
/// An error is trusted only if (sum w^2)^2 / sum w^4, the effective number of points in its variance, reaches this.
constexpr double fewest_points_in_variance = 10;
/// An assignment below this share of its topology is sampled as if it had this share.
constexpr double negligible_share = 1e-4;
/// A point whose proxy is tiny is still kept at this share of the mean rate, in case the proxy is wrong.
constexpr double least_relative_probability = 0.02;
/// Squares of smaller weights would underflow.
constexpr double smallest_proxy = 1e-120;

}  // namespace

WeightIntegral::WeightIntegral(const WeighCard& card, const Hypothesis& hypothesis, const WeightPrograms& programs,
                               AssignmentPlan assignments, Grids trained, ItemRandom& random, double most_evaluations)
    : card_(card),
      hypothesis_(hypothesis),
      assignments_(std::move(assignments)),
      random_(random),
      most_evaluations_(most_evaluations),
      rough_totals_(hypothesis.points.size()) {
    for (const auto& [name, index] : hypothesis.weights)
        wanted_.emplace_back(index / hypothesis.detectors.size(), index % hypothesis.detectors.size());
    for (const Hypothesis::ScanPoint& point : hypothesis.points) guides_.push_back(point.guide);
    add_leading_terms(programs, trained);
    for (const auto& [region, pool] : assignments_.pools) {
        const RegionIntegrand& integrand = programs.of(pool.topology())[region];
        const std::size_t of_class = hypothesis.proxy_classes[pool.topology()].first_topology;
        groups_.push_back({ProxyGrid(integrand), terms_.size(), pool.factor(), {of_class, region}, true});
        terms_.push_back(
            {{}, &integrand, groups_.size() - 1, std::vector<TermTotals>(guides_.size()), pool.factor(), &pool});
    }
    for (const ProxyGroup& group : groups_) calibrations_[group.name.first_topology].resize(guides_.size());
    update_totals();
}

WeightIntegral::Grids WeightIntegral::grids() && {
    Grids grids;
    for (ProxyGroup& group : groups_) {
        if (!group.is_pool) grids.emplace(group.name, std::move(group.grid));
    }
    return grids;
}

void WeightIntegral::add_leading_terms(const WeightPrograms& programs, Grids& trained) {
    std::map<ProxyName, std::size_t> groups;
    std::map<std::pair<const RegionIntegrand*, ObjectOfLeg>, std::size_t> terms;
    for (const auto& [region, leading] : assignments_.leading) {
        const Assignment& assignment = *leading;
        const RegionIntegrand& integrand = programs.of(assignment.topology)[region];
        const ProxyName name = assignment.proxy_name(hypothesis_, region);
        const std::size_t group = groups.try_emplace(name, groups_.size()).first->second;
        const std::size_t index =
            terms.try_emplace({&integrand, assignment.integrand_key}, terms_.size()).first->second;
        if (group == groups_.size())
            groups_.push_back({std::move(trained.try_emplace(name, integrand).first->second), index, 0, name});
        if (index == terms_.size()) terms_.push_back({{}, &integrand, group, std::vector<TermTotals>(guides_.size())});
        Term& term = terms_[index];
        term.assignments.push_back(&assignment);
        term.factor += assignment.factor;
        groups_[group].factor += assignment.factor;
        if (!term.merged) {
            term.merged = assignment;
            continue;
        }
        term.merged->factor = term.factor;
        std::ranges::transform(term.merged->factors, assignment.factors, term.merged->factors.begin(), std::plus());
    }
}

void WeightIntegral::plan(std::vector<Sweep>& sweeps) {
    throw_if_interrupted();
    if (terms_planned_ == 0) plan_round();
    const std::size_t limit = sweeps.size() + most_sweeps;
    double rows = 0;
    for (Term& term : std::span(terms_).subspan(terms_planned_)) {
        if (term.planned > 0 && (sweeps.size() >= limit || rows >= most_rows)) return;
        if (round_kind_ == RoundKind::searching) rows += term.planned * static_cast<double>(term.totals.size());
        add_sweeps(term, sweeps);
        ++terms_planned_;
    }
}

bool WeightIntegral::has_solution(std::size_t point) const {
    return std::ranges::any_of(calibrations_, [&](const auto& entry) { return entry.second[point].proxy > 0; });
}

bool WeightIntegral::has_variables() const {
    return std::ranges::any_of(terms_, [](const Term& term) { return term.integrand->dimensions > 0; });
}

double WeightIntegral::ratio_of(const Term& term, std::size_t point, std::size_t detector) const {
    return term.totals[point].sums.ratio(detector).value_or(calibration_of(term, point).ratio);
}

Estimate WeightIntegral::estimate_of(const Term& term, std::size_t point, std::size_t detector) const {
    return term.totals[point].sums.estimate(detector, ratio_of(term, point, detector)) * term.factor;
}

Estimate WeightIntegral::estimate(std::size_t point, std::size_t detector) const {
    Estimate total;
    double unseen = 0;
    for (const Term& term : terms_) {
        total += estimate_of(term, point, detector);
        if (term.measured > 0) unseen += unseen_variance(term) / term.measured;
    }
    total.variance += unseen * total.value * total.value;
    return total;
}

double WeightIntegral::unseen_variance(const Term& term) {
    constexpr double variance_of_hidden_key = 150;
    if (term.pool == nullptr || term.integrand->dimensions == 0) return 0;
    return std::pow(term.pool->expected_share(), 2) * variance_of_hidden_key;
}

bool WeightIntegral::has_reliable_errors() const {
    for (std::size_t point = 0; point < rough_totals_.size(); ++point) {
        if (rough_totals_[point] == 0) continue;
        double squares = 0;
        double fourth_powers = 0;
        for (const Term& term : terms_) {
            const auto [second, fourth] = term.totals[point].sums.norms();
            const double scale = term.factor * ratio_of(term, point) / rough_totals_[point];
            squares += std::pow(second * scale, 2);
            fourth_powers += std::pow(fourth * scale, 4);
        }
        if (squares * squares < fewest_points_in_variance * fourth_powers) return false;
    }
    return true;
}

double WeightIntegral::greatest_relative_error() const {
    double greatest = 0;
    for (const auto& [point, detector] : wanted_) {
        const Estimate total = estimate(point, detector);
        if (total.error() > 0) greatest = std::max(greatest, total.error() / std::abs(total.value));
    }
    return greatest;
}

bool WeightIntegral::is_accurate() const {
    return greatest_relative_error() <= card_.accuracy && has_reliable_errors();
}

double WeightIntegral::share_of(const ProxyGroup& group, std::size_t point, double proxy) const {
    const Calibration& calibration = calibrations_.at(group.name.first_topology)[point];
    const double total = calibration.is_known ? rough_totals_[point] / std::abs(calibration.ratio) : calibration.proxy;
    return total > 0 ? proxy * group.factor / total : (proxy > 0 ? 1 : 0);
}

/// Each replica is a series of the lattice rule from a random start. A pool cuts it into short runs, and draws their
/// assignments by systematic sampling.
std::vector<WeightIntegral::Run> WeightIntegral::draw_runs(const Term& term) {
    constexpr std::size_t longest_run_of_pool = 8;
    const std::size_t points = static_cast<std::size_t>(term.planned) / WeightColumns::replicas;
    const std::size_t length = term.pool != nullptr ? std::gcd(points, longest_run_of_pool) : points;
    std::vector<Run> runs;
    for (std::size_t replica = 0; replica < WeightColumns::replicas; ++replica) {
        const double start = std::floor(random_() * 0x1p32);
        const double shift = term.pool != nullptr ? random_() * static_cast<double>(length) : 0;
        for (std::size_t done = 0; done < points; done += length) {
            const AssignmentPool::Draw drawn =
                term.pool != nullptr
                    ? term.pool->draw((static_cast<double>(done) + shift) / static_cast<double>(points))
                    : AssignmentPool::Draw{&*term.merged, 1};
            if (done > 0 && drawn.assignment == runs.back().drawn.assignment &&
                drawn.weight == runs.back().drawn.weight) {
                runs.back().length += length;
            } else {
                runs.push_back({drawn, replica, start + static_cast<double>(done), length});
            }
        }
    }
    return runs;
}

void WeightIntegral::add_sweeps(Term& term, std::vector<Sweep>& sweeps) {
    if (term.planned == 0) return;
    const ProxyGroup& group = groups_[term.group];
    const std::vector<Run> runs = draw_runs(term);
    for (std::size_t point = 0; point < term.totals.size(); ++point) {
        if (!takes_part(point)) continue;
        TermTotals& totals = term.totals[point];
        const Calibration& calibration = calibration_of(term, point);
        // An exploring round computes amplitudes too if the topology's proxy must be compared with others.
        const bool calibrates = round_kind_ == RoundKind::exploring && calibrations_.size() > 1 &&
                                calibration.proxy > 0 && !calibration.is_known;
        totals.has_amplitudes = calibrates || is_measuring();
        const RoundRecipes& recipes = term.integrand->recipes[point];
        const Recipe& recipe = group.is_pool ? (totals.has_amplitudes ? recipes.pooled : recipes.surveying)
                                             : recipes.of(calibrates ? RoundKind::learning : round_kind_);
        const double rate =
            calibrates ? std::clamp(fewest_kept_of_term / term.planned, term.keep_rate, 1.0) : term.keep_rate;
        const double own = group.grid.findings(point).mean;
        const double mean = std::max(own, negligible_share * calibration.proxy / group.factor);
        // The hits of several searching rounds are pooled, so these rounds must all have the same scale.
        totals.proxy_scale = round_kind_ != RoundKind::searching && mean > smallest_proxy ? rate / mean : 1;
        const double least_probability = least_relative_probability * rate * (mean > 0 ? own / mean : 1);
        std::size_t in_sweep = Sweep::most_points;
        for (const Run& run : runs) {
            GivenValues given(hypothesis_, *run.drawn.assignment, point);
            given[lattice_run_columns.proxy_scale] = totals.proxy_scale * run.drawn.weight;
            given[lattice_run_columns.least_keep_probability] = least_probability;
            given[lattice_run_columns.replica] = static_cast<double>(run.replica);
            given[lattice_run_columns.label] = static_cast<double>(run.drawn.key);
            for (std::size_t done = 0, count = 0; done < run.length; done += count, in_sweep += count) {
                if (in_sweep == Sweep::most_points) sweeps.push_back({.recipe = &recipe, .table = group.grid.edges()});
                in_sweep %= Sweep::most_points;
                given[lattice_run_columns.first_index] = run.first_index + static_cast<double>(done);
                count = std::min(run.length - done, Sweep::most_points - in_sweep);
                sweeps.back().add_run(count, given.all());
            }
        }
    }
    evaluations_ += term.planned;
    if (!is_measuring()) explored_ += term.planned;
}

void WeightIntegral::take(std::span<const Sweep>& sweeps) {
    for (; terms_taken_ < terms_planned_; ++terms_taken_) {
        if (terms_[terms_taken_].planned > 0) take(terms_[terms_taken_], sweeps);
    }
    if (terms_taken_ < terms_.size()) return;
    terms_taken_ = terms_planned_ = 0;
    for (ProxyGroup& group : groups_) group.grid.adapt();
    for (std::size_t point = 0; point < guides_.size(); ++point) {
        if (takes_part(point)) continue;
        for (ProxyGroup& group : groups_) group.grid.borrow(point, guides_[point]);
        for (auto& [topology, by_point] : calibrations_) by_point[point] = by_point[guides_[point]];
    }
    update_totals();
}

void WeightIntegral::take(Term& term, std::span<const Sweep>& sweeps) {
    ProxyGroup& group = groups_[term.group];
    for (std::size_t point = 0; point < term.totals.size(); ++point) {
        if (!takes_part(point)) continue;
        TermTotals& totals = term.totals[point];
        Calibration& calibration = calibrations_[group.name.first_topology][point];
        // This factor gives every scan point the same influence on the grid.
        const double influence = calibration.proxy > 0 ? group.factor / (totals.proxy_scale * calibration.proxy) : 1;
        ProxySums round;
        for (std::size_t done = 0; done < static_cast<std::size_t>(term.planned);
             done += Sweep::most_points, sweeps = sweeps.subspan(1)) {
            const WeightSums sums(sweeps[0], totals.has_amplitudes ? hypothesis_.detectors.size() : 0);
            round += ProxySums(sums, static_cast<double>(sweeps[0].points()), totals.proxy_scale);
            non_finite_ += sums.non_finite;
            if (!sums.by_bin.empty()) group.grid.take_histograms(sums, influence);
            if (round_kind_ == RoundKind::searching) group.grid.take_hits(point, sweeps[0].rows);
            if (totals.has_amplitudes && !group.is_pool) take_rows(term, sweeps[0]);
            if (is_measuring() && group.is_pool) take_outliers(totals, sweeps[0]);
        }
        if (point == 0 && is_measuring() && term.measured > 0) {
            changes_.back() += round.estimate(0, ratio_of(term, 0)) * term.factor;
            changes_.back() += estimate_of(term, 0) * -1;
        }
        if (is_measuring()) totals.sums += round;
        const Estimate proxy = round.of_proxy();
        if (const std::optional<double> ratio = round.ratio(0)) {
            const double weight = proxy.value * term.factor * term.planned;
            calibration.sum_of_ratios += weight * *ratio;
            calibration.sum_of_weights += weight;
        }
        group.grid.take_proxy(point, proxy, term.planned);
    }
    end_round(term);
}

void WeightIntegral::end_round(Term& term) {
    ProxyGroup& group = groups_[term.group];
    if (is_measuring()) term.measured += term.planned;
    if (group.is_pool) return group.grid.end_round(term.planned, RoundKind::frozen);
    if (round_kind_ != RoundKind::searching) return group.grid.end_round(term.planned, round_kind_);
    std::vector<double> shares(rough_totals_.size());
    for (std::size_t point = 0; point < shares.size(); ++point) {
        const ProxyGrid::Findings& found = group.grid.findings(point);
        shares[point] = std::min(share_of(group, point, found.mean + found.hidden_bound), 1.0);
    }
    group.grid.end_search(term.planned, shares);
}

void WeightIntegral::take_rows(const Term& term, const Sweep& sweep) {
    const std::size_t length = sweep.recipe->kept.size();
    for (std::span<const double> rows = sweep.rows; !rows.empty(); rows = rows.subspan(length)) {
        const double density = rows[0] * term.assignments[0]->factor;
        if (!(density > best_density_)) continue;
        best_density_ = density;
        best_momenta_.assign(rows.begin() + WeightColumns::values_before_outgoing,
                             rows.begin() + static_cast<std::ptrdiff_t>(length));
        best_assignment_ = term.assignments[0];
    }
}

void WeightIntegral::take_outliers(TermTotals& totals, const Sweep& sweep) {
    for (std::size_t row = 0; row < sweep.rows.size(); row += 2)
        totals.outliers[static_cast<std::size_t>(sweep.rows[row + 1])] +=
            std::pow(sweep.rows[row] / totals.proxy_scale, 2);
}

void WeightIntegral::update_totals() {
    for (std::size_t point = 0; point < rough_totals_.size(); ++point) {
        for (auto& [topology, by_point] : calibrations_) by_point[point].proxy = 0;
        for (const ProxyGroup& group : groups_)
            calibrations_[group.name.first_topology][point].proxy += group.grid.findings(point).mean * group.factor;
        double known_proxy = 0;
        double known_value = 0;
        for (auto& [topology, by_point] : calibrations_) {
            Calibration& own = by_point[point];
            if (own.proxy < smallest_proxy) own.proxy = 0;
            own.is_known = own.sum_of_weights > 0;
            if (!own.is_known) continue;
            own.ratio = own.sum_of_ratios / own.sum_of_weights;
            known_proxy += own.proxy;
            known_value += own.proxy * own.ratio;
        }
        rough_totals_[point] = 0;
        for (auto& [topology, by_point] : calibrations_) {
            Calibration& own = by_point[point];
            if (!own.is_known && known_proxy > 0) own.ratio = known_value / known_proxy;
            rough_totals_[point] += own.proxy * std::abs(own.ratio);
        }
    }
}

void WeightIntegral::rank_assignments(Weight& weight) const {
    if (card_.output.assignments == 0) return;
    std::vector<std::pair<Estimate, const Assignment*>> ranked;
    std::map<const Assignment*, std::size_t> places;
    for (const Term& term : terms_) {
        for (const Assignment* assignment : term.assignments) {
            const auto [place, is_new] = places.try_emplace(assignment, ranked.size());
            if (is_new) ranked.emplace_back(Estimate{}, assignment);
            if (assignment->factors[0] > 0)
                ranked[place->second].first +=
                    estimate_of(term, 0) * (assignment->factors[0] / term.merged->factors[0]);
        }
    }
    std::ranges::stable_sort(ranked, {}, [](const auto& entry) { return -entry.first.value; });
    ranked.resize(std::min(ranked.size(), card_.output.assignments));
    for (const auto& [value, assignment] : ranked)
        weight.assignments.emplace_back(assignment->text(hypothesis_), value);
}

Weight WeightIntegral::result() const {
    Weight weight{WeightStatus::ok, std::vector<Estimate>(hypothesis_.estimates()), 0, evaluations_};
    bool may_have_missed_peak = false;
    for (const auto& [point, detector] : wanted_) {
        Estimate& total = weight.estimates[hypothesis_.estimate_at(point, detector)];
        const auto has_ratio = [&, at = point](const Term& term) { return term.totals[at].sums.ratio(0).has_value(); };
        if (std::ranges::any_of(terms_, has_ratio)) total = estimate(point, detector);
        if (total.value == 0) weight.status = WeightStatus::no_solution;
        for (const ProxyGroup& group : groups_) may_have_missed_peak |= may_hide_too_much(group, point);
    }
    const bool was_cut_short = has_variables() && explored_ >= most_evaluations_ && explored_ < search_limit();
    if (weight.status == WeightStatus::ok ? may_have_missed_peak || !is_accurate() : was_cut_short)
        weight.status = WeightStatus::not_converged;
    if (non_finite_ > 0) weight.status = WeightStatus::not_finite;
    const Estimate total = weight.estimates[0];
    if (total.value == 0) return weight;

    for (const Estimate& change : std::span(changes_).subspan(1)) {
        if (change.error() > 1e-9 * total.value)
            weight.chi_square +=
                change.value * change.value / change.variance / static_cast<double>(changes_.size() - 1);
    }
    rank_assignments(weight);
    weight.momenta = best_momenta_;
    if (best_assignment_ != nullptr) weight.assignment_of_momenta = best_assignment_->text(hypothesis_);
    return weight;
}

}  // namespace hemera
