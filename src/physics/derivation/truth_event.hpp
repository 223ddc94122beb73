// A simulated event with the partons of its hard process, from which the detector's description is derived.
#pragma once

#include <cmath>

#include "physics/detector/detector.hpp"

namespace hemera::derivation {

using Vector = FourVector<double>;

inline double pt_of(const Vector& p) {
    return std::sqrt(p.pt_squared());
}
inline double eta_of(const Vector& p) {
    return std::asinh(p.z / std::max(pt_of(p), 1e-9));
}
inline double pt_of(const RecoObject& object) {
    return pt_of(constant_momentum(object.momentum));
}
inline double eta_of(const RecoObject& object) {
    return eta_of(constant_momentum(object.momentum));
}
inline Momentum as_momentum(const Vector& p) {
    return {p.e, p.x, p.y, p.z};
}

/// A final particle of the hard process. Leptons and neutrinos count as partons here.
struct Parton {
    const Particle* species = nullptr;
    Vector momentum;
    bool is_invisible = false;
    /// The kind of object that the parton can become, and the index of its own object among those of that kind.
    std::optional<std::size_t> kind{};
    std::optional<std::size_t> object{};
    /// If the event's boost was fitted, these are the changes of the momentum by the fit's independent errors.
    std::vector<Vector> errors{};
};

/// What each entry of a fit inherits from its event.
struct Usage {
    double weight = 1;
    /// A held-out entry takes no part in any fit. It only tests the result.
    bool is_held_out = false;
};

struct TruthEvent {
    /// The accepted objects, and MET. The event passes the selection.
    RecoEvent reco;
    std::vector<Parton> partons;
    Usage usage;

    const RecoObject& object_of(const Parton& parton) const { return reco.objects[*parton.kind][*parton.object]; }
    /// The indices of the objects of that kind which belong to no parton.
    std::vector<std::size_t> extra_objects(std::size_t kind) const {
        std::vector<std::size_t> extra(reco.objects[kind].size());
        for (std::size_t i = 0; i < extra.size(); ++i) extra[i] = i;
        for (const Parton& parton : partons) {
            if (parton.kind == kind && parton.object) std::erase(extra, *parton.object);
        }
        return extra;
    }
};

}  // namespace hemera::derivation
