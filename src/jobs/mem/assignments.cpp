#include "jobs/mem/assignments.hpp"

#include <algorithm>
#include <bitset>
#include <cmath>

#include <fmt/format.h>

#include "jobs/mem/mass_bounds.hpp"

namespace hemera {

namespace {

/// Lists the assignments of one topology, by a depth-first search over its seen legs.
class Assigner {
  public:
    Assigner(const Hypothesis& hypothesis, std::size_t index, const ObservedEvent& event)
        : hypothesis_(hypothesis),
          index_(index),
          topology_(hypothesis.topologies()[index]),
          event_(event),
          seen_(topology_.with_fate(Topology::Leg::Fate::seen)),
          objects_(topology_.legs.size()),
          used_(event.objects.size()) {}

    bool has_enough_objects() const {
        return std::ranges::all_of(seen_, [&](LegIndex leg) {
            const auto is_same_kind = [&](LegIndex other) { return kind_of(other) == kind_of(leg); };
            return std::ranges::count_if(seen_, is_same_kind) <= static_cast<std::ptrdiff_t>(candidates(leg));
        });
    }

    void add_to(Assignments& all) {
        may_have_several_peaks_ =
            left_to_grid(hypothesis_.variables[index_], topology_, hypothesis_.detector.met()).size() > 1;
        guides_.resize(topology_.legs.size());
        for (const LegIndex leg : seen_) {
            for (std::size_t object = 0; object < candidates(leg); ++object)
                guides_[leg].push_back(
                    topology_.legs[leg].transfer->guide(measured(leg, object).reco(), seen_mass(leg, object)));
        }
        const std::size_t first = all.list.size();
        assign(seen_, topology_.multiplicity, all);
        if (!hypothesis_.card.is_mean_of_assignments) return;
        for (Assignment& assignment : std::span(all.list).subspan(first))
            assignment.factor /= visited_ * topology_.multiplicity;
    }

  private:
    std::size_t kind_of(LegIndex leg) const { return topology_.legs[leg].kind; }
    const ObjectKind& kind(LegIndex leg) const { return hypothesis_.detector.kinds()[kind_of(leg)]; }
    std::size_t candidates(LegIndex leg) const {
        return std::min(event_.objects[kind_of(leg)].size(), kind(leg).hardest);
    }
    const ObservedEvent::Measured& measured(LegIndex leg, std::size_t object) const {
        return event_.objects[kind_of(leg)][object];
    }

    /// The mass of what the detector sees, which is the leg itself or a tau's visible product.
    double seen_mass(LegIndex leg, std::size_t object) const {
        switch (topology_.legs[leg].decay) {
            case DetectionMode::Decay::none: return topology_.legs[leg].mass();
            case DetectionMode::Decay::leptonic: return 0;
            default: return std::sqrt(std::max(measured(leg, object).momentum().mass_squared(), 0.0));
        }
    }

    /// Tries every free object for the first of the `open` legs, and goes on with the others. A factor of NaN marks an
    /// object whose energy is below its parton's mass.
    void assign(LegSet open, double factor, Assignments& all) {
        if (all.list.size() > Assignments::most || visited_ > 100 * Assignments::most) {
            all.status = WeightStatus::too_many_assignments;
            return;
        }
        if (open.empty()) return finish(factor, all);
        const LegIndex leg = open.first();
        const Topology::Leg& parton = topology_.legs[leg];

        for (std::size_t object = parton.identical_to ? objects_[*parton.identical_to] + 1 : 0;
             object < candidates(leg); ++object) {
            const ObservedEvent::Measured& candidate = measured(leg, object);
            const double of_charge = parton.probability_of_charge(candidate.charge);
            if (used_[parton.kind][object] || of_charge == 0) continue;
            const double of_labels = of_charge * parton.probability_of_tag(candidate.reco());
            const std::optional<TransferFunction::Guide>& guide = guides_[leg][object];
            objects_[leg] = object;
            used_[parton.kind].flip(object);
            assign(open.without(leg), factor * of_labels * (guide ? guide->factor : NAN), all);
            used_[parton.kind].flip(object);
        }
    }

    /// Completes an assignment in which every seen leg has its object, and adds it to the list unless it is impossible.
    void finish(double factor, Assignments& all) {
        ++visited_;
        if (std::isnan(factor)) all.status = WeightStatus::energy_below_mass;
        const MetModel::Kind met = hypothesis_.detector.met().kind;
        FourVector<double> total;
        if (met != MetModel::Kind::unused) total = {0, event_.met[0], event_.met[1], 0};
        for (std::size_t kind = 0; kind < used_.size(); ++kind) {
            for (std::size_t i = 0; const ObservedEvent::Measured& object : event_.objects[kind]) {
                const bool is_used = i < hypothesis_.detector.kinds()[kind].hardest && used_[kind][i];
                ++i;
                if (!is_used) factor *= object.extra_factor;
                if (is_used && met == MetModel::Kind::balance) total += object.momentum();
                if (!is_used && met == MetModel::Kind::unused) total += -object.momentum();
            }
        }
        if (!(factor > 0)) return;
        if (!is_within_bounds(hypothesis_, index_, measurements_of(objects_))) {
            all.status = WeightStatus::outside_bounds;
            return;
        }
        Assignment assignment{.topology = index_,
                              .objects = objects_,
                              .factor = factor,
                              .mapping_input = {},
                              .proxy_key = sorted_within(topology_.interchangeable),
                              .integrand_key = sorted_within(topology_.symmetric)};
        const jit::FlatValue input = jit::flatten(mapping_input(total, assignment.proxy_key));
        for (const Real number : input.numbers) assignment.mapping_input.push_back(number.constant());
        all.list.push_back(std::move(assignment));
    }

