#include "jobs/mem/losses.hpp"

namespace hemera {

namespace {

/// Whether the selection rejects all objects of `lost`, which have passed their own cuts if they are present, and
/// keeps those of the seen legs.
Mask are_rejected(const Detector& detector, const Topology& topology, const PartonPoint& point, const RecoEvent& lost) {
    RecoEvent all = lost;
    Mask fits(true);
    for (const LegIndex index : topology.with_fate(Topology::Leg::Fate::seen)) {
        const std::size_t kind = topology.legs[index].kind;
        fits = fits && detector.keeps_distance(
                           kind, all.objects[kind].emplace_back(RecoObject{point.as_directed[index]}), lost);
    }
    for (std::size_t kind = 0; kind < lost.objects.size(); ++kind) {
        for (const RecoObject& object : std::span(all.objects[kind]).first(lost.objects[kind].size()))
            fits = fits && !(object.is_present && detector.keeps_distance(kind, object, all));
    }
    return fits;
}

}  // namespace

Losses draw_losses(const Detector& detector, const Topology& topology, const PartonPoint& point,
                   const RandomSource& uniform) {
    // Each outcome is one choice of the lost legs that are found, with their objects and the probability of that.
    std::vector<std::pair<RecoEvent, Real>> outcomes{
        {{std::vector<std::vector<RecoObject>>(detector.kinds().size())}, 1}};
    Losses losses{.probability = 0, .decays = std::vector<std::optional<TauDecay>>(topology.legs.size())};
    for (const LegIndex index : topology.with_fate(Topology::Leg::Fate::lost)) {
        const Topology::Leg& leg = topology.legs[index];
        DetectionMode::Drawn drawn = leg.draw(point.momenta[index], parameter(leg.mass()), uniform);
        losses.decays[index] = drawn.decay;
        drawn.object.is_present = detector.passes_cuts(leg.kind, drawn.object);
        for (std::size_t i = 0, count = outcomes.size(); i < count; ++i) {
            if (!drawn.efficiency.is(1))
                outcomes.emplace_back(RecoEvent(outcomes[i].first), outcomes[i].second * (1 - drawn.efficiency));
            outcomes[i].first.objects[leg.kind].push_back(drawn.object);
            outcomes[i].second *= drawn.efficiency * drawn.weight;
        }
    }
    for (const auto& [lost, probability] : outcomes)
        losses.probability += select(are_rejected(detector, topology, point, lost), probability, 0);
    return losses;
}

}  // namespace hemera
