#include "physics/detector/detection_mode.hpp"

#include <fmt/format.h>

#include "core/support/contracts.hpp"

namespace hemera {

Real DetectionMode::probability(const Momentum& p) const {
    if (fake != nullptr) return fake->rate_at(p);
    Real rest = 1;
    for (const Fake* competitor : competing_fakes) rest -= competitor->rate_at(p);
    return decays() ? max(rest, 0) * parameter(branching) : max(rest, 0);
}

std::optional<double> DetectionMode::probability_of_positive() const {
    const bool has_charge = visible_charge(*particle) != 0;
    if (fake == nullptr ? !has_charge : !object_kind->may_be_positive && !object_kind->may_be_negative)
        return std::nullopt;
    if (particle->electric_charge() == 0) return 0.5;
    const double same = fake == nullptr ? 1 : fake->same_sign.value_or(has_charge ? 1 : 0.5);
    return particle->electric_charge() > 0 ? same : 1 - same;
}

double DetectionMode::probability_of_charge(double charge) const {
    const std::optional<double> positive = probability_of_positive();
    if (!positive || charge == 0) return 1;
    return charge > 0 ? *positive : 1 - *positive;
}

Real DetectionMode::efficiency(const Momentum& visible) const {
    if (!is_object() || fake != nullptr || !object_kind->efficiency) return 1;
    const jit::ParsedFormula& formula = (*object_kind->efficiency)[jet_flavour_of(particle->pdg)];
    const TruthValues truth = object_kind->truth_of(visible);
    return as_probability(of_truth(formula, truth), formula, truth.pt, truth.eta);
}

int DetectionMode::own_flavour() const {
    const int code = std::abs(particle->pdg);
    const bool is_lepton = code == electron_code || code == muon_code;
    return is_lepton && is_object() && fake == nullptr && object_kind->has_lepton_flavours ? code : 0;
}

/// A fake, and any other particle that is taken for a lepton, is an electron as often as a muon.
std::optional<double> DetectionMode::probability_of_electron() const {
    if (!object_kind->has_lepton_flavours) return std::nullopt;
    if (own_flavour() != 0) return own_flavour() == electron_code ? 1 : 0;
    return decay == Decay::leptonic ? share_of_electrons : 0.5;
}

double DetectionMode::probability_of_flavour(int flavour) const {
    const std::optional<double> electron = probability_of_electron();
    if (!electron || flavour == 0) return 1;
    return flavour == electron_code ? *electron : 1 - *electron;
}

double DetectionMode::probability_of_tag(const RecoObject& object) const {
    HEMERA_EXPECT(is_object());
    return object_kind->tagger ? object_kind->tagger->probability(jet_flavour_of(particle->pdg), object).constant() : 1;
}

void DetectionMode::draw_labels(const RandomSource& random, RecoObject& object) const {
    if (fake != nullptr) {
        const std::optional<double> positive = probability_of_positive();
        object.charge = positive ? select(random() < parameter(*positive), 1, -1) : 0;
    }
    if (object_kind->tagger) object_kind->tagger->draw(jet_flavour_of(particle->pdg), random(), object);
    object.flavour = own_flavour();
    if (const std::optional<double> electron = probability_of_electron(); electron && own_flavour() == 0)
        object.flavour = select(random() < parameter(*electron), electron_code, muon_code);
}

DetectionMode::Drawn DetectionMode::draw(const Momentum& p, Real own_mass, const RandomSource& random,
                                         TauSpin spin) const {
    Drawn drawn{.object = {.momentum = p, .is_present = Mask(false)}, .invisible = is_invisible ? p : Momentum()};
    Momentum visible = p;
    if (decays()) {
        spin.helicity *= sign_of_asymmetry();
        drawn.decay = TauDecay::draw(p, parameter(mass()), decay == Decay::leptonic, spin, random);
        visible = drawn.decay->visible;
        own_mass = drawn.decay->visible_mass;
        drawn.invisible = p - visible;
    }
    if (!is_object()) return drawn;
    // A fake has the mass of what it is taken for: that of a hadronic tau's products, or none.
    if (fake != nullptr) own_mass = object_kind->takes_hadronic_taus() ? draw_hadronic_mass(random()) : 0;
    const TransferFunction::Smeared smeared =
        fake == nullptr && transfer->is_exact()
            ? TransferFunction::Smeared{.momentum = visible, .exists = Mask(true), .weight = 1}
            : transfer->smear(visible, own_mass, random);
    drawn.object = {.momentum = smeared.momentum, .charge = visible_charge(*particle), .is_present = smeared.exists};
    if (const std::optional<AngularResolution>& angles = object_kind->angular_resolution)
        drawn.object.momentum =
            angles->smear(smeared.momentum, transfer->is_in_pt(), object_kind->truth_of(visible), random);
    drawn.weight = smeared.weight;
    drawn.efficiency = efficiency(visible);
    if (!object_kind->scope->fields.empty()) drawn.object.fields = simulated_fields(object_kind->truth_of(visible));
    draw_labels(random, drawn.object);
    return drawn;
}

RecoObject DetectionMode::unsmeared(const Momentum& p) const {
    RecoObject object{.momentum = p,
                      .charge = visible_charge(*particle),
                      .flavour = own_flavour(),
                      .fields = simulated_fields(object_kind->truth_of(p))};
    if (object_kind->tagger) object_kind->tagger->tag_truly(jet_flavour_of(particle->pdg), object);
    return object;
}

std::string DetectionMode::kinematic_signature() const {
    std::string text =
        fmt::format("{}:{}:{}:{}:{}", mass(), is_invisible, static_cast<int>(decay), branching, fmt::ptr(fake));
    for (const Fake* competitor : competing_fakes) text += fmt::format(":{}", fmt::ptr(competitor));
    if (!is_object()) return text;
    return text + fmt::format(
                      ":{}:{}:{}", kind, transfer->signature(),
                      object_kind->efficiency ? object_kind->efficiency->signature(jet_flavour_of(particle->pdg)) : "");
}

std::string DetectionMode::signature() const {
    if (!is_object()) return kinematic_signature();
    return fmt::format("{}:{}:{}:{}:{}", kinematic_signature(), fake == nullptr ? visible_charge(*particle) : 0,
                       probability_of_positive().value_or(-1), own_flavour(),
                       object_kind->tagger ? object_kind->tagger->signature(jet_flavour_of(particle->pdg)) : "");
}

}  // namespace hemera
