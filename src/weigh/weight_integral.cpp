#include "weigh/weight_integral.hpp"

#include <algorithm>
#include <numeric>

#include "integrate/adaptation.hpp"
#include "support/interrupt.hpp"

namespace hemera {

namespace {

/// Points come in multiples of this, which fills vectors and deals evenly to the replicas.
constexpr double point_quantum = 64;
constexpr double first_round_points = 4096;
constexpr double fewest_first_points = 256;
constexpr double exploring_growth = 1.25;
constexpr std::size_t fewest_exploring_rounds = 3;
constexpr double fewest_points_to_adapt = 128;
/// Exploring goes on while it has cost less than this share of the work that is predicted to remain.
constexpr double exploring_share = 0.2;
/// An event that gave no weight in this many points, and this many an assignment, has none.
constexpr double most_points_without_solution = 2e5;
constexpr double most_points_a_part_without_solution = 4e3;
/// This share of each round goes to all assignments alike, in case one has been underrated.
constexpr double equal_share_of_parts = 0.05;
/// An assignment below this share of its topology is sampled as if it had that.
constexpr double negligible_share = 1e-4;
/// The relative variance of the integrand over its proxy, until that is measured.
constexpr double usual_variance_of_ratio = 0.3;
constexpr double fewest_kept_of_part = 8;
constexpr double fewest_kept = 128;
/// A point whose proxy is tiny is still kept at this share of the mean rate, in case the proxy is wrong.
constexpr double least_relative_chance = 0.02;
/// Squares of smaller weights would underflow.
constexpr double smallest_proxy = 1e-120;

double in_quanta(double points) {
    return std::ceil(points / point_quantum) * point_quantum;
}

std::vector<double> uniform_grid(std::size_t dimensions) {
    std::vector<double> edges(dimensions * (Sampler::bins + 1));
    for (std::size_t i = 0; i < edges.size(); ++i)
        edges[i] = static_cast<double>(i % (Sampler::bins + 1)) / Sampler::bins;
    return edges;
}

void add_scaled(ChannelSums& total, const WeightSums& sums, double scale) {
    total.absolute_sum += std::accumulate(sums.proxy.begin(), sums.proxy.end(), 0.0) * scale;
    total.squares += sums.proxy_squared * std::pow(scale, 2);
    total.fourth_powers += sums.proxy_fourth * std::pow(scale, 4);
    const std::size_t bins = sums.by_bin.size() / 2;
    total.absolute_by_bin.resize(bins);
    total.squares_by_bin.resize(bins);
    for (std::size_t i = 0; i < bins; ++i) {
        total.absolute_by_bin[i] += sums.by_bin[i] * scale;
        total.squares_by_bin[i] += sums.by_bin[bins + i] * scale * scale;
    }
}

}  // namespace

WeightIntegral::WeightIntegral(const WeighCard& card, const Hypothesis& hypothesis, const WeightPrograms& programs,
                               const ObservedEvent& event)
    : card_(card),
      hypothesis_(hypothesis),
      random_(card.physics.seed, ItemRandom::Purpose::weighing, event.entry),
      assignments_(hypothesis, event),
      rough_totals_(hypothesis.points.size()) {
    for (const Assignment& assignment : assignments_.list) {
        const WeightPrograms::Integrand& integrand = programs.of(assignment.topology);
        calibrations_[assignment.topology].resize(hypothesis.points.size());
        parts_.push_back({&assignment, &integrand, uniform_grid(integrand.dimensions),
                          std::vector<Track>(hypothesis.points.size())});
    }
}

void WeightIntegral::plan(std::vector<Sweep>& sweeps) {
    throw_if_interrupted();
    if (parts_planned_ == 0) plan_round();
    const std::size_t limit = sweeps.size() + most_sweeps;
    for (Part& part : std::span(parts_).subspan(parts_planned_)) {
        if (part.planned > 0 && sweeps.size() >= limit) return;
        add_sweeps(part, sweeps);
        ++parts_planned_;
    }
}

void WeightIntegral::plan_round() {
    for (Part& part : parts_) part.planned = 0;
    if (parts_.empty()) return;
    if (!is_measuring()) plan_exploring();
    if (is_measuring()) plan_measuring();
    const auto longest =
        static_cast<double>(std::max<std::size_t>(most_sweeps / rough_totals_.size(), 1) * Sweep::most_points);
    for (Part& part : parts_) part.planned = std::min(part.planned, longest);
    if (is_measuring() && std::ranges::any_of(parts_, [](const Part& part) { return part.planned > 0; }))
        changes_.emplace_back();
    ++rounds_;
}

bool WeightIntegral::has_solution(std::size_t point) const {
    return std::ranges::any_of(calibrations_, [&](const auto& entry) { return entry.second[point].proxy > 0; });
}

bool WeightIntegral::has_variables() const {
    return std::ranges::any_of(parts_, [](const Part& part) { return part.integrand->dimensions > 0; });
}

double WeightIntegral::search_limit() const {
    return std::max(most_points_without_solution,
                    static_cast<double>(parts_.size()) * most_points_a_part_without_solution);
}

double WeightIntegral::ratio_of(const Part& part, std::size_t point) const {
    return part.tracks[point].sums.ratio().value_or(calibration_of(part, point).ratio);
}

Estimate WeightIntegral::estimate_of(const Part& part, std::size_t point) const {
    return part.tracks[point].sums.estimate(ratio_of(part, point)) * part.assignment->factor;
}

Estimate WeightIntegral::estimate(std::size_t point) const {
    Estimate total;
    for (const Part& part : parts_) total += estimate_of(part, point);
    return total;
}

bool WeightIntegral::is_accurate() const {
    for (std::size_t point = 0; point < rough_totals_.size(); ++point) {
        const Estimate total = estimate(point);
        if (total.error() > card_.accuracy * std::abs(total.value)) return false;
    }
    return true;
}

std::vector<double> WeightIntegral::spreads() const {
    std::vector<double> spreads(parts_.size(), 1e-9);
    for (std::size_t point = 0; point < rough_totals_.size(); ++point) {
        if (rough_totals_[point] == 0) continue;
        for (auto spread = spreads.begin(); const Part& part : parts_) {
            const Track& track = part.tracks[point];
            const double scale = part.assignment->factor * ratio_of(part, point);
            const double predicted =
                scale * scale *
                (track.variance + track.mean * track.mean *
                                      (part.integrand->dimensions > 0 ? usual_variance_of_ratio / part.keep_rate : 0));
            const double variance = part.measured == 0
                                        ? predicted
                                        : std::max(predicted / 4, estimate_of(part, point).variance * part.measured);
            *spread = std::max(*spread, std::sqrt(variance) / rough_totals_[point]);
            ++spread;
        }
    }
    return spreads;
}

void WeightIntegral::plan_exploring() {
    const auto count = static_cast<double>(parts_.size());
    const double first = in_quanta(std::max(first_round_points / count, fewest_first_points));
    std::size_t solved = 0;
    for (std::size_t point = 0; point < rough_totals_.size(); ++point) solved += has_solution(point) ? 1 : 0;
    if (solved < rough_totals_.size() && explored_ < std::min(search_limit(), card_.most_evaluations) &&
        (rounds_ == 0 || has_variables())) {
        for (Part& part : parts_)
            part.planned = part.integrand->dimensions > 0 ? std::max(first, part.explored) : point_quantum;
        return;
    }
    if (solved == 0) return;
    const std::vector<double> spread = spreads();
    const double total = std::accumulate(spread.begin(), spread.end(), 0.0);
    const double predicted = std::pow(total / card_.accuracy, 2);
    const double points = std::max(first_round_points, first * count / 4) * std::pow(exploring_growth, rounds_);
    if (explored_ + points > card_.most_evaluations / 2 ||
        (rounds_ >= fewest_exploring_rounds && explored_ >= exploring_share * predicted)) {
        purpose_ = WeightPrograms::learning;
        return;
    }
    // The root favours the lesser assignments, whose grids need as many points as any.
    double roots = 0;
    for (const double each : spread) roots += std::sqrt(each);
    for (std::size_t i = 0; i < parts_.size(); ++i) {
        const double share =
            (1 - 3 * equal_share_of_parts) * std::sqrt(spread[i]) / roots + 3 * equal_share_of_parts / count;
        parts_[i].planned = in_quanta(points * share);
    }
}

void WeightIntegral::plan_measuring() {
    const double measured = evaluations_ - explored_;
    if ((changes_.size() >= 2 && is_accurate()) || (measured > 0 && evaluations_ >= card_.most_evaluations)) return;
    const std::vector<double> spread = spreads();
    const double total = std::accumulate(spread.begin(), spread.end(), 0.0);
    const auto count = static_cast<double>(parts_.size());
    // One stray weight must not commit the event to a long round.
    const double wanted = std::pow(total / card_.accuracy, 2);
    const double goal =
        measured == 0 ? std::min(0.4 * wanted, 2 * explored_) : std::clamp(1.05 * wanted, 1.1 * measured, 3 * measured);
    // The grid learns only while most of the work lies ahead.
    purpose_ = goal < wanted / 2 ? WeightPrograms::learning : WeightPrograms::frozen;
    const double allowed = std::min(goal, card_.most_evaluations - explored_);
    for (std::size_t i = 0; i < parts_.size(); ++i) {
        Part& part = parts_[i];
        const double share = (1 - equal_share_of_parts) * spread[i] / total + equal_share_of_parts / count;
        const double points = std::max(allowed, measured == 0 ? fewest_kept : measured + point_quantum) * share;
        part.planned = in_quanta(std::max(points - part.measured, 0.0));
        if (measured == 0)
            part.keep_rate =
                std::clamp(std::max(fewest_kept_of_part, fewest_kept * share) / part.planned, part.keep_rate, 1.0);
    }
}

void WeightIntegral::add_sweeps(Part& part, std::vector<Sweep>& sweeps) {
    if (part.planned == 0) return;
    std::array<double, WeightColumns::replicas> starts{};
    for (double& start : starts) start = std::floor(random_() * 0x1p32);
    const auto length = static_cast<std::size_t>(part.planned) / starts.size();
    for (std::size_t point = 0; point < part.tracks.size(); ++point) {
        Track& track = part.tracks[point];
        const Calibration& calibration = calibration_of(part, point);
        const bool calibrates =
            !is_measuring() && calibrations_.size() > 1 && calibration.proxy > 0 && !calibration.is_known;
        const Recipe& recipe = part.integrand->recipes[point][calibrates ? WeightPrograms::learning : purpose_];
        const double rate =
            calibrates ? std::clamp(fewest_kept_of_part / part.planned, part.keep_rate, 1.0) : part.keep_rate;
        const double mean = std::max(track.mean, negligible_share * calibration.proxy / part.assignment->factor);
        if (mean > smallest_proxy) track.unit = rate / mean;
        const double least_chance = least_relative_chance * rate * (mean > 0 ? track.mean / mean : 1);
        std::vector<double> given{0, 0, track.unit, least_chance};
        given.insert(given.end(), part.assignment->given.begin(), part.assignment->given.end());
        for (std::size_t done = 0, count = 0; done < length * starts.size(); done += count) {
            if (done % Sweep::most_points == 0) sweeps.push_back({.recipe = &recipe, .table = part.grid});
            const std::size_t replica = done / length;
            given[WeightColumns::first_index - 1] = starts[replica] + static_cast<double>(done % length);
            given[WeightColumns::replica - 1] = static_cast<double>(replica);
            count = std::min(length - done % length, Sweep::most_points - done % Sweep::most_points);
            sweeps.back().add_run(count, given);
        }
    }
    evaluations_ += part.planned;
    if (!is_measuring()) explored_ += part.planned;
}

void WeightIntegral::take(std::span<const Sweep>& sweeps) {
    for (; parts_taken_ < parts_planned_; ++parts_taken_) {
        if (parts_[parts_taken_].planned > 0) take(parts_[parts_taken_], sweeps);
    }
    if (parts_taken_ < parts_.size()) return;
    parts_taken_ = parts_planned_ = 0;
    update_totals();
}

void WeightIntegral::take(Part& part, std::span<const Sweep>& sweeps) {
    ChannelSums for_grid;
    const double before = part.explored + part.measured;
    for (std::size_t point = 0; point < part.tracks.size(); ++point) {
        Track& track = part.tracks[point];
        // Every point of a scan has the same say in the grid.
        Calibration& calibration = calibrations_[part.assignment->topology][point];
        const double say = calibration.proxy > 0 ? 1 / (track.unit * calibration.proxy) : 1;
        const bool has_amplitudes = sweeps[0].recipe != &part.integrand->recipes[point][WeightPrograms::exploring];
        ProxySums round;
        for (std::size_t done = 0; done < static_cast<std::size_t>(part.planned);
             done += Sweep::most_points, sweeps = sweeps.subspan(1)) {
            const WeightSums sums(sweeps[0]);
            round += ProxySums(sums, static_cast<double>(sweeps[0].points()), track.unit);
            non_finite_ += sums.non_finite;
            add_scaled(for_grid, sums, say);
            take_rows(part, sweeps[0]);
        }
        if (point == 0 && part.measured > 0) {
            changes_.back() += round.estimate(ratio_of(part, 0)) * part.assignment->factor;
            changes_.back() += estimate_of(part, 0) * -1;
        }
        if (is_measuring()) track.sums += round;
        const Estimate proxy = round.of_proxy();
        if (const std::optional<double> ratio = round.ratio(); ratio && has_amplitudes) {
            const double weight = proxy.value * part.assignment->factor * part.planned;
            calibration.sum_of_ratios += weight * *ratio;
            calibration.sum_of_weights += weight;
        }
        // Earlier rounds had worse grids, and count for less.
        track.mean += part.planned / (part.planned + before / 2) * (proxy.value - track.mean);
        track.variance += part.planned / (part.planned + before / 8) * (proxy.variance * part.planned - track.variance);
    }
    (is_measuring() ? part.measured : part.explored) += part.planned;
    if (part.planned >= fewest_points_to_adapt && purpose_ != WeightPrograms::frozen) refine_grid(part.grid, for_grid);

    // The rate that gives the least variance for the work.
    const Track& first = part.tracks[0];
    const double variance = std::max(first.mean > 0 ? first.variance / first.mean / first.mean : 0, 0.1);
    part.keep_rate = std::min(
        1.0, std::sqrt(usual_variance_of_ratio * part.integrand->cost / (variance * part.integrand->cost_if_kept)));
}

void WeightIntegral::take_rows(const Part& part, const Sweep& sweep) {
    constexpr std::size_t before_outgoing = 1 + 4 * 2;
    const std::size_t length = sweep.recipe->kept;
    for (std::span<const double> rows = sweep.rows; !rows.empty(); rows = rows.subspan(length)) {
        const double density = rows[0] * part.assignment->factor;
        if (!(density > best_density_)) continue;
        best_density_ = density;
        best_momenta_.assign(rows.begin() + before_outgoing, rows.begin() + static_cast<std::ptrdiff_t>(length));
        best_assignment_ = part.assignment;
    }
}

void WeightIntegral::update_totals() {
    for (std::size_t point = 0; point < rough_totals_.size(); ++point) {
        for (auto& [topology, by_point] : calibrations_) by_point[point].proxy = 0;
        for (const Part& part : parts_)
            calibrations_[part.assignment->topology][point].proxy += part.tracks[point].mean * part.assignment->factor;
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

Weight WeightIntegral::result() const {
    Weight weight{assignments_.status, std::vector<Estimate>(rough_totals_.size()), 0, evaluations_};
    if (parts_.empty()) return weight;
    for (std::size_t point = 0; point < weight.estimates.size(); ++point) {
        const auto has_ratio = [&](const Part& part) { return part.tracks[point].sums.ratio().has_value(); };
        if (std::ranges::any_of(parts_, has_ratio)) weight.estimates[point] = estimate(point);
        if (weight.estimates[point].value == 0) weight.status = Status::no_solution;
    }
    const bool was_cut_short = has_variables() && explored_ >= card_.most_evaluations && explored_ < search_limit();
    if (weight.status == Status::ok ? !is_accurate() : was_cut_short) weight.status = Status::not_converged;
    if (non_finite_ > 0) weight.status = Status::not_finite;
    const Estimate total = weight.estimates[0];
    if (total.value == 0) return weight;

    for (const Estimate& change : std::span(changes_).subspan(1)) {
        if (change.error() > 1e-9 * total.value)
            weight.chi_square +=
                change.value * change.value / change.variance / static_cast<double>(changes_.size() - 1);
    }
    std::vector<std::pair<Estimate, const Assignment*>> ranked;
    ranked.reserve(parts_.size());
    for (const Part& part : parts_) ranked.emplace_back(estimate_of(part, 0), part.assignment);
    std::ranges::stable_sort(ranked, {}, [](const auto& entry) { return -entry.first.value; });
    ranked.resize(std::min(ranked.size(), card_.output.assignments));
    for (const auto& [value, assignment] : ranked)
        weight.assignments.emplace_back(assignment->text(hypothesis_), value);
    weight.momenta = best_momenta_;
    if (best_assignment_ != nullptr) weight.assignment_of_momenta = best_assignment_->text(hypothesis_);
    return weight;
}

}  // namespace hemera
