#include "physics/phasespace/cuts_by_pdg.hpp"

#include <algorithm>
#include <cstdlib>

namespace hemera {

std::vector<std::string> CutSettings::names_by_pdg() {
    return {"pt_min_pdg", "pt_max_pdg", "e_min_pdg", "e_max_pdg", "eta_min_pdg", "eta_max_pdg", "mxx_min_pdg"};
}

std::optional<double> cut_by_pdg(const Cuts& cuts, const std::string& name, LegIndex leg) {
    const CutSettings& settings = cuts.settings();
    const FinalState::Leg& particle = cuts.state().legs[leg];
    const auto cut = settings.by_pdg.find(name);
    if (cut == settings.by_pdg.end() || (particle.from_decay && !settings.cut_decays)) return std::nullopt;
    const auto entry = cut->second.find(std::abs(particle.pdg));
    if (entry == cut->second.end()) return std::nullopt;
    const bool is_on = name.ends_with("max_pdg") ? entry->second >= 0 : entry->second > 0;
    return is_on ? std::optional(entry->second) : std::nullopt;
}

double least_mass_by_pdg(const Cuts& cuts, LegIndex a, LegIndex b) {
    if (cuts.settings().by_pdg.empty()) return 0;
    const int one = cuts.state().legs[a].pdg;
    const int other = cuts.state().legs[b].pdg;
    const bool takes_like_pairs = std::ranges::count(cuts.settings().mxx_only_part_antipart, std::abs(one)) == 0;
    if (one != -other && !(one == other && takes_like_pairs)) return 0;
    return std::min(cut_by_pdg(cuts, "mxx_min_pdg", a).value_or(0), cut_by_pdg(cuts, "mxx_min_pdg", b).value_or(0));
}

Mask passes_cuts_by_pdg(const Cuts& cuts, const Momenta& momenta) {
    Mask passes(true);
    if (cuts.settings().by_pdg.empty()) return passes;
    const LegSet outgoing = cuts.state().outgoing();
    const auto require = [&](const std::string& quantity, LegIndex leg, Real value) {
        if (const auto least = cut_by_pdg(cuts, quantity + "_min_pdg", leg))
            passes = passes && value >= parameter(*least);
        if (const auto greatest = cut_by_pdg(cuts, quantity + "_max_pdg", leg))
            passes = passes && value <= parameter(*greatest);
    };
    for (const LegIndex leg : outgoing) {
        require("pt", leg, transverse_momentum(momenta[leg]));
        require("e", leg, in_partonic_frame(momenta[leg], sum_of(momenta, outgoing)).e);
        require("eta", leg, abs(rapidity(momenta[leg])));
    }
    for (const auto [a, b] : pairs_among(outgoing)) {
        if (const double least = least_mass_by_pdg(cuts, a, b); least > 0)
            passes = passes && invariant_mass(momenta[a] + momenta[b]) >= parameter(least);
    }
    return passes;
}

}  // namespace hemera
