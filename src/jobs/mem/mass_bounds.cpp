#include "jobs/mem/mass_bounds.hpp"

#include <algorithm>
#include <cmath>

#include "jobs/mem/unseen_momenta.hpp"
#include "physics/kinematics/collider_variables.hpp"

namespace hemera {

namespace {

struct MassInterval {
    double least;
    double greatest;
};

Real mass_of_seen(const Topology::Leg& leg, const LegMeasurement& seen) {
    return leg.decays() ? seen.visible_mass() : leg.mass();
}

Momentum exactly_seen(const Topology::Leg& leg, const LegMeasurement& seen) {
    return seen.direction.momentum(seen.energy, sqrt(square(seen.energy) - square(mass_of_seen(leg, seen))));
}

/// The invariant masses that these legs can have. For the lower limit, an exactly measured object counts as it is, one
/// with a transfer function as a massless one at the low end of its `range`, and an unseen leg or one with smeared
/// angles with its own mass. Only two exactly measured taus have an upper limit.
MassInterval masses_within_reach(const Topology& topology, LegSet legs, const LegMeasurements& measurements) {
    Momentum seen;
    double unseen = 0;
    std::vector<TauDecay> exact_taus;
    for (const LegIndex index : legs) {
        const Topology::Leg& leg = topology.legs[index];
        const std::optional<LegMeasurement>& measurement = measurements[index];
        if (leg.fate != Topology::Leg::Fate::seen || leg.has_smeared_angles()) {
            unseen += leg.mass();
        } else if (leg.transfer->is_exact()) {
            seen += exactly_seen(leg, *measurement);
            if (leg.decays()) exact_taus.push_back(decay_of(leg, *measurement, exactly_seen(leg, *measurement)));
        } else {
            const Real size =
                sqrt(square(measurement->smearing->least_energy) - square(mass_of_seen(leg, *measurement)));
            seen += measurement->direction.momentum(size, size);
        }
    }
    if (exact_taus.size() != 2 || legs.size() != 2) return {invariant_mass(seen).constant() + unseen, INFINITY};
    const KinematicRange squares = TauPair{exact_taus[0], exact_taus[1]}.squared_masses();
    return {std::sqrt(squares.low.constant()), std::sqrt(squares.high.constant())};
}

}  // namespace

/// In a chain such as t > b (w+ > l+ vl), the mass of b and l+ ends at sqrt(mt^2 - mW^2).
double seen_mass_squared(const Topology& topology, const Peak& peak) {
    const LegSet unmeasured = peak.legs - topology.directly_seen_legs();
    const double whole = std::pow(peak.poles[0]->mass, 2);
    for (const Peak& inner : topology.peaks) {
        const double rest = whole - std::pow(inner.poles[0]->mass, 2);
        if (peak.legs.size() == 3 && inner.legs.size() == 2 && peak.legs.contains(inner.legs) && rest > 0 &&
            !unmeasured.empty() && inner.legs.contains(unmeasured) && !inner.is_optional)
            return rest;
    }
    return whole;
}

bool is_within_bounds(const Hypothesis::ScanPoint& point, std::size_t topology, const LegMeasurements& measurements) {
    const Topology& own = point.topologies[topology];
    for (const LegIndex tau : own.decayed_legs()) {
        if (measurements[tau]->visible_mass().constant() >= own.legs[tau].mass()) return false;
    }
    const double window = point.setup->cut_settings().bwcutoff;
    return std::ranges::all_of(own.peaks, [&](const Peak& peak) {
        if (!peak.is_narrow && (!peak.is_written || window == CutSettings::no_window)) return true;
        const auto [least, greatest] = masses_within_reach(own, peak.legs, measurements);
        const double mass = std::abs(peak.poles[0]->mass);
        const double reach = peak.is_narrow ? 0 : window * peak.poles[0]->width;
        return !(least > mass + reach || greatest < mass - reach);
    });
}

}  // namespace hemera
