#include "physics/detector/detector.hpp"

#include <algorithm>

#include "core/support/bytes.hpp"
#include "core/support/contracts.hpp"
#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "physics/detector/vocabulary.hpp"
#include "physics/kinematics/collider_variables.hpp"

namespace hemera {

namespace {

/// The key by which objects are sorted: pT^2, with absent objects last.
Real hardness(const RecoObject& object) {
    return select(object.is_present, object.momentum.pt_squared(), -1);
}

RecoObject either(Mask condition, const RecoObject& a, const RecoObject& b) {
    RecoObject chosen{.momentum = select(condition, a.momentum, b.momentum),
                      .charge = select(condition, a.charge, b.charge),
                      .tag = select(condition, a.tag, b.tag),
                      .is_present = (condition && a.is_present) || (!condition && b.is_present),
                      .flavour = select(condition, a.flavour, b.flavour),
                      .score = select(condition, a.score, b.score)};
    for (std::size_t i = 0; i < a.fields.size(); ++i)
        chosen.fields.push_back(select(condition, a.fields[i], b.fields[i]));
    return chosen;
}

/// An insertion sort whose swaps are selects, so that it can be traced.
void sort_by_hardness(std::vector<RecoObject>& objects) {
    for (std::size_t i = 1; i < objects.size(); ++i) {
        for (std::size_t j = i; j > 0; --j) {
            const Real earlier = hardness(objects[j - 1]);
            const Mask swap = earlier < hardness(objects[j]);
            if (swap.is(false)) break;
            if (swap.is(true)) {
                std::swap(objects[j - 1], objects[j]);
                continue;
            }
            const RecoObject first = either(swap, objects[j], objects[j - 1]);
            objects[j] = either(swap, objects[j - 1], objects[j]);
            objects[j - 1] = first;
        }
    }
}

}  // namespace

CholeskyFactor cholesky(const std::array<Real, 3>& covariance) {
    const auto& [variance_x, covariance_xy, variance_y] = covariance;
    const Real xx = sqrt(variance_x);
    const Real yx = covariance_xy / xx;
    return {.xx = xx, .yx = yx, .yy = sqrt(variance_y - square(yx))};
}

bool Detector::is_invisible(int pdg) const {
    return std::ranges::binary_search(met_.particles, pdg);
}

std::uint64_t Detector::digest() const {
    Bytes digests;
    const auto add = [&](const std::vector<TransferBin>& bins) {
        for (const TransferBin& bin : bins) put(digests, bin.response ? bin.response->digest() : 0);
    };
    for (const ObjectKind& kind : kinds_) {
        add(kind.transfers);
        for (const Fake& fake : kind.fakes) add(fake.transfers);
    }
    return stable_hash(digests);
}

DetectionMode Detector::as_object(const Particle& particle, std::size_t kind, const Particle& measured) const {
    return {.particle = &particle,
            .object_kind = &kinds_[kind],
            .kind = kind,
            .transfer = TransferFunction(kinds_[kind].transfers, measured)};
}

/// One mode for each decay of the tau, or none if no kind of object takes any decay. The decays to electrons and to
/// muons share a mode if they are measured alike.
std::vector<DetectionMode> Detector::tau_detection_modes(const Particle& tau) const {
    std::vector<DetectionMode> all;
    for (std::size_t index = 0; const TauMode& tau_mode : tau_modes) {
        const auto kind = std::ranges::find_if(kinds_, [&](const ObjectKind& k) { return k.takes_tau_mode[index]; });
        ++index;
        DetectionMode next{&tau};
        if (kind != kinds_.end())
            next = as_object(tau, kind - kinds_.begin(),
                             model_.particle(tau.pdg > 0 ? tau_mode.product : -tau_mode.product));
        next.decay = tau_mode.product == tau_code ? DetectionMode::Decay::hadronic : DetectionMode::Decay::leptonic;
        // The signature holds the branching fraction, which must not count in this comparison.
        next.branching = all.empty() ? 0 : all.back().branching;
        if (all.empty() || next.signature() != all.back().signature()) {
            next.branching = 0;
            all.push_back(std::move(next));
        }
        DetectionMode& mode = all.back();
        const double electrons =
            mode.share_of_electrons * mode.branching + (tau_mode.product == electron_code ? tau_mode.branching : 0);
        mode.branching += tau_mode.branching;
        mode.share_of_electrons = electrons / mode.branching;
    }
    if (std::ranges::none_of(all, &DetectionMode::is_object)) all.clear();
    return all;
}

std::vector<DetectionMode> Detector::detection_modes(const Particle& particle, const ParticleRoles& roles) const {
    std::vector<DetectionMode> all;
    if (roles.kinds.contains(particle.pdg)) {
        all.push_back(as_object(particle, roles.kinds.at(particle.pdg), particle));
    } else if (std::abs(particle.pdg) == tau_code) {
        all = tau_detection_modes(particle);
    }
    if (all.empty()) all.push_back({.particle = &particle, .is_invisible = is_invisible(particle.pdg)});
    const std::size_t genuine = all.size();
    for (std::size_t kind = 0; kind < kinds_.size(); ++kind) {
        for (const Fake& fake : kinds_[kind].fakes) {
            if (!std::ranges::binary_search(fake.particles, particle.pdg)) continue;
            for (DetectionMode& each : std::span(all).first(genuine)) each.competing_fakes.push_back(&fake);
            all.push_back({.particle = &particle,
                           .object_kind = &kinds_[kind],
                           .kind = kind,
                           .transfer = TransferFunction(fake.transfers, particle),
                           .fake = &fake});
        }
    }
    return all;
}

Mask Detector::keeps_distance(std::size_t kind, const RecoObject& object, const RecoEvent& reco) const {
    Mask keeps(true);
    for (const auto& [other_kind, distance] : kinds_[kind].apart_from) {
        for (const RecoObject& other : reco.objects[other_kind]) {
            if (&other == &object || other.is_present.is(false)) continue;
            keeps = keeps && (!other.is_present || delta_r(object.momentum, other.momentum) >= parameter(distance));
        }
    }
    return keeps;
}

/// Distances are taken from all objects that pass their own cuts, so the order of the kinds does not matter.
void Detector::mark_accepted(RecoEvent& reco) const {
    HEMERA_EXPECT(reco.objects.size() == kinds_.size());
    for (std::size_t kind = 0; kind < kinds_.size(); ++kind) {
        for (RecoObject& object : reco.objects[kind]) object.is_present = passes_cuts(kind, object);
    }
    if (std::ranges::all_of(kinds_, [](const ObjectKind& kind) { return kind.apart_from.empty(); })) return;
    const RecoEvent passing = reco;
    for (std::size_t kind = 0; kind < kinds_.size(); ++kind) {
        for (auto object = reco.objects[kind].begin(); const RecoObject& copy : passing.objects[kind]) {
            if (!copy.is_present.is(false)) object->is_present = copy.is_present && keeps_distance(kind, copy, passing);
            ++object;
        }
    }
}

/// A kernel that needs only the verdict drops the sorting, unless a condition names an object by its rank.
Mask Detector::sort_and_select(RecoEvent& reco) const {
    Mask is_selected(true);
    const auto apply = [&](bool names_ranks) {
        for (std::size_t i = 0; i < selection_.size(); ++i) {
            if (names_ranks_[i] == names_ranks)
                is_selected = is_selected && selection_[i].condition(event_vocabulary(kinds_, reco));
        }
    };
    apply(false);
    for (std::vector<RecoObject>& objects : reco.objects) {
        std::erase_if(objects, [](const RecoObject& object) { return object.is_present.is(false); });
        sort_by_hardness(objects);
    }
    apply(true);
    return is_selected;
}

Mask Detector::select(RecoEvent& reco) const {
    mark_accepted(reco);
    return sort_and_select(reco);
}

Mask Detector::select_particles(RecoEvent& reco) const {
    mark_accepted(reco);
    for (const std::vector<RecoObject>& objects : reco.objects) {
        for (const RecoObject& object : objects)
            reco.met += hemera::select(object.is_present || Mask(!met_.includes_lost), Momentum(), object.momentum);
    }
    return sort_and_select(reco);
}

void MetModel::require_own_covariance(const std::string& place) const {
    if (!has_covariance || covariance) return;
    throw InputError(
        "{}: to smear or normalise, or for generated events, give the covariance of MET as numbers. [branches.met] can "
        "still name a file's own.",
        place);
}

}  // namespace hemera
