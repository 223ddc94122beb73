#include "physics/jets/jet_topology.hpp"

#include <algorithm>
#include <cmath>
#include <string_view>

#include <fmt/format.h>

#include "physics/phasespace/cut_regions.hpp"

namespace hemera {

namespace {

/// A lighter particle without a cut on its pT would need the collinear mappings that only jets have. The unit is GeV.
constexpr double least_mass_of_core = 20;
constexpr std::size_t most_cores = 3;

class TopologyFinder {
  public:
    TopologyFinder(const Cuts& cuts, Energy energy, const std::vector<Denominator>& denominators)
        : cuts_(cuts), state_(cuts.state()), energy_(energy), regions_(regions_of(cuts, energy)) {
        const LegSet all = LegSet::below(state_.legs.size());
        for (Denominator line : denominators) {
            if (!state_.outgoing().contains(line.legs)) line.legs = all - line.legs;
            if (state_.outgoing().contains(line.legs)) s_channel_.push_back(line);
        }
    }

    std::optional<JetTopology> run(double xqcut) {
        if (has_separate_regions()) return std::nullopt;
        JetTopology topology;
        LegSet leptons;
        for (const LegSet part : parts_of(state_.outgoing())) {
            const FinalState::Leg& leg = state_.legs[part.first()];
            if (!part.is_single() || leg.mass > least_mass_of_core) {
                topology.cores.push_back(core_of(part));
            } else if (leg.kind == 'l' || leg.kind == 'n') {
                leptons |= part;
            } else if (cuts_.least_pt(part.first()) > 0 || (xqcut > 0 && (leg.kind == 'j' || leg.mass > 0))) {
                topology.jets |= part;
                if (cuts_.least_pt(part.first()) < xqcut && leg.kind != 'a') topology.soft_pt = xqcut;
            } else {
                return std::nullopt;
            }
        }
        if (!leptons.empty()) topology.cores.push_back(core_of(leptons));
        if (!has_two_body_decays_ || topology.jets.size() < (topology.cores.empty() ? 3 : 2) ||
            topology.cores.size() > most_cores || has_other_resonance() ||
            std::ranges::any_of(regions_, [&](const BoundedRegion& region) {
                return has_window(region) || has_heavy_pair(region, topology);
            }))
            return std::nullopt;
        topology.least_pt_by_rank = least_pt_by_rank(topology.jets);
        if (topology.jets.contains(state_.of_kind('j'))) topology.least_ht = cuts_.settings().limit("htjmin");
        if (topology.jets.contains(state_.of_kind('j') | state_.of_kind('b')))
            topology.least_ht = std::max(topology.least_ht, cuts_.settings().limit("ihtmin"));
        return topology;
    }

  private:
    /// Named cuts on ordered objects give several regions, but those touch each other.
    bool has_separate_regions() const {
        const CutSettings& settings = cuts_.settings();
        const auto is_veto = [&](const auto& cut) { return settings.is_veto(cut.first); };
        return std::ranges::any_of(settings.values, is_veto) || (!settings.formulas.empty() && regions_.size() > 1);
    }

    /// Whether the pT or the mass of some legs has a narrow range. The masses within a core are sampled in theirs.
    bool has_window(const BoundedRegion& region) const {
        const std::uint32_t outgoing = state_.outgoing().bits();
        for (std::uint32_t bits = outgoing; bits != 0; bits = (bits - 1) & outgoing) {
            const LegSet legs = LegSet::from_bits(bits);
            if (!region.has_bounds() && legs.size() != 2) continue;
            if (region.pt(legs).is_window()) return true;
            if (legs.is_single() || is_in_core(legs)) continue;
            const double greatest = region.greatest_mass(legs, energy_.greatest);
            if (ValueRange{region.least_mass(legs), greatest}.is_window()) return true;
        }
        return false;
    }

