#include "detector/detector.hpp"

#include <algorithm>

#include "detector/vocabulary.hpp"
#include "phasespace/observables.hpp"
#include "support/bytes.hpp"
#include "support/text.hpp"

namespace hemera {

namespace {

Real hardness(const Object& object) {
    return select(object.is_present, object.momentum.pt_squared(), -1);
}

Object either(Mask condition, const Object& a, const Object& b) {
    return {select(condition, a.momentum, b.momentum), select(condition, a.charge, b.charge),
            select(condition, a.tag, b.tag), (condition && a.is_present) || (!condition && b.is_present)};
}

void sort_by_hardness(std::vector<Object>& objects) {
    for (std::size_t i = 1; i < objects.size(); ++i) {
        for (std::size_t j = i; j > 0; --j) {
            const Real earlier = hardness(objects[j - 1]);
            const Mask swap = earlier < hardness(objects[j]);
            if (swap.is(false)) break;
            const Object first = either(swap, objects[j], objects[j - 1]);
            objects[j] = either(swap, objects[j - 1], objects[j]);
            objects[j - 1] = first;
        }
    }
}

}  // namespace

std::array<Real, 3> cholesky(const std::array<Real, 3>& covariance) {
    const Real xx = sqrt(covariance[0]);
    const Real yx = covariance[1] / xx;
    return {xx, yx, sqrt(covariance[2] - square(yx))};
}

std::optional<double> ObjectKind::tag_rate(int pdg) const {
    if (!tag_rates) return std::nullopt;
    return (*tag_rates)[std::abs(pdg) == 5 ? 0 : (std::abs(pdg) == 4 ? 1 : 2)];
}

bool Detector::is_invisible(int pdg) const {
    return std::ranges::binary_search(met_.particles, pdg);
}

std::uint64_t Detector::digest() const {
    Bytes digests;
    for (const ObjectKind& kind : kinds_) {
        for (const TransferBin& bin : kind.transfers) put(digests, bin.response ? bin.response->digest() : 0);
    }
    return stable_hash(digests);
}

Mask Detector::passes_cuts(std::size_t kind, const Object& object) const {
    Mask passes = object.is_present;
    for (const kernel::ParsedFormula& formula : kinds_[kind].selection)
        passes = passes && formula.condition(object_vocabulary(object));
    return passes;
}

Mask Detector::keeps_distance(std::size_t kind, const Object& object, const Scene& scene) const {
    Mask keeps(true);
    for (const auto& [other_kind, distance] : kinds_[kind].apart_from) {
        for (const Object& other : scene.objects[other_kind]) {
            if (&other == &object || other.is_present.is(false)) continue;
            keeps = keeps && (!other.is_present || delta_r(object.momentum, other.momentum) >= parameter(distance));
        }
    }
    return keeps;
}

/// Distances are from all objects that pass their own cuts, so the order of the kinds does not matter.
void Detector::mark_accepted(Scene& scene) const {
    for (std::size_t kind = 0; kind < kinds_.size(); ++kind) {
        for (Object& object : scene.objects[kind]) object.is_present = passes_cuts(kind, object);
    }
    const Scene passing = scene;
    for (std::size_t kind = 0; kind < kinds_.size(); ++kind) {
        for (auto object = scene.objects[kind].begin(); const Object& copy : passing.objects[kind]) {
            if (!copy.is_present.is(false)) object->is_present = copy.is_present && keeps_distance(kind, copy, passing);
            ++object;
        }
    }
}

Mask Detector::sort_and_select(Scene& scene) const {
    for (std::vector<Object>& objects : scene.objects) {
        std::erase_if(objects, [](const Object& object) { return object.is_present.is(false); });
        sort_by_hardness(objects);
    }
    Mask is_selected(true);
    for (const kernel::ParsedFormula& formula : selection_)
        is_selected = is_selected && formula.condition(scene_vocabulary(kinds_, scene));
    return is_selected;
}

Mask Detector::select(Scene& scene) const {
    mark_accepted(scene);
    return sort_and_select(scene);
}

Mask Detector::select_particles(Scene& scene) const {
    mark_accepted(scene);
    for (const std::vector<Object>& objects : scene.objects) {
        for (const Object& object : objects)
            scene.met += hemera::select(object.is_present, Momentum(), object.momentum);
    }
    return sort_and_select(scene);
}

std::size_t Detector::random_numbers(std::size_t particles) const {
    std::size_t bins = 0;
    for (const ObjectKind& kind : kinds_) bins = std::max(bins, kind.transfers.size());
    return 2 + particles * (1 + 3 * bins);
}

Detector::Observation Detector::observe(const std::vector<TrueParticle>& particles, const Roles& roles,
                                        const RandomSource& random) const {
    Scene scene{std::vector<std::vector<Object>>(kinds_.size())};
    std::vector<Momenta> truths(kinds_.size());
    Real weight = 1;
    for (const auto& [species, momentum, mass] : particles) {
        if (!roles.contains(species->pdg)) {
            if (is_invisible(species->pdg)) scene.met += momentum;
            continue;
        }
        const std::size_t kind = roles.at(species->pdg);
        const Transfer::Smeared smeared = Transfer(kinds_[kind].transfers, *species).smear(momentum, mass, random);
        const std::optional<double> rate = kinds_[kind].tag_rate(species->pdg);
        scene.objects[kind].push_back({smeared.momentum, visible_charge(*species),
                                       rate ? kernel::select(random() < parameter(*rate), 1, 0) : 0, smeared.exists});
        truths[kind].push_back(momentum);
        weight *= smeared.weight;
    }
    mark_accepted(scene);
    for (std::size_t kind = 0; kind < kinds_.size(); ++kind) {
        for (auto truth = truths[kind].begin(); const Object& object : scene.objects[kind]) {
            const Momentum shift = met_.kind == MetModel::Kind::invisible ? Momentum() : *truth - object.momentum;
            scene.met += hemera::select(object.is_present, shift, *truth++);
        }
    }
    if (met_.covariance) {
        std::ranges::transform(*met_.covariance, scene.covariance.begin(), parameter);
        const auto [xx, yx, yy] = cholesky(scene.covariance);
        const Real uniform = random();
        const auto [first, second] = normal_numbers(uniform, random());
        scene.met += {0, xx * first, yx * first + yy * second, 0};
    }
    const Mask is_selected = sort_and_select(scene);
    return {std::move(scene), is_selected, weight};
}

}  // namespace hemera
