#include "physics/derivation/matching.hpp"

#include <algorithm>
#include <numbers>

namespace hemera::derivation {

Bearing Bearing::operator-(const Bearing& other) const {
    const double turn = phi - other.phi;
    return {eta - other.eta,
            std::abs(turn) > std::numbers::pi ? turn - std::copysign(2 * std::numbers::pi, turn) : turn};
}

ObjectBearings bearings_of(const RecoEvent& reco) {
    ObjectBearings bearings(reco.objects.size());
    for (std::size_t kind = 0; kind < bearings.size(); ++kind) {
        for (const RecoObject& object : reco.objects[kind])
            bearings[kind].push_back(Bearing::of(constant_momentum(object.momentum)));
    }
    return bearings;
}

std::vector<Pair> closest_pairs(const std::vector<Parton>& partons, const ObjectBearings& objects, double radius) {
    std::vector<Pair> near;
    for (std::size_t i = 0; i < partons.size(); ++i) {
        if (!partons[i].kind) continue;
        const Bearing own = Bearing::of(partons[i].momentum);
        for (std::size_t object = 0; const Bearing& other : objects[*partons[i].kind]) {
            const Bearing offset = other - own;
            if (offset.dot(offset) < radius * radius) near.push_back({i, object, offset});
            ++object;
        }
    }
    std::ranges::sort(
        near, {}, [](const Pair& pair) { return std::tuple(pair.offset.dot(pair.offset), pair.parton, pair.object); });
    std::vector<Pair> pairs;
    for (const Pair& pair : near) {
        const auto clashes = [&](const Pair& made) {
            return made.parton == pair.parton ||
                   (made.object == pair.object && partons[made.parton].kind == partons[pair.parton].kind);
        };
        if (std::ranges::none_of(pairs, clashes)) pairs.push_back(pair);
    }
    return pairs;
}

void match(TruthEvent& event, double radius) {
    for (const Pair& pair : closest_pairs(event.partons, bearings_of(event.reco), radius))
        event.partons[pair.parton].object = pair.object;
}

}  // namespace hemera::derivation
