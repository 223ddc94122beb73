#include "jobs/mem/symmetries.hpp"

#include <algorithm>

namespace hemera {

namespace {

/// The two legs' tag rates and charges may differ, since those only multiply the integral.
bool are_measured_alike(const Topology::Leg& a, const Topology::Leg& b) {
    return a.kinematic_signature() == b.kinematic_signature();
}

/// Cuts and scales number jets, b quarks and photons by their pT, and never by their place in the process.
bool are_cut_alike(const FinalState& state, LegIndex a, LegIndex b) {
    const char kind = state.legs[state.incoming + a].kind;
    return kind == state.legs[state.incoming + b].kind && (kind == 'j' || kind == 'b' || kind == 'a');
}

/// Summed over spins, a scalar's decay to two particles depends on nothing but their masses.
bool is_isotropic_decay(const Topology& topology, LegSet legs) {
    const auto peak = std::ranges::find(topology.peaks, legs, &Peak::legs);
    const auto has_polarisation = [](const auto& entry) {
        return std::ranges::any_of(entry.second, &Subprocess::is_polarised);
    };
    return legs.size() == 2 && peak != topology.peaks.end() && peak->is_written && !peak->is_optional &&
           std::ranges::all_of(peak->poles, [](const Particle* pole) { return pole->spin == 1; }) &&
           std::ranges::none_of(topology.members, has_polarisation);
}

}  // namespace

void find_symmetries(Topology& topology, const Setup& setup) {
    const Cuts cuts = setup.cuts_for(topology.first_member());
    const auto are_interchangeable = [&](LegIndex a, LegIndex b) {
        const auto separates_them = [&](const Peak& peak) { return peak.legs.contains(a) != peak.legs.contains(b); };
        return are_measured_alike(topology.legs[a], topology.legs[b]) && are_cut_alike(cuts.state(), a, b) &&
               std::ranges::none_of(topology.peaks, separates_them);
    };
    for (LegSet left = topology.directly_seen_legs(); !left.empty();) {
        const LegIndex first = left.first();
        LegSet legs = LegSet::of(first);
        for (const LegIndex other : left) {
            if (are_interchangeable(first, other)) legs.insert(other);
        }
        left -= legs;
        if (!legs.is_single()) topology.interchangeable.push_back(legs);
        if (is_isotropic_decay(topology, legs)) topology.symmetric.push_back(legs);
    }
}

}  // namespace hemera
