// Matches objects to partons by their distance in eta and phi.
#pragma once

#include "physics/derivation/truth_event.hpp"

namespace hemera::derivation {

/// A direction as eta and phi, or the difference of two.
struct Bearing {
    static Bearing of(const Vector& p) { return {eta_of(p), std::atan2(p.y, p.x)}; }
    Bearing operator-(const Bearing& other) const;
    double dot(const Bearing& other) const { return eta * other.eta + phi * other.phi; }

    double eta;
    double phi;
};

/// The directions of an event's objects of each kind.
using ObjectBearings = std::vector<std::vector<Bearing>>;
ObjectBearings bearings_of(const RecoEvent& reco);

struct Pair {
    std::size_t parton;
    std::size_t object;
    /// The object's direction minus the parton's.
    Bearing offset;
};

/// Pairs each parton with the nearest free object of its kind within the radius. The closest pairs are made first.
std::vector<Pair> closest_pairs(const std::vector<Parton>& partons, const ObjectBearings& objects, double radius);

/// Gives the event's partons the objects of their closest pairs.
void match(TruthEvent& event, double radius);

}  // namespace hemera::derivation
