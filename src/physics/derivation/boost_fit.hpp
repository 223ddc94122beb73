// Moves an event's partons to where the shower has left them.
//
// A generator's partons are usually stored before the shower. Initial-state radiation then boosts them all, and each
// resonance recoils further with its decay products. The weights integrate over partons that have so recoiled. So one
// common boost and one for each resonance are fitted to the directions of the objects. No measured pT enters the fit.
#pragma once

#include "physics/derivation/truth_event.hpp"

namespace hemera::derivation {

/// Whether the partons' total pT is zero in most events, as it is before the shower.
bool are_before_recoil(const std::vector<TruthEvent>& events);

/// The widths of the fit's terms, which the events themselves show.
struct BoostScales {
    enum Term : std::uint8_t {
        jet_angle,     // eta or phi of a jet of 50 GeV
        lepton_angle,  // eta or phi of a lepton or a photon
        transverse,    // the x or y component of the common four-velocity
        longitudinal,  // the common change of rapidity
        resonance,     // any component of a resonance's own boost
        terms,
    };

    static BoostScales of(const std::vector<TruthEvent>& events, const Model& model, double radius);

    std::array<double, terms> widths{0.05, 0.03, 0.1, 0.1, 0.05};
};

/// Boosts the partons so that they point at objects within the radius, and sets their errors.
void boost_partons(TruthEvent& event, const Model& model, double radius, const BoostScales& scales);

}  // namespace hemera::derivation