    /// A large mass of two soft jets needs a long gap in rapidity or a high pT, and a flow cannot follow both.
    bool has_heavy_pair(const BoundedRegion& region, const JetTopology& topology) const {
        constexpr double most_mass_over_pt = 15;
        return std::ranges::any_of(pairs_among(topology.jets), [&](const LegPair& pair) {
            const LegSet legs = LegSet::of(pair.later).with(pair.earlier);
            return region.least_mass(legs) >
                   most_mass_over_pt * std::max(region.hardest_least_pt(legs), topology.soft_pt);
        });
    }

    /// The outermost written decays among these legs, and the single legs that are left.
    std::vector<LegSet> parts_of(LegSet legs) const {
        std::vector<LegSet> parts;
        LegSet rest = legs;
        for (std::size_t i = state_.resonances.size(); i-- > 0;) {
            const LegSet products = state_.resonances[i].legs;
            if (products == legs || !rest.contains(products)) continue;
            parts.push_back(products);
            rest -= products;
        }
        for (const LegIndex leg : rest) parts.push_back(LegSet::of(leg));
        return parts;
    }

    Core core_of(LegSet legs) {
        const double mass = state_.legs[legs.first()].mass;
        if (legs.is_single() && (mass > least_mass_of_core || state_.legs[legs.first()].from_decay || is_in_core(legs)))
            return {legs, {mass, mass}};
        core_legs_.push_back(legs);
        Core core{legs, {ValueRange::infinity, 0}};
        for (const BoundedRegion& region : regions_) {
            core.mass.least = std::min(core.mass.least, region.least_mass(legs));
            core.mass.greatest = std::max(core.mass.greatest, region.greatest_mass(legs, energy_.greatest));
        }
        for (const Denominator& line : s_channel_) {
            const Core::Pole pole{line.mass, line.width};
            if (line.legs == legs && std::ranges::count(core.poles, pole) == 0) core.poles.push_back(pole);
        }
        const std::vector<LegSet> parts = parts_of(legs);
        has_two_body_decays_ = has_two_body_decays_ && parts.size() == 2 && !core.poles.empty();
        if (parts.size() == 2) core.products = {core_of(parts[0]), core_of(parts[1])};
        return core;
    }

    bool is_in_core(LegSet legs) const {
        return std::ranges::any_of(core_legs_, [&](LegSet core) { return core.contains(legs); });
    }

    bool has_other_resonance() const {
        return std::ranges::any_of(s_channel_, [&](const Denominator& line) {
            return line.width > 0 && std::ranges::count(core_legs_, line.legs) == 0 &&
                   line.mass > cuts_.least_mass(line.legs);
        });
    }

    /// The nth hardest of all jets is at least as hard as the nth hardest of one kind.
    std::vector<double> least_pt_by_rank(LegSet jets) const {
        std::vector<double> least(jets.size());
        for (const char kind : std::string_view("jba")) {
            if (state_.of_kind(kind).empty() || !jets.contains(state_.of_kind(kind))) continue;
            least[0] = std::max(least[0], cuts_.settings().limit(fmt::format("xpt{}", kind)));
            for (std::size_t rank = 0; rank < least.size(); ++rank)
                least[rank] = std::max(least[rank], cuts_.settings().limit(fmt::format("pt{}{}min", kind, rank + 1)));
        }
        return least;
    }

    const Cuts& cuts_;
    const FinalState& state_;
    Energy energy_;
    std::vector<BoundedRegion> regions_;
    /// The propagators between outgoing legs, each with those legs.
    std::vector<Denominator> s_channel_;
    /// The legs of the cores so far that decay.
    std::vector<LegSet> core_legs_;
    bool has_two_body_decays_ = true;
};

}  // namespace

std::optional<JetTopology> jet_topology(const Cuts& cuts, Energy energy, const std::vector<Denominator>& denominators,
                                        double xqcut) {
    const FinalState& state = cuts.state();
    if (energy.is_fixed || state.incoming != 2 || state.legs[0].mass != 0 || state.legs[1].mass != 0)
        return std::nullopt;
    return TopologyFinder(cuts, energy, denominators).run(xqcut);
}

}  // namespace hemera
