#include "weigh/topology.hpp"

#include <algorithm>

#include "support/error.hpp"

namespace hemera {

namespace {

using Fate = Topology::Leg::Fate;

constexpr std::size_t incoming_legs = 2;
constexpr std::size_t max_topologies = 500;

bool has_diagram_without(const Skeleton& skeleton, LegSet legs, const std::vector<const Particle*>& poles) {
    std::vector<bool> avoids;
    for (const Current& current : skeleton.currents) {
        const bool is_pole = current.legs == legs && std::ranges::count(poles, current.pdg, &Particle::pdg) > 0;
        const auto is_clear = [&](const Fusion& fusion) {
            return std::ranges::all_of(fusion.inputs, [&](std::size_t input) { return avoids[input]; });
        };
        avoids.push_back(!is_pole && (current.fusions.empty() || std::ranges::any_of(current.fusions, is_clear)));
    }
    return std::ranges::any_of(skeleton.closures,
                               [&](const Closure& c) { return avoids[c.current] && avoids[c.rest]; });
}

double mass_of(const Topology& topology, LegSet legs) {
    double sum = 0;
    for (const std::size_t leg : legs_in(legs)) sum += topology.legs[leg].mass();
    return sum;
}

/// Where a resonance is lighter than those inside it, one of them is off shell. That is the outer one (Z* > W W),
/// unless it is written or much the narrower (h > W W*). The peaks are sorted, so each comes after those inside it.
void resolve_thresholds(Topology& topology) {
    constexpr double much_narrower = 0.1;
    for (std::size_t outer = 0; outer < topology.peaks.size(); ++outer) {
        LegSet rest = topology.peaks[outer].legs;
        std::vector<Peak*> children;
        double needed = 0;
        double widest = 0;
        for (std::size_t inner = outer; inner-- > 0;) {
            Peak& peak = topology.peaks[inner];
            if ((peak.legs & ~rest) != 0 || peak.poles.empty()) continue;
            rest ^= peak.legs;
            needed += std::abs(children.emplace_back(&peak)->poles[0]->mass);
            widest = std::max(widest, peak.relative_width());
        }
        const auto is_too_light = [&](const Particle* pole) {
            return std::abs(pole->mass) <= needed + mass_of(topology, rest);
        };
        Peak& peak = topology.peaks[outer];
        std::erase_if(peak.poles, [&](const Particle* pole) {
            return !peak.is_written && is_too_light(pole) &&
                   pole->width > much_narrower * widest * std::abs(pole->mass);
        });
        for (Peak* child : children) child->is_squeezed |= std::ranges::any_of(peak.poles, is_too_light);
    }
    std::erase_if(topology.peaks, [](const Peak& peak) { return peak.poles.empty(); });
}

LegSet radiated_legs(const Topology& topology, const Skeleton& skeleton) {
    LegSet radiated = 0;
    for (const Current& current : skeleton.currents) {
        if (current.kind != Current::Kind::propagator || !holds(current.legs, 1) ||
            skeleton.model->particle(current.pdg).mass != 0)
            continue;
        const LegSet with_second_beam = current.legs >> incoming_legs;
        for (const LegSet legs : {with_second_beam, with_second_beam ^ topology.all_legs()})
            radiated |= std::has_single_bit(legs) && mass_of(topology, legs) == 0 ? legs : 0;
    }
    return radiated;
}

void add_peaks(Topology& topology, const Setup& setup, const Subprocess& subprocess, const ParticleSet& narrow) {
    const Skeleton skeleton(setup.model, subprocess, Cut::at_first_leg);
    topology.radiated = radiated_legs(topology, skeleton);
    std::map<LegSet, Peak> found;
    for (const Current& current : skeleton.currents) {
        const bool is_written = current.kind == Current::Kind::resonance;
        const Particle& particle = setup.model.particle(current.pdg);
        const LegSet legs = current.legs >> incoming_legs;
        if (!is_written &&
            (current.kind != Current::Kind::propagator || holds(current.legs, 1) ||
             skeleton.width(current, setup.widths()) == 0 || std::abs(particle.mass) <= mass_of(topology, legs)))
            continue;
        Peak& peak = found.try_emplace(legs, Peak{legs, {}}).first->second;
        if (std::ranges::count(peak.poles, &particle) == 0) peak.poles.push_back(&particle);
        peak.is_written = is_written;
        peak.is_narrow |= std::ranges::count(narrow, particle.pdg) + std::ranges::count(narrow, particle.anti) > 0;
    }
    for (auto& [legs, peak] : found) {
        std::ranges::stable_sort(peak.poles, std::greater(), &Particle::width);
        peak.is_optional = has_diagram_without(skeleton, legs << incoming_legs, peak.poles);
        if (peak.is_narrow && (peak.is_optional || peak.poles.size() > 1)) {
            throw InputError("some diagrams of {} lack the resonance {}, so it cannot be narrow. Write it as a decay.",
                             subprocess.name(setup.model), peak.poles[0]->name);
        }
        topology.peaks.push_back(std::move(peak));
    }
    resolve_thresholds(topology);
}

std::vector<Topology::Leg> outgoing_legs(const Subprocess& subprocess, const Model& model, const Detector& detector,
                                         const Roles& roles) {
    std::vector<Topology::Leg> legs;
    const std::vector<int> codes = subprocess.legs();
    for (const int pdg : std::span(codes).subspan(incoming_legs)) {
        Topology::Leg& leg = legs.emplace_back(Topology::Leg{&model.particle(pdg)});
        if (roles.contains(pdg)) {
            leg.fate = Fate::seen;
            leg.kind = roles.at(pdg);
            leg.transfer.emplace(detector.kinds()[leg.kind].transfers, *leg.particle);
        } else if (!detector.is_invisible(pdg)) {
            throw InputError(
                "{} becomes no object and is not invisible. Decay it, or list it under `particles` of an "
                "object or of [met].",
                leg.particle->name);
        }
    }
    return legs;
}

void mark_twins(Topology& topology) {
    const auto are_twins = [&](std::size_t a, std::size_t b) {
        for (const auto& [index, members] : topology.members) {
            for (const Subprocess* member : members) {
                const std::vector<int> codes = member->legs();
                if (codes[incoming_legs + a] != codes[incoming_legs + b]) return false;
            }
        }
        return std::ranges::none_of(topology.peaks, [&](const Peak& peak) {
            return peak.is_written && holds(peak.legs, a) != holds(peak.legs, b);
        });
    };
    for (const std::size_t leg : legs_in(topology.with_fate(Fate::seen))) {
        for (std::size_t earlier = 0; earlier < leg; ++earlier) {
            if (are_twins(earlier, leg)) topology.legs[leg].twin = earlier;
        }
    }
}

/// n! / k! for n twins of which k are lost.
double multiplicity_of(const Topology& topology) {
    double factor = 1;
    for (const Topology::Leg& leg : topology.legs) {
        double rank = 1;
        double rank_among_lost = 1;
        for (auto twin = leg.twin; twin; twin = topology.legs[*twin].twin) {
            ++rank;
            rank_among_lost += topology.legs[*twin].fate == Fate::lost ? 1 : 0;
        }
        factor *= rank / rank_among_lost;
    }
    return factor;
}

/// The topology, and those in which legs from `first` on are lost too.
void add_with_losses(Topology topology, std::size_t first, std::vector<std::size_t> allowed,
                     std::vector<Topology>& all) {
    if (first == topology.legs.size()) {
        topology.multiplicity = multiplicity_of(topology);
        all.push_back(std::move(topology));
        if (all.size() <= max_topologies) return;
        throw InputError("this needs more than {} different integrals. Allow fewer flavours or lost objects.",
                         max_topologies);
    }
    Topology::Leg& leg = topology.legs[first];
    if (!leg.twin || topology.legs[*leg.twin].fate != Fate::lost) add_with_losses(topology, first + 1, allowed, all);
    if (leg.fate != Fate::seen || allowed[leg.kind] == 0) return;
    leg.fate = Fate::lost;
    --allowed[leg.kind];
    add_with_losses(std::move(topology), first + 1, std::move(allowed), all);
}

}  // namespace

LegSet Topology::with_fate(Leg::Fate fate) const {
    LegSet set = 0;
    for (std::size_t leg = 0; leg < legs.size(); ++leg) set |= legs[leg].fate == fate ? leg_bit(leg) : 0;
    return set;
}

LegSet Topology::exact_legs() const {
    LegSet set = 0;
    for (std::size_t leg = 0; leg < legs.size(); ++leg) set |= legs[leg].is_exact() ? leg_bit(leg) : 0;
    return set;
}

std::string Topology::names(LegSet set) const {
    std::string text;
    for (const std::size_t leg : legs_in(set)) text += (text.empty() ? "" : " ") + legs[leg].particle->name;
    return text;
}

std::string detector_signature(const Subprocess& subprocess, const Model& model, const Detector& detector,
                               const Roles& roles) {
    std::string text;
    for (const Topology::Leg& leg : outgoing_legs(subprocess, model, detector, roles)) {
        text += fmt::format(" {}", leg.mass());
        if (leg.fate == Fate::invisible) continue;
        text += fmt::format(":{}:{}:{}:{}", leg.kind, leg.charge(), leg.transfer->signature(),
                            detector.kinds()[leg.kind].tag_rate(leg.particle->pdg).value_or(-1));
    }
    return text;
}

std::vector<Topology> find_topologies(const Setup& setup, const Detector& detector, const Visibility& visibility) {
    std::vector<Topology> complete;
    std::map<std::string, std::size_t> places;
    for (std::size_t index = 0; index < setup.classes.size(); ++index) {
        for (const Subprocess& member : setup.classes[index]) {
            Topology topology{outgoing_legs(member, setup.model, detector, visibility.roles), {}, {}};
            add_peaks(topology, setup, member, visibility.narrow);
            std::string key = detector_signature(member, setup.model, detector, visibility.roles) +
                              setup.cuts_for(member).state().signature();
            for (const Peak& peak : topology.peaks) {
                for (const Particle* pole : peak.poles)
                    key += fmt::format(" {}:{}:{}", peak.legs, pole->pdg, peak.is_optional);
            }
            const auto [place, is_new] = places.try_emplace(key, complete.size());
            topology.family = place->second;
            if (is_new) complete.push_back(topology);
            complete[place->second].radiated |= topology.radiated;
            complete[place->second].members[index].push_back(&member);
        }
    }
    std::vector<Topology> all;
    for (Topology& topology : complete) {
        mark_twins(topology);
        add_with_losses(std::move(topology), 0, visibility.lost, all);
    }
    return all;
}

}  // namespace hemera
