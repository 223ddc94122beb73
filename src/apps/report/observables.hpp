// Computes what an experiment sees of an event: charged leptons, photons, jets, missing momentum, and their pairs.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>

#include "io/events/event.hpp"
#include "physics/model/model.hpp"

namespace hemera::report {

/// A particle that an experiment sees or reconstructs.
struct SeenObject {
    /// Each light quark, b quark and gluon is a jet. `other` is any further visible particle, such as an undecayed top.
    enum class Kind : std::uint8_t { lepton, photon, jet, other, whole_event, resonance };

    Kind kind = Kind::whole_event;
    /// The PDG code of a resonance or of an `other`.
    int pdg = 0;
    /// The place among those of its kind and code, by falling pT and counted from 0.
    std::size_t rank = 0;

    auto operator<=>(const SeenObject&) const = default;
};

struct Observable {
    enum class Quantity : std::uint8_t {
        pt,
        energy,
        eta,
        rapidity,
        missing_pt,
        missing_mass,
        transverse_mass,
        mass,
        eta_gap,
        rapidity_gap,
        phi_gap,
        distance,
    };

    SeenObject object;
    /// The second object of a pair.
    std::optional<SeenObject> partner;
    Quantity quantity;

    /// This is the order of the plots: within each kind, the single objects come before the pairs.
    bool operator<(const Observable& other) const {
        return std::tie(object.kind, partner, object, quantity) <
               std::tie(other.object.kind, other.partner, other.object, other.quantity);
    }

    bool is_in_gev() const;
    std::string axis_label() const;
    /// The model names the particles.
    std::string title(const Model& model) const;
};

/// `beams` is the sum of the beams' momenta at a lepton collider, where it gives the missing mass.
std::map<Observable, double> observables_of(const Event& event, const std::optional<FourVector<double>>& beams);

}  // namespace hemera::report
