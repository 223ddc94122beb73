// Applies a card's cuts to the events of one final state, and derives the limits on pT and masses that they imply.
// The cuts that have a name are listed in named_cuts.cpp, which also says how to add one.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "physics/phasespace/observables.hpp"

namespace hemera {

/// The [cuts] table of a card.
struct CutSettings {
    /// A bwcutoff that is so large that it cuts nothing.
    static constexpr double no_window = 1e12;

    /// The named cuts, by their names in MadGraph's run card. A minimum of zero and a negative maximum are off.
    std::map<std::string, double> values;
    /// Conditions that every event must meet.
    std::vector<UserFormula> formulas;
    /// Whether the cuts on single particles and pairs also apply to the products of written decays.
    bool cut_decays = false;
    /// The mass of a written decay lies within this many widths of its parent's mass.
    double bwcutoff = 15;
    /// The heaviest quark that counts as a jet. The value 0 follows the model: 4, or 5 if the b quark is massless.
    int maxjetflavor = 0;
    /// The cuts by PDG code, such as pt_min_pdg. Each has a value for some positive codes.
    std::map<std::string, std::map<int, double>> by_pdg;
    /// The codes for which mxx_min_pdg applies only to a particle with its antiparticle.
    std::vector<int> mxx_only_part_antipart;
    /// The particles that ktdurham and ptlund apply to.
    std::vector<int> pdgs_for_merging_cut{1, 2, 3, 4, 5, 6, 21};
    /// Whether ptgmin also isolates photons from charged leptons and from each other.
    bool isoem = true;
    /// Whether the beams are hadrons, to which ktdurham and ptlund measure a distance too. A Setup fills this in.
    bool has_hadron_beams = true;

    static CutSettings madgraph_defaults();
    /// Every name that `values` can hold.
    static std::vector<std::string> names();
    /// Every name that `by_pdg` can hold.
    static std::vector<std::string> names_by_pdg();

    int heaviest_jet_flavour(const Model& model) const;
    /// The value of a key that is a minimum, unless it is off.
    std::optional<double> minimum(const std::string& name) const;
    /// The value of a key that is a maximum, unless it is off.
    std::optional<double> maximum(const std::string& name) const;
    /// Whether the name is either end of a pair mass's veto window: a minimum above its maximum, which rejects the
    /// masses between the two.
    bool is_veto(const std::string& name) const;
    /// The value of a key that shapes a cut, such as dparameter or r0gamma, or else its default.
    double shape(const std::string& name) const;
    /// A named cut's value. It is 0 if the cut is off, or is a veto window, which bounds nothing.
    double limit(const std::string& name) const;
    /// The names of a minimum and of its maximum, in that order, if the two leave nothing between them.
    std::optional<std::pair<std::string, std::string>> contradiction() const;
};

/// The cuts on one final state, and the limits that follow from them. All limits are in GeV. They may be looser than
/// the cuts, but are never tighter.
class Cuts {
  public:
    /// The settings and the model must outlive this object.
    Cuts(const CutSettings& settings, const Model& model, FinalState state);

    const CutSettings& settings() const { return settings_; }
    const Model& model() const { return model_; }
    const FinalState& state() const { return state_; }
    /// A text that is equal for subprocesses that these cuts, and any formula, cannot tell apart.
    std::string signature() const;

    /// The legs that the cuts on single particles, distances and pair masses apply to. As in MadGraph, these cuts spare
    /// particles that are heavier than 20 GeV, and decay products unless cut_decays is set. All other cuts see them.
    LegSet subject_legs() const { return subject_legs_; }
    /// The legs that ptheavy applies to.
    LegSet heavy_legs() const;
    /// The pairs that ptllmin and ptllmax apply to: a charged lepton with its antiparticle, and a neutrino with any
    /// lepton or neutrino.
    std::vector<LegSet> lepton_pairs() const;
    /// The kinds of two legs in alphabetical order, as they stand in the name of a cut such as drbj.
    std::string pair_label(LegIndex a, LegIndex b) const;
    /// Whether a cut on the mass of two legs applies to them. Two charged leptons must be each other's antiparticles.
    bool has_pair_mass(LegIndex a, LegIndex b) const;

    /// Whether an event passes the named cuts and the formulas. `momenta` are those of all legs, in the laboratory
    /// frame. The mass windows of the written decays are left to the mappings, which never leave them.
    Mask pass(const Momenta& momenta) const;
    /// The name of a cut that no event can pass, because it asks for objects that this final state lacks.
    std::optional<std::string> unmet_cut() const;

    double least_pt(LegIndex leg) const;
    /// The upper limit on a leg's |rapidity|. It is 0 if there is none.
    double greatest_rapidity(LegIndex leg) const { return particle_limit("eta", leg); }
    double least_delta_r(LegIndex a, LegIndex b) const;
    /// The lower limit on a leg's energy in the partonic frame.
    double least_energy(LegIndex leg) const;
    /// The lower limit on the invariant mass of these outgoing legs.
    double least_mass(LegSet legs) const;
    /// The upper limit on the invariant mass of these outgoing legs, if the partonic energy is at most `energy`.
    double greatest_mass(LegSet legs, double energy) const;

  private:
    /// The value of a cut such as ptj on this leg, where `prefix` is "pt". It is 0 if none applies.
    double particle_limit(const std::string& prefix, LegIndex leg) const;
    /// The value of a cut such as mmjj on this pair, or of mmjjmax with the suffix "max". It is 0 if none applies.
    double pair_mass_limit(LegIndex a, LegIndex b, const std::string& suffix = "") const;
    double least_mass_from_pairs(LegSet legs) const;

    const CutSettings& settings_;
    const Model& model_;
    FinalState state_;
    LegSet subject_legs_;
};

}  // namespace hemera
