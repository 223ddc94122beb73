#include "physics/phasespace/cuts.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <ranges>

#include <fmt/format.h>

#include "physics/phasespace/cuts_by_pdg.hpp"
#include "physics/phasespace/merging_cuts.hpp"
#include "physics/phasespace/named_cuts.hpp"
#include "physics/phasespace/photon_isolation.hpp"

namespace hemera {

namespace {

/// Particles above this mass, in GeV, count for ptheavy.
constexpr double heavy_mass = 10;
/// Particles above this mass, in GeV, are spared the cuts on single particles and pairs.
constexpr double uncut_mass = 20;

}  // namespace

CutSettings CutSettings::madgraph_defaults() {
    CutSettings settings;
    settings.values = {{"ptj", 20},   {"pta", 10},   {"ptl", 10},   {"etaj", 5},   {"etaa", 2.5}, {"etal", 2.5},
                       {"drjj", 0.4}, {"drll", 0.4}, {"draa", 0.4}, {"draj", 0.4}, {"drjl", 0.4}, {"dral", 0.4}};
    return settings;
}

std::vector<std::string> CutSettings::names() {
    std::vector<std::string> names;
    for (const CutKeys& keys : named_cut_keys()) {
        if (!keys.minimum.empty()) names.push_back(keys.minimum);
        if (!keys.maximum.empty()) names.push_back(keys.maximum);
    }
    for (const CutShape& shape : cut_shapes()) names.push_back(shape.name);
    return names;
}

double CutSettings::shape(const std::string& name) const {
    const auto known = std::ranges::find(cut_shapes(), name, &CutShape::name);
    HEMERA_EXPECT(known != cut_shapes().end());
    return values.contains(name) ? values.at(name) : known->usual;
}

int CutSettings::heaviest_jet_flavour(const Model& model) const {
    if (maxjetflavor != 0) return maxjetflavor;
    return model.heaviest_light_quark();
}

std::optional<double> CutSettings::minimum(const std::string& name) const {
    const auto found = values.find(name);
    return found != values.end() && found->second > 0 ? std::optional(found->second) : std::nullopt;
}

std::optional<double> CutSettings::maximum(const std::string& name) const {
    const auto found = values.find(name);
    return found != values.end() && found->second >= 0 ? std::optional(found->second) : std::nullopt;
}

bool CutSettings::is_veto(const std::string& name) const {
    static const std::vector<CutKeys> of_pair_masses = [] {
        std::vector<CutKeys> keys = named_cut_keys();
        std::erase_if(keys, [](const CutKeys& cut) { return !cut.can_veto; });
        return keys;
    }();
    return std::ranges::any_of(of_pair_masses, [&](const CutKeys& keys) {
        if (name != keys.minimum && name != keys.maximum) return false;
        const std::optional<double> greatest = maximum(keys.maximum);
        return greatest && *greatest < minimum(keys.minimum).value_or(0);
    });
}

double CutSettings::limit(const std::string& name) const {
    const std::optional<double> value = minimum(name);
    return value && !is_veto(name) && !is_alternative(*this, name) ? *value : 0;
}

std::optional<std::pair<std::string, std::string>> CutSettings::contradiction() const {
    for (const auto& [name, value] : values) {
        const auto keys = std::ranges::find(named_cut_keys(), name, &CutKeys::minimum);
        if (keys == named_cut_keys().end() || is_veto(name)) continue;
        if (const auto greatest = maximum(keys->maximum); greatest && *greatest <= value)
            return {{name, keys->maximum}};
    }
    return std::nullopt;
}

Cuts::Cuts(const CutSettings& settings, const Model& model, FinalState state)
    : settings_(settings), model_(model), state_(std::move(state)) {
    for (const LegIndex leg : state_.outgoing()) {
        const FinalState::Leg& particle = state_.legs[leg];
        if ((settings.cut_decays || !particle.from_decay) && particle.mass <= uncut_mass) subject_legs_.insert(leg);
    }
}

std::string Cuts::signature() const {
    std::string text = state_.signature();
    if (settings_.minimum("ktdurham") || settings_.minimum("ptlund"))
        text += fmt::format(" merging:{}", merging_legs(*this).bits());
    for (const LegIndex leg : state_.outgoing()) {
        const int pdg = state_.legs[leg].pdg;
        const auto names_it = [&](const auto& cut) { return cut.second.contains(std::abs(pdg)); };
        if (std::ranges::any_of(settings_.by_pdg, names_it)) text += fmt::format(" {}={}", leg.value(), pdg);
    }
    return text;
}

LegSet Cuts::heavy_legs() const {
    LegSet heavy;
    for (const LegIndex leg : state_.outgoing()) {
        if (state_.legs[leg].mass > heavy_mass) heavy.insert(leg);
    }
    return heavy;
}

std::vector<LegSet> Cuts::lepton_pairs() const {
    const LegSet neutrinos = state_.of_kind('n');
    std::vector<LegSet> pairs;
    for (const auto [a, b] : pairs_among(neutrinos | state_.of_kind('l'))) {
        const LegSet pair = LegSet::of(a).with(b);
        if (state_.is_lepton_pair(a, b) || pair.overlaps(neutrinos)) pairs.push_back(pair);
    }
    return pairs;
}

std::string Cuts::pair_label(LegIndex a, LegIndex b) const {
    std::string label{state_.legs[a].kind, state_.legs[b].kind};
    std::ranges::sort(label);
    return label;
}

bool Cuts::has_pair_mass(LegIndex a, LegIndex b) const {
    return subject_legs_.contains(LegSet::of(a).with(b)) && (pair_label(a, b) != "ll" || state_.is_lepton_pair(a, b));
}

Mask Cuts::pass(const Momenta& momenta) const {
    HEMERA_EXPECT(momenta.size() == state_.legs.size());
    Mask passes = passes_named_cuts(*this, momenta);
    const Observables observables(model_, state_, momenta);
    for (const UserFormula& formula : settings_.formulas) passes = passes && observables.condition(formula);
    return passes;
}

std::optional<std::string> Cuts::unmet_cut() const {
    return minimum_on_missing_objects(settings_, state_);
}

double Cuts::particle_limit(const std::string& prefix, LegIndex leg) const {
    return subject_legs_.contains(leg) ? settings_.limit(prefix + state_.legs[leg].kind) : 0;
}

double Cuts::least_delta_r(LegIndex a, LegIndex b) const {
    return subject_legs_.contains(LegSet::of(a).with(b)) ? settings_.limit("dr" + pair_label(a, b)) : 0;
}

double Cuts::pair_mass_limit(LegIndex a, LegIndex b, const std::string& suffix) const {
    return has_pair_mass(a, b) ? settings_.limit("mm" + pair_label(a, b) + suffix) : 0;
}

double Cuts::least_pt(LegIndex leg) const {
    const char kind = state_.legs[leg].kind;
    const std::size_t count = state_.of_kind(kind).size();
    // A cut on the softest particle of a kind bounds them all. One on the hardest, or on the sum, bounds only a
    // particle that is alone of its kind.
    const double softest = settings_.limit(fmt::format("pt{}{}min", kind, count));
    const double alone = count > 1 ? 0 : settings_.limit(kind == 'n' ? "misset" : fmt::format("xpt{}", kind));
    const double isolated = kind == 'a' ? settings_.limit("ptgmin") : 0;
    return std::max({particle_limit("pt", leg), softest, alone, isolated, least_pt_from_merging(*this, leg),
                     cut_by_pdg(*this, "pt_min_pdg", leg).value_or(0)});
}

double Cuts::least_energy(LegIndex leg) const {
    return std::max({least_pt(leg), particle_limit("e", leg), least_energy_from_merging(*this, leg),
                     cut_by_pdg(*this, "e_min_pdg", leg).value_or(0)});
}

// This uses m^2 = sum m_i^2 + sum 2 p_i.p_j, where 2 p_i.p_j is at least 2 m_i m_j, at least 2 pT_i pT_j (1 - cos dR)
// for dR up to pi, and at least what the other cuts on the pair ask for.
double Cuts::least_mass_from_pairs(LegSet legs) const {
    double squared = 0;
    std::array<double, max_legs> pt{};
    for (const LegIndex a : legs) {
        pt.at(a.value()) = least_pt(a);
        const double mass = state_.legs[a].mass;
        squared += mass * mass;
        for (const LegIndex b : (legs & LegSet::below(a))) {
            const double other = state_.legs[b].mass;
            const double opening = 1 - std::cos(std::min(least_delta_r(a, b), std::numbers::pi));
            const double of_pair = std::max(pair_mass_limit(a, b), least_mass_by_pdg(*this, a, b));
            squared += std::max({2 * mass * other, 2 * pt.at(a.value()) * pt.at(b.value()) * opening,
                                 of_pair * of_pair - mass * mass - other * other,
                                 least_product_from_merging(*this, a, b), least_product_from_isolation(*this, a, b)});
        }
    }
    return std::sqrt(squared);
}

double Cuts::least_mass(LegSet legs) const {
    double least = least_mass_from_pairs(legs);
    // The outermost resonances among the legs count as single particles.
    double of_resonances = 0;
    LegSet rest = legs;
    for (const auto& [products, particle] : std::views::reverse(state_.resonances)) {
        if (products == legs) {
            least = std::max(least, std::abs(particle->mass) - settings_.bwcutoff * particle->width);
        } else if (rest.contains(products)) {
            of_resonances += least_mass(products);
            rest -= products;
        }
    }
    least = std::max(least, of_resonances + least_mass_from_pairs(rest));
    if (legs != state_.outgoing()) return least;
    // The whole final state has no pT, so its mass is at least the sum of its parts' transverse masses.
    double transverse = 0;
    for (const LegIndex leg : rest) transverse += std::hypot(state_.legs[leg].mass, least_pt(leg));
    return std::max({least, of_resonances + transverse, settings_.limit("dsqrt_shat")});
}

double Cuts::greatest_mass(LegSet legs, double energy) const {
    double greatest = energy - least_mass(state_.outgoing() - legs);
    for (const auto& [products, particle] : state_.resonances) {
        if (!products.contains(legs)) continue;
        const double end_of_window = std::abs(particle->mass) + settings_.bwcutoff * particle->width;
        greatest = std::min(greatest, end_of_window - least_mass(products - legs));
    }
    if (legs.size() == 2) {
        const double cut = pair_mass_limit(legs.first(), legs.without(legs.first()).first(), "max");
        if (cut > 0) greatest = std::min(greatest, cut);
    }
    return greatest;
}

}  // namespace hemera
