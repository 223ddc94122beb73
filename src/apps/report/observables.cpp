#include "apps/report/observables.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include <fmt/format.h>

namespace hemera::report {

namespace {

using Momentum = FourVector<double>;
using ObjectKind = SeenObject::Kind;
using Quantity = Observable::Quantity;

/// These are the neutrinos, the PDG's codes for dark matter, the lightest neutralino and the gravitino.
bool is_invisible(int pdg) {
    constexpr std::array codes{12, 14, 16, 18, 51, 52, 53, 1000022, 1000039};
    return std::ranges::count(codes, std::abs(pdg)) > 0;
}

SeenObject object_of(const Event::Particle& particle) {
    const int code = std::abs(particle.pdg);
    if (particle.status == Event::resonance) return {ObjectKind::resonance, particle.pdg};
    if (code == 11 || code == 13 || code == 15) return {ObjectKind::lepton};
    if (code == 22) return {ObjectKind::photon};
    if (code <= 5 || code == 21) return {ObjectKind::jet};
    return {ObjectKind::other, particle.pdg};
}

double pt_of(const Momentum& p) {
    return std::sqrt(p.pt_squared());
}
double mass_of(const Momentum& p) {
    return std::sqrt(std::max(p.mass_squared(), 0.0));
}
double eta_of(const Momentum& p) {
    return std::asinh(p.z / pt_of(p));
}
double rapidity_of(const Momentum& p) {
    return std::atanh(p.z / p.e);
}
double phi_gap_of(const Momentum& p, const Momentum& q) {
    return std::atan2(std::abs(p.x * q.y - p.y * q.x), p.x * q.x + p.y * q.y);
}
/// A smaller pT than this is the rounding of the file's numbers.
bool has_pt(const Momentum& p) {
    return pt_of(p) > 1e-6 * p.e;
}

class EventMeasurement {
  public:
    EventMeasurement(const Event& event, const std::optional<Momentum>& beams) {
        for (const Event::Particle& particle : event.particles) {
            if (particle.status != Event::outgoing && particle.status != Event::resonance) continue;
            const bool escapes = particle.status == Event::outgoing && is_invisible(particle.pdg);
            if (particle.status == Event::outgoing) (escapes ? invisible_ : visible_) += particle.momentum;
            if (!escapes) objects_.emplace_back(object_of(particle), particle.momentum);
        }
        // Back-to-back particles differ in pT only by rounding, which must not decide their order.
        std::ranges::stable_sort(objects_, {},
                                 [](const Seen& each) { return -static_cast<float>(pt_of(each.second)); });
        std::map<SeenObject, std::size_t> counts;
        for (auto& [object, momentum] : objects_) object.rank = counts[object]++;
        for (const auto& [object, momentum] : objects_) add_single(object, momentum, beams.has_value());
        add_pairs();
        add_whole_event(beams);
    }

    std::map<Observable, double> values;

  private:
    using Seen = std::pair<SeenObject, Momentum>;

    const Seen* find(ObjectKind kind, std::size_t place) const {
        for (const Seen& each : objects_) {
            if (each.first.kind == kind && place-- == 0) return &each;
        }
        return nullptr;
    }

    void add_single(const SeenObject& object, const Momentum& p, bool is_at_lepton_collider) {
        const auto set = [&](Quantity quantity, double value) { values[{object, {}, quantity}] = value; };
        if (object.rank > 1) return;
        if (object.kind == ObjectKind::resonance) return set(Quantity::mass, mass_of(p));
        if (has_pt(p)) set(Quantity::pt, pt_of(p));
        if (is_at_lepton_collider && object.rank == 0) set(Quantity::energy, p.e);
        if (object.kind == ObjectKind::other) return set(Quantity::rapidity, rapidity_of(p));
        if (has_pt(p)) set(Quantity::eta, eta_of(p));
    }

    void add_pairs() {
        constexpr std::array kinds{ObjectKind::lepton, ObjectKind::photon, ObjectKind::jet, ObjectKind::other};
        for (const ObjectKind kind : kinds) {
            const Seen* first = find(kind, 0);
            const Seen* second = find(kind, 1);
            if (second != nullptr) add_like_pair(*first, *second);
            for (const ObjectKind later : kinds) {
                const Seen* partner = find(later, 0);
                if (first == nullptr || partner == nullptr || later <= kind || later == ObjectKind::other) continue;
                const auto& [p, q] = std::pair(first->second, partner->second);
                values[{first->first, partner->first, Quantity::mass}] = mass_of(p + q);
                values[{first->first, partner->first, Quantity::distance}] =
                    std::hypot(eta_of(p) - eta_of(q), phi_gap_of(p, q));
            }
        }
    }

