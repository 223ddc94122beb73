#include "jobs/mem/assigner.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "jobs/mem/mass_bounds.hpp"

namespace hemera {

namespace {

/// Widens the sampling densities of a resonance's objects if these are far from its mass, because any one of their
/// energies may have to make up for that.
void widen_for(const Topology& topology, const Peak& peak, LegMeasurements& measurements) {
    constexpr double width_per_logarithm = 0.5;
    if (peak.is_optional || !topology.directly_seen_legs().contains(peak.legs)) return;
    Momentum sum;
    for (const LegIndex leg : peak.legs)
        sum += measurements[leg]->direction.momentum(measurements[leg]->energy, measurements[leg]->energy);
    const double ratio = std::max(sum.mass_squared().constant() / std::pow(peak.poles[0]->mass, 2), 1e-6);
    const double relative = width_per_logarithm * std::abs(std::log(ratio));
    for (const LegIndex leg : peak.legs) {
        std::optional<LegMeasurement::Smearing>& smearing = measurements[leg]->smearing;
        if (smearing) smearing->log_width = std::max(smearing->log_width.constant(), relative);
    }
}

/// Lowers and widens the sampling densities of a resonance's objects if these leave its lost particle no room.
void make_room_for_lost(const Topology& topology, const Peak& peak, LegMeasurements& measurements) {
    constexpr double usual_share_of_limit = 0.7;
    const LegSet seen = peak.legs & topology.directly_seen_legs();
    if (peak.is_optional || seen.size() < 2 || !peak.legs.overlaps(topology.with_fate(Topology::Leg::Fate::lost)))
        return;
    Momentum sum;
    for (const LegIndex leg : seen)
        sum += measurements[leg]->direction.momentum(measurements[leg]->energy, measurements[leg]->energy);
    const double excess = sum.mass_squared().constant() / (usual_share_of_limit * seen_mass_squared(topology, peak));
    if (!(excess > 1)) return;
    for (const LegIndex leg : seen) {
        LegMeasurement& measurement = *measurements[leg];
        if (!measurement.smearing) continue;
        const double mass = topology.legs[leg].mass();
        measurement.energy = mass + (measurement.energy - mass) / std::sqrt(excess);
        measurement.smearing->log_width =
            std::max(measurement.smearing->log_width.constant(), std::min(0.4 * std::log(excess), 0.9));
    }
}

std::size_t candidates_for(const Topology::Leg& leg, const ObservedEvent& event) {
    return std::min(event.objects[leg.kind].size(), leg.object_kind->hardest);
}

}  // namespace

std::string Assignment::text(const Hypothesis& hypothesis) const {
    std::string words;
    for (auto object = objects.begin(); const Topology::Leg& leg : hypothesis.topologies()[topology].legs) {
        const std::string name = fmt::format("{}{}", hypothesis.detector.kinds()[leg.kind].name, *object++ + 1);
        if (leg.fate == Topology::Leg::Fate::invisible) continue;
        words += fmt::format("{}{}={}", words.empty() ? "" : " ", leg.particle->name,
                             leg.fate == Topology::Leg::Fate::lost ? "lost" : name);
    }
    return words;
}

ProxyName Assignment::proxy_name(const Hypothesis& hypothesis, std::size_t region) const {
    const ProxyClass& own = hypothesis.proxy_classes[topology];
    ProxyName name{own.first_topology, region};
    for (const LegIndex leg : own.legs) name.objects.push_back(proxy_key[leg]);
    return name;
}

ExtraFactors extra_factors_of(const Hypothesis& hypothesis, const ObservedEvent& event) {
    ExtraFactors factors;
    for (const Detector* detector : hypothesis.detectors) {
        std::vector<std::vector<double>>& by_kind = factors.emplace_back();
        for (auto objects = event.objects.begin(); const ObjectKind& kind : detector->kinds()) {
            std::vector<double>& by_object = by_kind.emplace_back();
            for (const ObservedEvent::Measured& object : *objects++)
                by_object.push_back(factors.size() == 1 ? object.extra_factor : kind.extra_factor(object.reco()));
        }
    }
    return factors;
}

Assigner::Assigner(const Hypothesis& hypothesis, std::size_t topology, const ObservedEvent& event,
                   const ExtraFactors& extras, LeptonFlavours flavours)
    : hypothesis_(hypothesis),
      index_(topology),
      topology_(hypothesis.topologies()[topology]),
      event_(event),
      extras_(extras),
      seen_(topology_.with_fate(Topology::Leg::Fate::seen)),
      inputs_(hypothesis.scans_seen_masses ? hypothesis.points.size() : 1),
      pairings_(topology_.legs.size()) {
    for (const LegIndex leg : seen_) {
        for (std::size_t object = 0; object < candidates_for(topology_.legs[leg], event); ++object)
            pairings_[leg].push_back(pair(leg, object, flavours));
    }
}

bool Assigner::has_enough_objects(const Topology& topology, const ObservedEvent& event) {
    std::vector<std::size_t> needed(event.objects.size());
    return std::ranges::all_of(topology.legs, [&](const Topology::Leg& leg) {
        return leg.fate != Topology::Leg::Fate::seen || ++needed[leg.kind] <= candidates_for(leg, event);
    });
}

Assigner::Pairing Assigner::pair(LegIndex leg, std::size_t object, LeptonFlavours flavours) const {
    const Topology::Leg& parton = topology_.legs[leg];
    const ObservedEvent::Measured& candidate = measured(leg, object);
    const bool stands_in = flavours == LeptonFlavours::exchanged && parton.own_flavour() != 0;
    const double of_identity = parton.probability_of_charge(candidate.charge) *
                               (stands_in ? 1 : parton.probability_of_flavour(candidate.flavour));
    Pairing pairing{.is_allowed = of_identity > 0};
    if (!pairing.is_allowed) return pairing;
    const RecoObject reco = candidate.reco();
    for (std::size_t detector = 0; detector < hypothesis_.detectors.size(); ++detector) {
        pairing.labels.push_back(of_identity *
                                 hypothesis_.points[0].seen_by(detector)[index_].legs[leg].probability_of_tag(reco));
    }
    for (std::size_t point = 0; point < inputs_; ++point)
        pairing.guides.push_back(parton.transfer->guide(reco, seen_mass(point, leg, object)));
    return pairing;
}

double Assigner::seen_mass(std::size_t point, LegIndex leg, std::size_t object) const {
    switch (topology_.legs[leg].decay) {
        case DetectionMode::Decay::none: return hypothesis_.points[point].topologies[index_].legs[leg].mass();
        case DetectionMode::Decay::leptonic: return 0;
        default: return std::sqrt(std::max(measured(leg, object).momentum().mass_squared(), 0.0));
    }
}

double Assigner::greatest_extra_factor(LegIndex leg, std::size_t object) const {
    double greatest = 0;
    for (const auto& by_kind : extras_) greatest = std::max(greatest, by_kind[topology_.legs[leg].kind][object]);
    return greatest;
}

std::vector<Assignment> Assigner::with_key(const ObjectOfLeg& proxy_key) {
    std::vector<Assignment> found;
    ObjectOfLeg objects = proxy_key;
    for (bool has_more = true; has_more; has_more = next_order(objects)) {
        if (!is_allowed(objects)) continue;
        ++tried_;
        std::size_t usable = 0;
        while (usable < inputs_ && !has_guides(usable, objects)) ++usable;
        if (usable == inputs_) fault_ = WeightStatus::energy_below_mass;
        std::vector<double> factors = factors_of(objects);
        const double factor =
            std::accumulate(factors.begin(), factors.end(), 0.0) / static_cast<double>(factors.size());
        if (!(factor > 0)) continue;
        if (found.empty() && !is_within_reach(objects)) {
            fault_ = WeightStatus::outside_bounds;
            continue;
        }
        Assignment& assignment =
            found.emplace_back(Assignment{.topology = index_,
                                          .objects = objects,
                                          .factors = std::move(factors),
                                          .factor = factor,
                                          .mapping_inputs = {},
                                          .proxy_key = proxy_key,
                                          .integrand_key = sorted_within(topology_.symmetric, objects)});
        // Where an object's energy is below its parton's mass, the factor is 0 and any valid input will do.
        for (std::size_t input = 0; input < inputs_; ++input)
            assignment.mapping_inputs.push_back(
                mapping_input(has_guides(input, objects) ? input : usable, objects, proxy_key));
    }
    return found;
}

bool Assigner::next_order(ObjectOfLeg& objects) const {
    for (const LegSet legs : topology_.interchangeable) {
        ObjectOfLeg of_set;
        for (const LegIndex leg : legs) of_set.push_back(objects[leg]);
        const bool has_more = std::ranges::next_permutation(of_set).found;
        for (auto object = of_set.begin(); const LegIndex leg : legs) objects[leg] = *object++;
        if (has_more) return true;
    }
    return false;
}

/// Identical legs get their objects in one order only.
bool Assigner::is_allowed(const ObjectOfLeg& objects) const {
    return std::ranges::all_of(seen_, [&](LegIndex leg) {
        const std::optional<LegIndex> twin = topology_.legs[leg].identical_to;
        return pairings_[leg][objects[leg]].is_allowed && (!twin || objects[*twin] < objects[leg]);
    });
}

bool Assigner::is_used(const ObjectOfLeg& objects, std::size_t kind, std::size_t object) const {
    return std::ranges::any_of(
        seen_, [&](LegIndex leg) { return objects[leg] == object && topology_.legs[leg].kind == kind; });
}

bool Assigner::has_guides(std::size_t input, const ObjectOfLeg& objects) const {
    return std::ranges::all_of(seen_, [&](LegIndex leg) {
        const Pairing& pairing = pairings_[leg][objects[leg]];
        return pairing.is_allowed && pairing.guides[input].has_value();
    });
}

std::vector<double> Assigner::factors_of(const ObjectOfLeg& objects) const {
    std::vector<double> of_detector(hypothesis_.detectors.size(), topology_.multiplicity);
    for (std::size_t kind = 0; kind < event_.objects.size(); ++kind) {
        for (std::size_t object = 0; object < event_.objects[kind].size(); ++object) {
            if (is_used(objects, kind, object)) continue;
            for (auto extras = extras_.begin(); double& factor : of_detector) factor *= (*extras++)[kind][object];
        }
    }
    for (std::size_t detector = 0; double& factor : of_detector) {
        for (const ObjectKind& kind : hypothesis_.detectors[detector]->kinds())
            factor *= kind.probability_of_no_radiation;
        for (const LegIndex leg : seen_) factor *= pairings_[leg][objects[leg]].labels[detector];
        ++detector;
    }
    std::vector<double> factors;
    factors.reserve(hypothesis_.estimates());
    for (std::size_t point = 0; point < hypothesis_.points.size(); ++point) {
        double jacobian = 1;
        for (const LegIndex leg : seen_) {
            const auto& guide = pairings_[leg][objects[leg]].guides[std::min(point, inputs_ - 1)];
            jacobian *= guide ? guide->factor : 0;
        }
        for (const double factor : of_detector) factors.push_back(factor * jacobian);
    }
    return factors;
}

bool Assigner::is_within_reach(const ObjectOfLeg& objects) const {
    for (std::size_t point = 0; point < hypothesis_.points.size(); ++point) {
        const std::size_t input = std::min(point, inputs_ - 1);
        if (has_guides(input, objects) &&
            is_within_bounds(hypothesis_.points[point], index_, measurements_of(input, objects)))
            return true;
    }
    return false;
}

ObjectOfLeg Assigner::sorted_within(const std::vector<LegSet>& sets, ObjectOfLeg objects) const {
    for (const LegSet legs : sets) {
        ObjectOfLeg of_set;
        for (const LegIndex leg : legs) of_set.push_back(objects[leg]);
        std::ranges::sort(of_set);
        for (auto object = of_set.begin(); const LegIndex leg : legs) objects[leg] = *object++;
    }
    return objects;
}

TotalPt Assigner::total_pt(const ObjectOfLeg& objects) const {
    FourVector<double> assigned;
    FourVector<double> extra;
    for (std::size_t kind = 0; kind < event_.objects.size(); ++kind) {
        for (std::size_t object = 0; object < event_.objects[kind].size(); ++object)
            (is_used(objects, kind, object) ? assigned : extra) += event_.objects[kind][object].momentum();
    }
    const MetModel::Kind met = hypothesis_.detector.met().kind;
    FourVector<double> total{0, event_.met[0], event_.met[1], 0};
    if (met == MetModel::Kind::balance) total += assigned;
    if (met == MetModel::Kind::unused) total = -extra;
    const auto [xx, yx, yy] = event_.cholesky;
    const std::optional<Spectrum>& recoil = hypothesis_.detector.met().recoil;
    return {.x = total.x,
            .y = total.y,
            .cholesky = {xx, yx, yy},
            .extra_x = extra.x,
            .extra_y = extra.y,
            .usual_recoil = recoil ? recoil->median() : 0};
}

/// The mapping gets the objects in the order of the proxy's key. Afterwards the source legs send each momentum to the
/// leg that its object is really assigned to.
std::vector<double> Assigner::mapping_input(std::size_t input, const ObjectOfLeg& objects,
                                            const ObjectOfLeg& proxy_key) const {
    const Topology& topology = hypothesis_.points[input].topologies[index_];
    ObjectOfLeg source_of(objects.size());
    std::iota(source_of.begin(), source_of.end(), 0);
    Reals source_legs;
    for (const LegSet legs : topology.interchangeable) {
        for (const LegIndex leg : legs) {
            source_of[leg] = *std::ranges::find(legs, objects[leg], [&](LegIndex source) { return proxy_key[source]; });
            source_legs.emplace_back(static_cast<double>(source_of[leg]));
        }
    }
    MappingInput made{
        .total_pt = total_pt(objects), .legs = LegMeasurements(objects.size()), .source_legs = source_legs};
    for (const LegIndex leg : seen_) made.legs[source_of[leg]] = measurement_of(input, leg, objects[leg]);
    for (const Peak& peak : topology.peaks) {
        widen_for(topology, peak, made.legs);
        make_room_for_lost(topology, peak, made.legs);
    }
    std::vector<double> numbers;
    std::ranges::transform(jit::flatten(made).numbers, std::back_inserter(numbers), &Real::constant);
    return numbers;
}

LegMeasurements Assigner::measurements_of(std::size_t input, const ObjectOfLeg& objects) const {
    LegMeasurements measurements(topology_.legs.size());
    for (const LegIndex leg : seen_) measurements[leg] = measurement_of(input, leg, objects[leg]);
    return measurements;
}

/// The result must have the entries that MappingInput::shape_for() gives this leg.
LegMeasurement Assigner::measurement_of(std::size_t input, LegIndex leg, std::size_t object) const {
    // A LogStudent density is wider than a Gaussian of the same scale. That helps only if there may be several peaks.
    const double scale_per_sigma = hypothesis_.missed_factors[index_] > 1 ? 1 : 0.7;
    constexpr double widest_scale = 0.9;
    const Topology::Leg& parton = topology_.legs[leg];
    const ObservedEvent::Measured& seen = measured(leg, object);
    const FourVector<double> p = seen.momentum();
    const TransferFunction::Guide& guide = *pairings_[leg][object].guides[input];
    const double size = std::sqrt(p.spatial_dot(p));
    const double mass = seen_mass(input, leg, object);
    const double kinetic = std::max(guide.centre - mass, guide.sigma / 2);
    LegMeasurement measurement{.direction = {p.x / size, p.y / size, p.z / size}, .energy = mass + kinetic};
    if (!parton.transfer->is_exact()) {
        measurement.smearing =
            LegMeasurement::Smearing{.log_width = std::min(scale_per_sigma * guide.sigma / kinetic, widest_scale),
                                     .measured = parton.transfer->measured_value(p),
                                     .least_energy = guide.least,
                                     .greatest_energy = guide.greatest,
                                     .fields = {seen.own_fields.begin(), seen.own_fields.end()}};
    }
    if (parton.decay == DetectionMode::Decay::hadronic) measurement.hadronic_mass = Real(mass);
    if (parton.has_smeared_angles()) {
        const Reals fields(seen.own_fields.begin(), seen.own_fields.end());
        TruthValues expected = parton.object_kind->truth_of(
            measurement.direction.momentum(mass + kinetic, std::sqrt(kinetic * (kinetic + 2 * mass))));
        expected.fields = &fields;
        measurement.deflection = {parton.object_kind->angular_resolution->widths(expected), fields};
    }
    return measurement;
}

}  // namespace hemera
