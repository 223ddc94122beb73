#include "jobs/mem/exact_weights.hpp"

#include <algorithm>
#include <cmath>

#include "core/support/interrupt.hpp"

namespace hemera {

ExactWeights::ExactWeights(const OutputCard& output, const Hypothesis& hypothesis, const ExactPrograms& programs,
                           std::span<const ObservedEvent> events)
    : output_(output),
      hypothesis_(hypothesis),
      programs_(programs),
      events_(events),
      uses_met_(uses_met(hypothesis)),
      assigner_(hypothesis),
      assignments_(hypothesis.topologies().size()),
      values_(events.size() * hypothesis.points.size()),
      findings_(events.size()) {
    weights_.reserve(events.size());
}

/// Lists the assignments of as many further events as fill a round, and returns their number.
std::size_t ExactWeights::list_assignments() {
    const auto count = [&] {
        std::size_t sum = 0;
        for (const std::vector<ExactAssignment>& list : assignments_) sum += list.size();
        return sum;
    };
    while (weights_.size() < events_.size() && count() * hypothesis_.points.size() < Sweep::most_points) {
        const WeightStatus status = assigner_.add(events_[weights_.size()], weights_.size(), assignments_);
        if (status == WeightStatus::too_many_assignments) throw_if_interrupted();
        weights_.push_back({status});
    }
    return count();
}

void ExactWeights::add_given(const Topology& topology, const ExactAssignment& assignment,
                             std::vector<double>& given) const {
    const ObservedEvent& event = events_[assignment.event];
    FourVector<double> assigned;
    for (const LegIndex leg : topology.all_legs()) {
        const FourVector<double> p = event.objects[topology.legs[leg].kind][assignment.objects[leg]].momentum();
        given.insert(given.end(), {p.e, p.x, p.y, p.z});
        assigned += p;
    }
    const MetModel& met = hypothesis_.detector.met();
    if (!uses_met_ && !met.recoil) return;
    FourVector<double> extra = -assigned;
    for (const std::vector<ObservedEvent::Measured>& objects : event.objects) {
        for (const ObservedEvent::Measured& object : objects) extra += object.momentum();
    }
    if (met.recoil) given.insert(given.end(), {extra.x, extra.y});
    if (!uses_met_) return;
    const FourVector<double> total =
        met.kind == MetModel::Kind::balance ? assigned + FourVector<double>{0, event.met[0], event.met[1], 0} : -extra;
    given.insert(given.end(), {total.x, total.y, event.cholesky[0], event.cholesky[1], event.cholesky[2]});
}

void ExactWeights::plan(std::vector<Sweep>& sweeps) {
    throw_if_interrupted();
    if (list_assignments() == 0) return;
    for (std::size_t topology = 0; topology < assignments_.size(); ++topology) {
        const std::size_t orders = programs_.beam_orders(topology);
        for (std::span<const ExactAssignment> rest = assignments_[topology]; !rest.empty();) {
            const std::size_t count = std::min(rest.size(), Sweep::most_points / orders);
            Sweep sweep{.recipe = nullptr};
            sweep.given.reserve(count * programs_.recipe(0, topology).given);
            for (const ExactAssignment& assignment : rest.first(count)) {
                add_given(hypothesis_.topologies()[topology], assignment, sweep.given);
                sweep.run_ends.push_back(static_cast<std::uint32_t>(sweep.points() + orders));
            }
            for (std::size_t point = 0; point < hypothesis_.points.size(); ++point)
                sweeps.emplace_back(sweep).recipe = &programs_.recipe(point, topology);
            rest = rest.subspan(count);
        }
    }
}

void ExactWeights::take(std::span<const Sweep>& sweeps) {
    for (std::size_t topology = 0; topology < assignments_.size(); ++topology) {
        for (std::span<const ExactAssignment> rest = assignments_[topology]; !rest.empty();) {
            const std::size_t count = sweeps[0].run_ends.size();
            for (std::size_t point = 0; point < hypothesis_.points.size(); ++point, sweeps = sweeps.subspan(1)) {
                const std::span<const double> rows = sweeps[0].rows;
                const std::size_t length = rows.size() / count;
                for (std::size_t i = 0; i < count; ++i)
                    take(point, topology, rest[i], rows.subspan(i * length, length));
            }
            rest = rest.subspan(count);
        }
        assignments_[topology].clear();
    }
    for (; events_taken_ < weights_.size(); ++events_taken_) set_status(events_taken_);
}

void ExactWeights::take(std::size_t scan_point, std::size_t topology, const ExactAssignment& assignment,
                        std::span<const double> rows) {
    const std::size_t length = rows.size() / programs_.beam_orders(topology);
    const auto sum_at = [&](std::size_t place) {
        return assignment.factor * (rows[place] + (rows.size() > length ? rows[length + place] : 0));
    };
    Weight& weight = weights_[assignment.event];
    Findings& findings = findings_[assignment.event];
    values_of(assignment.event)[scan_point] += sum_at(ExactRow::value);
    findings.is_within_bounds = findings.is_within_bounds || rows[ExactRow::is_within_bounds] != 0;
    if (scan_point > 0) return;
    ++weight.evaluations;
    if (output_.assignments > 0 && rows[ExactRow::is_within_bounds] != 0)
        add_to_ranking(weight, topology, assignment, sum_at(ExactRow::value));
    if (!output_.has_momenta || !(sum_at(ExactRow::density) > findings.best_density)) return;
    findings.best_density = sum_at(ExactRow::density);
    const std::span<const double> momenta = rows.first(length).subspan(ExactRow::momenta);
    weight.momenta.assign(momenta.begin(), momenta.end());
    weight.assignment_of_momenta = text_of(topology, assignment);
}

void ExactWeights::add_to_ranking(Weight& weight, std::size_t topology, const ExactAssignment& assignment,
                                  double value) const {
    auto& ranking = weight.assignments;
    const auto place = std::ranges::find_if(ranking, [&](const auto& other) { return other.second.value < value; });
    if (place == ranking.end() && ranking.size() == output_.assignments) return;
    ranking.emplace(place, text_of(topology, assignment), Estimate{value});
    if (ranking.size() > output_.assignments) ranking.pop_back();
}

std::string ExactWeights::text_of(std::size_t topology, const ExactAssignment& assignment) const {
    Assignment general{};
    general.topology = topology;
    general.objects.assign(assignment.objects.begin(), assignment.objects.end());
    return general.text(hypothesis_);
}

void ExactWeights::set_status(std::size_t event) {
    Weight& weight = weights_[event];
    if (weight.status != WeightStatus::ok) return;
    const std::span<double> values = values_of(event);
    const auto is_finite = [](double value) { return std::isfinite(value); };
    if (!findings_[event].is_within_bounds) {
        weight.status = WeightStatus::outside_bounds;
    } else if (!std::ranges::all_of(values, is_finite)) {
        weight.status = WeightStatus::not_finite;
        std::ranges::replace_if(values, std::not_fn(is_finite), 0);
    } else if (std::ranges::count(values, 0.0) > 0) {
        weight.status = WeightStatus::no_solution;
    }
    if (values[0] == 0) weight.assignments.clear();
}

std::span<double> ExactWeights::values_of(std::size_t event) {
    return std::span(values_).subspan(event * hypothesis_.points.size(), hypothesis_.points.size());
}

void ExactWeights::put_result(std::size_t event, Bytes& bytes) {
    Weight& weight = weights_[event];
    weight.estimates.swap(spare_estimates_);
    weight.estimates.clear();
    for (const double value : values_of(event)) weight.estimates.push_back({value});
    put(bytes, weight);
    weight.estimates.swap(spare_estimates_);
}

}  // namespace hemera
