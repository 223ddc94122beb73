// What a card says about each kind of reconstructed object: jets, leptons, taus and so on.
#pragma once

#include "physics/detector/angular_resolution.hpp"
#include "physics/detector/radiation.hpp"
#include "physics/detector/tau_decay.hpp"
#include "physics/detector/transfer_function.hpp"

namespace hemera {

/// The charge that a particle's object shows. A jet tells nothing of its parton's charge.
inline double visible_charge(const Particle& particle) {
    return particle.colour == 1 ? particle.electric_charge() : 0;
}

/// One `fakes` table: particles that are sometimes taken for an object of another kind.
struct Fake {
    Fake(const Entry& table, const ParticleNames& names, const ObjectKind& kind);

    /// The probability of this fake for a particle of true momentum `p`.
    Real rate_at(const Momentum& p) const;

    ParticleSet particles;
    std::optional<jit::ParsedFormula> rate;
    /// The probability that the object has the sign of the particle's charge.
    std::optional<double> same_sign;
    std::vector<TransferBin> transfers;
    std::shared_ptr<const FormulaScope> scope;
};

/// A kind of reconstructed object, as one table under [objects] describes it.
struct ObjectKind {
    /// The greatest value that a card may give to `hardest`.
    static constexpr std::size_t most_candidates = 16;

    ObjectKind(const Entry& table, const Model& model, const ParticleNames& names,
               const DetectorParameters& parameters);

    /// Whether the object is present and passes `select`.
    Mask passes_cuts(const RecoObject& object) const;
    /// The factor by which an object that no particle explains multiplies the weight. It is an InputError if the card
    /// gives no valid one.
    double extra_factor(const RecoObject& object) const;
    /// The true kinematics of a momentum, for the formulas of this kind.
    TruthValues truth_of(const Momentum& p) const;
    bool has_scores() const { return tagger && tagger->has_scores(); }
    bool takes_hadronic_taus() const { return takes_tau_mode.back(); }

    std::string name;
    /// Where the table stands in the card, for messages.
    std::string place;
    ParticleSet particles;
    /// For each of `tau_modes`, whether its visible product becomes an object of this kind.
    std::array<bool, tau_modes.size()> takes_tau_mode{};
    std::vector<Fake> fakes;
    /// Whether an object of this kind can show a positive charge, and whether it can show a negative one.
    bool may_be_positive = false;
    bool may_be_negative = false;
    /// Whether both electrons and muons become this kind, so that its objects show a flavour.
    bool has_lepton_flavours = false;
    /// The collections of the event file from which these objects are read.
    std::vector<std::string> from;
    std::vector<jit::ParsedFormula> selection;
    /// Each entry is the index of a kind, and the least Delta R from the objects of that kind.
    std::vector<std::pair<std::size_t, double>> apart_from;
    /// This many objects of highest pT are candidates for the jet-parton assignment.
    std::size_t hardest = 6;
    std::shared_ptr<const FormulaScope> scope;
    std::optional<Tagger> tagger;
    /// The probability that a particle gives an object at all, as a formula of its true kinematics.
    std::optional<ByFlavour<jit::ParsedFormula>> efficiency;
    /// The factor on the measured momenta of all objects of this kind.
    double energy_scale = 1;
    std::vector<TransferBin> transfers;
    /// Without this, directions are measured exactly. It applies to fakes too, but not to radiated objects.
    std::optional<AngularResolution> angular_resolution;
    /// The next two members describe the objects that no particle explains. A card gives at most one of them.
    std::optional<jit::ParsedFormula> extra;
    std::optional<Radiation> radiation;
    /// The probability that radiation gives no object which passes `select`.
    double probability_of_no_radiation = 1;

  private:
    void find_labels(const Model& model);
    void try_formulas() const;
};

/// Parses an entry that holds one formula or a list of them.
std::vector<jit::ParsedFormula> parse_formulas(const Entry& entry);

}  // namespace hemera
