#include "apps/library/event_evaluation.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "core/support/error.hpp"
#include "core/support/interrupt.hpp"

namespace hemera {

EventEvaluation::EventEvaluation(const ProcessKernels& kernels, const Events& events)
    : kernels_(kernels),
      events_(events),
      columns_(AmplitudeColumns::alone(kernels.legs)),
      count_(events.momenta.size() / (4 * kernels.legs)) {
    const std::size_t legs = kernels.legs;
    if (events.momenta.size() != count_ * 4 * legs)
        throw InputError("{} numbers are no whole events. Give E, px, py and pz of {} particles for each.",
                         events.momenta.size(), legs);
    if (!events.alpha_s.empty() && events.alpha_s.size() != count_)
        throw InputError("there are {} values of alpha_s for {} events. Give one for each.", events.alpha_s.size(),
                         count_);
    const auto wrong =
        std::ranges::find_if(events.alpha_s, [](double value) { return !(value > 0 && std::isfinite(value)); });
    if (wrong != events.alpha_s.end())
        throw InputError("event {}: alpha_s is {}. Give a positive number.", wrong - events.alpha_s.begin(), *wrong);
    if (events.particles.empty() || events.particles.size() == legs) {
        groups_.push_back(group_for(events.particles));
        return;
    }
    if (events.particles.size() != count_ * legs)
        throw InputError("there are {} PDG codes. Give {} for all events, or for each of the {}.",
                         events.particles.size(), legs, count_);
    const auto is_before = [](std::span<const int> a, std::span<const int> b) {
        return std::ranges::lexicographical_compare(a, b);
    };
    std::map<std::span<const int>, std::size_t, decltype(is_before)> known;
    for (std::size_t event = 0; event < count_; ++event) {
        const auto [entry, is_new] = known.try_emplace(events.particles.subspan(event * legs, legs), groups_.size());
        if (is_new)
            at_place(fmt::format("event {}", event), [&, &own = entry->first] { groups_.push_back(group_for(own)); });
        groups_[entry->second].events.push_back(event);
    }
}

EventEvaluation::Group EventEvaluation::group_for(std::span<const int> particles) const {
    const std::vector<AmplitudeClass>& classes = kernels_.classes;
    if (particles.empty() && classes.size() > 1) {
        throw InputError("the process holds several amplitudes, such as {} and {}. Give the events' `particles`.",
                         classes[0][0].name(kernels_.model), classes[1][0].name(kernels_.model));
    }
    if (particles.empty()) return {{0, classes[0].data()}, places_of_legs(classes[0][0], classes[0][0].legs())};
    const std::vector<int> pdgs(particles.begin(), particles.end());
    const SubprocessMatcher::Match match = kernels_.matcher.match(pdgs, classes[0][0].incoming.size());
    return {match, places_of_legs(*match.subprocess, pdgs)};
}

/// A GPU needs large batches. On a CPU they are small, so that the columns stay in the cache, that threads can share
/// even a few events, and that an interrupt is noticed soon.
std::size_t EventEvaluation::points_per_batch() const {
    if (kernels_.hardware.machine.device().compute_units() > 0) return kernels_.legs <= 6 ? 1 << 16 : 1 << 12;
    return kernels_.legs <= 6 ? 256 : 2 * Batch::widest_vector;
}

void EventEvaluation::for_each_batch(std::size_t points, const Work& work) const {
    std::vector<std::pair<const Group*, std::size_t>> starts;
    const auto size_of = [&](const Group& group) { return group.events.empty() ? count_ : group.events.size(); };
    for (const Group& group : groups_) {
        for (std::size_t first = 0; first < size_of(group); first += points) starts.emplace_back(&group, first);
    }
    kernels_.hardware.machine.host().team.for_ranges(starts.size(), [&](std::size_t begin, std::size_t end) {
        Batch batch;
        for (const auto& [group, first] : std::span(starts).subspan(begin, end - begin)) {
            throw_if_interrupted();
            batch.reshape(0, std::min(points, size_of(*group) - first));
            work(*group, first, batch);
        }
    });
}

void EventEvaluation::fill(const Group& group, std::size_t first, std::size_t columns, Batch& batch) const {
    batch.reshape(columns, batch.size());
    const std::size_t stride = batch.stride();
    const double alpha_s = kernels_.model.alpha_s();
    for (std::size_t i = 0; i < batch.size(); ++i) {
        const std::size_t event = group.event(first + i);
        const double* const given = events_.momenta.data() + event * 4 * kernels_.legs;
        // A later event is prefetched, since the caller's events are seldom in a cache and the scattered stores keep
        // the processor from reading ahead by itself.
        const double* const later = events_.momenta.data() + std::min(event + 16, count_ - 1) * 4 * kernels_.legs;
        double* to = batch[columns_.momenta.first()] + i;
        for (const std::size_t place : group.places) {
            __builtin_prefetch(later + 4 * place);
            const double* const p = given + 4 * place;
            to[0] = p[0];
            to[stride] = p[1];
            to[2 * stride] = p[2];
            to[3 * stride] = p[3];
            to += 4 * stride;
        }
        batch[columns_.alpha_s][i] = events_.alpha_s.empty() ? alpha_s : events_.alpha_s[event];
    }
}

EventKind EventEvaluation::classify(const Group& group, std::size_t first, Batch& batch) const {
    kernels_.classifier(group.match.amplitude).run(batch, {});
    EventKind of_all = EventKind::along_z;
    const double* const codes = batch[ProcessKernels::kind_column];
    for (std::size_t i = 0; i < batch.size(); ++i) {
        const auto kind = static_cast<EventKind>(static_cast<int>(codes[i]));
        if (kind == EventKind::along_z) continue;
        of_all = EventKind::in_any_frame;
        if (kind == EventKind::in_any_frame) continue;
        // The test is repeated outside the kernel, where it can say what is wrong.
        std::vector<FourVector<double>> momenta(kernels_.legs);
        for (const LegIndex leg : LegIndex::below(kernels_.legs))
            momenta[leg] = momentum_in(batch, columns_.momenta, leg, i);
        at_place(fmt::format("event {}", group.event(first + i)),
                 [&] { check_kinematics(momenta, *group.match.subprocess, kernels_.model, group.places); });
    }
    return of_all;
}

void EventEvaluation::evaluate(const Group& group, std::size_t first, Batch& batch, std::vector<double>& values) const {
    fill(group, first, columns_.in_use.size(), batch);
    const auto& [programs, columns] = kernels_.amplitude(group.match.amplitude, classify(group, first, batch));
    if (columns > batch.columns()) fill(group, first, columns, batch);
    for (const auto& program : programs) program->run(batch, {});
    for (std::size_t i = 0; i < batch.size(); ++i) {
        const double value = values[group.event(first + i)] = batch[columns_.result][i];
        if (!std::isfinite(value))
            throw InputError(
                "event {}: |M|^2 is infinite here, as a propagator without width is on shell. Remove the event.",
                group.event(first + i));
    }
}

std::vector<double> EventEvaluation::values() const {
    std::vector<double> values(count_);
    for_each_batch(points_per_batch(),
                   [&](const Group& group, std::size_t first, Batch& batch) { evaluate(group, first, batch, values); });
    return values;
}

Breakdown EventEvaluation::breakdown(Parts parts) const {
    if (groups_.size() != 1)
        throw InputError("the events differ in their particles, and so in their parts. Give those of one kind.");
    const std::vector<std::size_t>& places = groups_[0].places;
    const ProcessKernels::Labels& made = kernels_.labels(*groups_[0].match.subprocess);
    const AmplitudeParts& labels = *made.labels;
    const std::vector<std::vector<int>> states = labels.helicity_states();

    Breakdown result;
    if (parts == Parts::helicities) {
        for (const std::vector<int>& state : states) {
            std::vector<int>& own = result.labels.emplace_back(places.size());
            for (const LegIndex leg : LegIndex::below(places.size())) own[places[leg]] = state[leg];
        }
    } else {
        for (const LeadingFlow& flow : labels.colour_flows()) {
            std::vector<int>& own = result.labels.emplace_back(2 * places.size());
            for (const LegIndex leg : LegIndex::below(places.size())) {
                own[2 * places[leg]] = flow.labels[leg].colour;
                own[2 * places[leg] + 1] = flow.labels[leg].anticolour;
            }
        }
    }

    const std::vector<double> totals = values();
    const std::size_t size = result.labels.size();
    result.values.resize(count_ * size);
    for_each_batch(Batch::widest_vector, [&](const Group& group, std::size_t first, Batch& batch) {
        fill(group, first, labels.columns(), batch);
        made.program->run(batch, {});
        for (std::size_t i = 0; i < batch.size(); ++i) {
            const std::span own = std::span(result.values).subspan((first + i) * size, size);
            if (parts == Parts::helicities) std::ranges::copy(labels.helicity_weights(batch, i), own.begin());
            for (HelicityIndex state; parts == Parts::colour_flows && state.value() < states.size(); ++state)
                std::ranges::transform(own, labels.flow_weights(batch, i, state), own.begin(), std::plus());
            // The weights are only relative, so they are scaled to add up to |M|^2.
            const double sum = std::reduce(own.begin(), own.end());
            for (double& value : own) value *= sum > 0 ? totals[first + i] / sum : 0;
        }
    });
    return result;
}

}  // namespace hemera
