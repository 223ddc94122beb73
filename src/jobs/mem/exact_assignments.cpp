#include "jobs/mem/exact_assignments.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace hemera {

namespace {

/// The charges and flavours that a leg can tell apart. identity_of() numbers their pairs, with the flavour running
/// fastest.
constexpr std::array identity_charges{-1.0, 0.0, 1.0};
constexpr std::array identity_flavours{0, electron_code, muon_code};

std::size_t identity_of(const ObservedEvent::Measured& object) {
    const auto one_if = [](bool condition) { return static_cast<std::size_t>(condition); };
    const std::size_t charge = one_if(object.charge >= 0) + one_if(object.charge > 0);
    return 3 * charge + one_if(object.flavour == electron_code) + 2 * one_if(object.flavour == muon_code);
}

}  // namespace

ExactAssigner::ExactAssigner(const Hypothesis& hypothesis)
    : hypothesis_(hypothesis), choices_(hypothesis.most_outgoing_legs()), used_(hypothesis.detector.kinds().size()) {
    for (const Topology& topology : hypothesis.topologies()) {
        std::vector<std::size_t>& counts = legs_of_kind_.emplace_back(used_.size());
        std::vector<Identities>& identities = identities_.emplace_back();
        for (const Topology::Leg& leg : topology.legs) {
            ++counts[leg.kind];
            Identities& own = identities.emplace_back();
            for (std::size_t i = 0; i < own.kept.size(); ++i) {
                const double of_charge = leg.probability_of_charge(identity_charges[i / 3]);
                own.kept[i] = of_charge * leg.probability_of_flavour(identity_flavours[i % 3]);
                own.exchanged[i] = leg.own_flavour() != 0 ? of_charge : own.kept[i];
            }
        }
    }
}

std::size_t ExactAssigner::candidates(std::size_t kind) const {
    return std::min(event_->objects[kind].size(), hypothesis_.detector.kinds()[kind].hardest);
}

bool ExactAssigner::has_enough_objects(std::size_t topology) const {
    for (std::size_t kind = 0; kind < used_.size(); ++kind) {
        if (legs_of_kind_[topology][kind] > candidates(kind)) return false;
    }
    return true;
}

bool ExactAssigner::find_possible_objects(std::size_t topology, bool keeps_flavours) {
    for (std::size_t index = 0; const Topology::Leg& leg : topology_->legs) {
        const Identities& identities = identities_[topology][index];
        const auto& probabilities = keeps_flavours ? identities.kept : identities.exchanged;
        LegChoices& choices = choices_[index++];
        choices.possible = 0;
        for (std::size_t i = 0, count = candidates(leg.kind); i < count; ++i) {
            choices.factors[i] = probabilities[object_identities_[leg.kind][i]];
            choices.possible |= ObjectSet{choices.factors[i] > 0} << i;
        }
        if (choices.possible == 0) return false;
    }
    return true;
}

/// A factor of NaN marks an object whose energy is below its particle's mass.
void ExactAssigner::complete_factors() {
    for (auto choices = choices_.begin(); const Topology::Leg& leg : topology_->legs) {
        const bool is_plain = leg.mass() == 0 && !leg.object_kind->tagger;
        for (ObjectSet rest = is_plain ? 0 : choices->possible; rest != 0; rest &= rest - 1) {
            const auto i = static_cast<std::size_t>(std::countr_zero(rest));
            const ObservedEvent::Measured& object = event_->objects[leg.kind][i];
            if (leg.object_kind->tagger) choices->factors[i] *= leg.probability_of_tag(object.reco());
            if (object.momentum().e <= leg.mass() && !leg.transfer->is_in_pt()) choices->factors[i] = NAN;
        }
        ++choices;
    }
}

/// Identical legs get their objects in rising order only.
void ExactAssigner::assign(std::size_t leg, double factor) {
    if (leg == topology_->legs.size()) return finish(factor);
    const Topology::Leg& particle = topology_->legs[leg];
    ObjectSet& used = used_[particle.kind];
    ObjectSet rest = choices_[leg].possible & ~used;
    if (particle.identical_to) rest &= ~ObjectSet{1} << next_.objects[*particle.identical_to];
    for (; rest != 0 && visited_ <= most; rest &= rest - 1) {
        const auto object = next_.objects[leg] = static_cast<std::uint8_t>(std::countr_zero(rest));
        used ^= ObjectSet{1} << object;
        assign(leg + 1, factor * choices_[leg].factors[object]);
        used ^= ObjectSet{1} << object;
    }
}

void ExactAssigner::finish(double factor) {
    ++visited_;
    has_energy_below_mass_ = has_energy_below_mass_ || std::isnan(factor);
    for (std::size_t kind = 0; kind < used_.size(); ++kind) {
        factor *= hypothesis_.detector.kinds()[kind].probability_of_no_radiation;
        for (std::size_t i = 0; const ObservedEvent::Measured& object : event_->objects[kind]) {
            if (i >= ObjectKind::most_candidates || (used_[kind] >> i & 1U) == 0) factor *= object.extra_factor;
            ++i;
        }
    }
    next_.factor = factor;
    if (factor > 0) list_->push_back(next_);
}

WeightStatus ExactAssigner::add(const ObservedEvent& event, std::size_t index, ExactAssignments& all) {
    event_ = &event;
    next_.event = index;
    object_identities_.resize(event.objects.size());
    for (std::size_t kind = 0; kind < event.objects.size(); ++kind)
        std::ranges::transform(std::span(event.objects[kind]).first(candidates(kind)), object_identities_[kind].begin(),
                               identity_of);
    visited_ = 0;
    has_energy_below_mass_ = false;
    WeightStatus status = search(true, all);
    if (visited_ == 0 && hypothesis_.leptons_may_stand_in) status = search(false, all);
    if (visited_ > most) {
        for (std::vector<ExactAssignment>& list : all) {
            while (!list.empty() && list.back().event == index) list.pop_back();
        }
        return WeightStatus::too_many_assignments;
    }
    return status != WeightStatus::ok && has_energy_below_mass_ ? WeightStatus::energy_below_mass : status;
}

WeightStatus ExactAssigner::search(bool keeps_flavours, ExactAssignments& all) {
    WeightStatus status = WeightStatus::too_few_objects;
    for (std::size_t i = 0; i < all.size(); ++i) {
        if (!has_enough_objects(i)) continue;
        topology_ = &hypothesis_.topologies()[i];
        list_ = &all[i];
        const std::size_t first = list_->size();
        const std::size_t visited_before = visited_;
        if (find_possible_objects(i, keeps_flavours)) {
            complete_factors();
            assign(0, topology_->multiplicity);
        }
        if (status != WeightStatus::ok) status = list_->size() > first ? WeightStatus::ok : WeightStatus::no_assignment;
        if (!hypothesis_.card.is_mean_of_assignments) continue;
        for (ExactAssignment& assignment : std::span(*list_).subspan(first))
            assignment.factor /= static_cast<double>(visited_ - visited_before) * topology_->multiplicity;
    }
    return status;
}

}  // namespace hemera