    std::vector<std::size_t> sorted_within(const std::vector<LegSet>& sets) const {
        std::vector<std::size_t> objects = objects_;
        for (const LegSet legs : sets) {
            std::vector<std::size_t> of_set;
            for (const LegIndex leg : legs) of_set.push_back(objects_[leg]);
            std::ranges::sort(of_set);
            for (auto object = of_set.begin(); const LegIndex leg : legs) objects[leg] = *object++;
        }
        return objects;
    }

    /// The mapping gets the objects in the order of the proxy's key. Afterwards the source legs send each momentum to
    /// the leg that its object is really assigned to.
    MappingInput mapping_input(const FourVector<double>& total, const std::vector<std::size_t>& proxy_key) const {
        const auto [xx, yx, yy] = event_.cholesky;
        MappingInput input{
            .total_pt = {total.x, total.y, {xx, yx, yy}}, .legs = measurements_of(proxy_key), .source_legs = {}};
        for (const Peak& peak : topology_.peaks) widen_for(peak, input.legs);
        for (const LegSet legs : topology_.interchangeable) {
            for (const LegIndex leg : legs) {
                for (const LegIndex source : legs) {
                    if (proxy_key[source] == objects_[leg]) input.source_legs.emplace_back(static_cast<double>(source));
                }
            }
        }
        return input;
    }

    /// Widens the sampling densities of a resonance's objects if these are far from its mass, because any one of their
    /// energies may have to make up for that.
    void widen_for(const Peak& peak, LegMeasurements& measurements) const {
        constexpr double width_per_logarithm = 0.5;
        if (peak.is_optional || !topology_.directly_seen_legs().contains(peak.legs)) return;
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

    LegMeasurements measurements_of(const std::vector<std::size_t>& objects) const {
        LegMeasurements measurements(topology_.legs.size());
        for (const LegIndex leg : seen_) measurements[leg] = measurement_of(leg, objects[leg]);
        return measurements;
    }

    /// What the object tells about the leg. The result must have the entries that MappingInput::shape_for() gives this
    /// leg.
    LegMeasurement measurement_of(LegIndex leg, std::size_t object) const {
        // A LogStudent density is wider than a Gaussian of the same scale. That helps only if there may be several
        // peaks.
        const double scale_per_sigma = may_have_several_peaks_ ? 1 : 0.7;
        constexpr double widest_scale = 0.9;
        const Topology::Leg& parton = topology_.legs[leg];
        const FourVector<double> p = measured(leg, object).momentum();
        const TransferFunction::Guide& guide = *guides_[leg][object];
        const double size = std::sqrt(p.spatial_dot(p));
        const double mass = seen_mass(leg, object);
        const double kinetic = std::max(guide.centre - mass, guide.sigma / 2);
        LegMeasurement measurement{.direction = {p.x / size, p.y / size, p.z / size}, .energy = mass + kinetic};
        if (!parton.transfer->is_exact()) {
            measurement.smearing =
                LegMeasurement::Smearing{.log_width = std::min(scale_per_sigma * guide.sigma / kinetic, widest_scale),
                                         .measured = parton.transfer->measured_value(p),
                                         .least_energy = guide.least,
                                         .greatest_energy = guide.greatest,
                                         .fields = measured(leg, object).reco().fields};
        }
        if (parton.decay == DetectionMode::Decay::hadronic) measurement.hadronic_mass = Real(mass);
        return measurement;
    }

    const Hypothesis& hypothesis_;
    std::size_t index_;
    const Topology& topology_;
    const ObservedEvent& event_;
    LegSet seen_;
    /// Where to look for each true energy, indexed by leg and then by candidate object.
    std::vector<std::vector<std::optional<TransferFunction::Guide>>> guides_;
    /// The objects that the search has given to the legs so far.
    std::vector<std::size_t> objects_;
    /// For each kind of object, a bit is set for each candidate that is taken.
    std::vector<std::bitset<ObjectKind::most_candidates>> used_;
    /// The number of complete assignments that the search has reached, including the impossible ones.
    double visited_ = 0;
    bool may_have_several_peaks_ = false;
};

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

Assignments::Assignments(const Hypothesis& hypothesis, const ObservedEvent& event) {
    std::map<std::size_t, std::map<std::size_t, std::vector<Assigner>>> by_family_and_losses;
    for (std::size_t index = 0; const Topology& topology : hypothesis.topologies()) {
        const Assigner assigner(hypothesis, index++, event);
        if (assigner.has_enough_objects())
            by_family_and_losses[topology.family][topology.with_fate(Topology::Leg::Fate::lost).size()].push_back(
                assigner);
    }
    if (by_family_and_losses.empty()) return;
    status = WeightStatus::no_assignment;
    for (auto& [family, by_losses] : by_family_and_losses) {
        for (Assigner& assigner : by_losses.begin()->second) {
            if (status != WeightStatus::too_many_assignments) assigner.add_to(*this);
        }
    }
    if (status == WeightStatus::too_many_assignments) list.clear();
    if (!list.empty()) status = WeightStatus::ok;
}

}  // namespace hemera