    void add_like_pair(const Seen& one, const Seen& other) {
        const auto& [first, second] = std::minmax(one.first, other.first);
        const auto set = [&, key = std::pair(first, second)](Quantity quantity, double value) {
            values[{key.first, key.second, quantity}] = value;
        };
        const auto& [p, q] = std::pair(one.second, other.second);
        set(Quantity::mass, mass_of(p + q));
        if (has_pt(p + q)) set(Quantity::pt, pt_of(p + q));
        if (has_pt(p + q)) set(Quantity::phi_gap, phi_gap_of(p, q));
        if (first.kind == ObjectKind::other)
            return set(Quantity::rapidity_gap, std::abs(rapidity_of(p) - rapidity_of(q)));
        set(Quantity::eta_gap, std::abs(eta_of(p) - eta_of(q)));
    }

    void add_whole_event(const std::optional<Momentum>& beams) {
        const auto is_outgoing = [](const Seen& each) { return each.first.kind != ObjectKind::resonance; };
        if (std::ranges::count_if(objects_, is_outgoing) > 1) values[{{}, {}, Quantity::mass}] = mass_of(visible_);
        if (invisible_.e == 0) return;
        // The mass of a lone neutrino is only rounding.
        if (beams && mass_of(*beams - visible_) > 1e-3 * beams->e)
            values[{{}, {}, Quantity::missing_mass}] = mass_of(*beams - visible_);
        if (!has_pt(invisible_)) return;
        values[{{}, {}, Quantity::missing_pt}] = pt_of(invisible_);
        const Seen* lepton = find(ObjectKind::lepton, 0);
        if (lepton == nullptr || find(ObjectKind::lepton, 1) != nullptr) return;
        const Momentum& p = lepton->second;
        values[{{}, {}, Quantity::transverse_mass}] =
            2 * std::sqrt(pt_of(p) * pt_of(invisible_)) * std::sin(phi_gap_of(p, invisible_) / 2);
    }

    /// These are in the order of falling pT.
    std::vector<Seen> objects_;
    Momentum visible_;
    Momentum invisible_;
};

struct QuantityNames {
    const char* title;
    std::string_view axis;
};

/// The rows are in the order of Quantity.
QuantityNames names_of(Quantity quantity) {
    constexpr auto names = std::to_array<QuantityNames>({{"pT", "pT / GeV"},
                                                         {"Energy", "energy / GeV"},
                                                         {"Pseudorapidity", "η"},
                                                         {"Rapidity", "rapidity"},
                                                         {"Missing transverse momentum", "MET / GeV"},
                                                         {"Missing mass", "mass / GeV"},
                                                         {"Transverse mass of lepton and MET", "mT / GeV"},
                                                         {"Mass", "mass / GeV"},
                                                         {"Δη", "|Δη|"},
                                                         {"Δy", "|Δy|"},
                                                         {"Δφ", "|Δφ|"},
                                                         {"ΔR", "ΔR"}});
    return names.at(static_cast<std::size_t>(quantity));
}

std::string noun_for(const SeenObject& object, const Model& model) {
    constexpr std::array nouns{"lepton", "photon", "jet"};
    if (object.kind < ObjectKind::other) return nouns.at(static_cast<std::size_t>(object.kind));
    return model.particles().contains(object.pdg) ? model.particle(object.pdg).name
                                                  : fmt::format("particle {}", object.pdg);
}

}  // namespace

bool Observable::is_in_gev() const {
    return names_of(quantity).axis.ends_with("GeV");
}

std::string Observable::axis_label() const {
    return std::string(names_of(quantity).axis);
}

std::string Observable::title(const Model& model) const {
    const char* what = names_of(quantity).title;
    if (object.kind == ObjectKind::whole_event)
        return quantity == Quantity::mass ? "Mass of all visible particles" : what;
    const std::string noun = noun_for(object, model);
    const char* leading = object.kind < ObjectKind::other ? "leading " : "";
    if (!partner) return fmt::format("{} of the {}{}", what, object.rank > 0 ? "second " : leading, noun);
    if (partner->rank > 0) return fmt::format("{} of the {}{} pair", what, leading, noun);
    return fmt::format("{} of the {}{} and {}", what, leading, noun, noun_for(*partner, model));
}

std::map<Observable, double> observables_of(const Event& event, const std::optional<FourVector<double>>& beams) {
    return EventMeasurement(event, beams).values;
}

}  // namespace hemera::report
