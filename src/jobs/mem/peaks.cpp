#include "jobs/mem/peaks.hpp"

#include <algorithm>

#include "core/support/error.hpp"
#include "physics/process/skeleton.hpp"

namespace hemera {

namespace {

/// The skeleton is cut at the first incoming leg, so a current lies in the t-channel if it holds the second.
constexpr LegIndex second_incoming_leg(1);

/// A window on a mass counts as one only if it reaches less far than this share of the mass.
constexpr double widest_window = 0.5;

/// The outgoing ones among a subprocess's legs, in the numbering of a topology.
LegSet to_topology_legs(LegSet of_subprocess) {
    return LegSet::from_bits(of_subprocess.bits() >> Topology::incoming_legs);
}

LegSet to_subprocess_legs(LegSet of_topology) {
    return LegSet::from_bits(of_topology.bits() << Topology::incoming_legs);
}

/// Whether some diagram has none of these particles as the propagator of these legs.
bool has_diagram_without(const Skeleton& skeleton, LegSet legs, const std::vector<const Particle*>& poles) {
    std::vector<bool> avoids;
    for (const Current& current : skeleton.currents) {
        const bool is_pole = current.legs == legs && std::ranges::count(poles, current.pdg, &Particle::pdg) > 0;
        const auto is_clear = [&](const Fusion& fusion) {
            return std::ranges::all_of(fusion.inputs, [&](CurrentIndex input) { return avoids[input]; });
        };
        avoids.push_back(!is_pole && (current.fusions.empty() || std::ranges::any_of(current.fusions, is_clear)));
    }
    return std::ranges::any_of(skeleton.closures,
                               [&](const Closure& c) { return avoids[c.current] && avoids[c.rest]; });
}

double mass_of(const Topology& topology, LegSet legs) {
    double sum = 0;
    for (const LegIndex leg : legs) sum += topology.legs[leg].mass();
    return sum;
}

/// If a resonance is lighter than the sum of those inside it, one of them is off shell. Usually that is the outer one,
/// as in Z* > W W, and its pole is dropped. It is an inner one if the outer one is written as a decay or is much
/// narrower, as in h > W W*.
void resolve_thresholds(Topology& topology) {
    constexpr double much_narrower = 0.1;
    for (std::size_t outer = 0; outer < topology.peaks.size(); ++outer) {
        LegSet rest = topology.peaks[outer].legs;
        std::vector<Peak*> children;
        double needed = 0;
        double widest = 0;
        for (std::size_t inner = outer; inner-- > 0;) {
            Peak& peak = topology.peaks[inner];
            if (!rest.contains(peak.legs) || peak.poles.empty()) continue;
            rest -= peak.legs;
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
        for (Peak* child : children) child->is_forced_off_shell |= std::ranges::any_of(peak.poles, is_too_light);
    }
    std::erase_if(topology.peaks, [](const Peak& peak) { return peak.poles.empty(); });
}

/// A massless t-channel propagator diverges if a single massless leg lies on either side of it.
LegSet radiated_legs(const Topology& topology, const Skeleton& skeleton) {
    LegSet radiated;
    for (const Current& current : skeleton.currents) {
        if (current.kind != Current::Kind::propagator || !current.legs.contains(second_incoming_leg) ||
            skeleton.model->particle(current.pdg).mass != 0)
            continue;
        const LegSet with_second_beam = to_topology_legs(current.legs);
        for (const LegSet legs : {with_second_beam, topology.all_legs() - with_second_beam}) {
            if (legs.is_single() && mass_of(topology, legs) == 0) radiated |= legs;
        }
    }
    return radiated;
}

}  // namespace

void find_peaks(Topology& topology, const Setup& setup, const Subprocess& subprocess, const ParticleSet& narrow) {
    const Skeleton skeleton(setup.model, subprocess, DiagramSplit::at_first_leg);
    topology.radiated = radiated_legs(topology, skeleton);
    std::map<LegSet, Peak> found;
    for (const Current& current : skeleton.currents) {
        const bool is_written = current.kind == Current::Kind::resonance;
        const Particle& particle = setup.model.particle(current.pdg);
        const LegSet legs = to_topology_legs(current.legs);
        if (!is_written &&
            (current.kind != Current::Kind::propagator || current.legs.contains(second_incoming_leg) ||
             skeleton.width(current, setup.widths()) == 0 || std::abs(particle.mass) <= mass_of(topology, legs)))
            continue;
        Peak& peak = found.try_emplace(legs, Peak{legs, {}}).first->second;
        if (std::ranges::count(peak.poles, &particle) == 0) peak.poles.push_back(&particle);
        peak.is_written = is_written;
        peak.is_narrow |= std::ranges::count(narrow, particle.pdg) + std::ranges::count(narrow, particle.anti) > 0;
    }
    for (auto& [legs, peak] : found) {
        std::ranges::stable_sort(peak.poles, std::greater(), &Particle::width);
        peak.has_window = peak.is_written && setup.cut_settings().bwcutoff * peak.poles[0]->width <
                                                 widest_window * std::abs(peak.poles[0]->mass);
        peak.is_optional = has_diagram_without(skeleton, to_subprocess_legs(legs), peak.poles);
        topology.peaks.push_back(std::move(peak));
    }
    resolve_thresholds(topology);
    for (const Peak& peak : topology.peaks) {
        if (!peak.is_narrow || (!peak.is_optional && peak.poles.size() == 1)) continue;
        throw InputError("some diagrams of {} lack the resonance {}, so it cannot be narrow. Write it as a decay.",
                         subprocess.name(setup.model), peak.poles[0]->name);
    }
}

}  // namespace hemera
