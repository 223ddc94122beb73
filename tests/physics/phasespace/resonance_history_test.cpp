// Compares the resonances that are drawn through shared sums with those of a plain list of all diagrams.
#include "physics/phasespace/resonance_history.hpp"

#include <cmath>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "core/support/item_random.hpp"
#include "helpers.hpp"
#include "physics/phasespace/diagram_trees.hpp"

namespace hemera::testing {
namespace {

using PlainMomenta = std::vector<FourVector<double>>;
/// The legs and the PDG code of each resonance of an event.
using Listing = std::set<std::pair<LegSet, int>>;

/// Massless outgoing momenta of up to 60 GeV a component, and the two incoming ones that balance them along z.
PlainMomenta random_momenta(std::size_t legs, ItemRandom& random) {
    PlainMomenta momenta(legs);
    FourVector<double> total;
    for (std::size_t leg = 2; leg < legs; ++leg) {
        const double x = leg + 1 == legs ? -total.x : 120 * random() - 60;
        const double y = leg + 1 == legs ? -total.y : 120 * random() - 60;
        const double z = 120 * random() - 60;
        total += momenta[leg] = {std::hypot(x, y, z), x, y, z};
    }
    momenta[0] = {(total.e + total.z) / 2, 0, 0, (total.e + total.z) / 2};
    momenta[1] = total - momenta[0];
    return momenta;
}

/// Weighs the diagrams one by one.
struct ListOfDiagrams {
    /// The product of a tree's squared propagators. Its resonances are added to `listing`.
    double weight_of(const DiagramTree& tree, Listing& listing) const {
        if (tree.is_leg()) return 1;
        const double parts = weight_of(*tree.first, listing) * weight_of(*tree.second, listing);
        if (tree.particle == nullptr) return parts;
        FourVector<double> momentum;
        for (const LegIndex leg : tree.legs) momentum += leg.value() < 2 ? -momenta[leg] : momenta[leg];
        const double mass = tree.particle->mass;
        if (std::abs(std::sqrt(momentum.mass_squared()) - mass) < rules.bwcutoff * tree.width) {
            if (std::ranges::count(rules.forbidden_on_shell, tree.particle->pdg) > 0) return 0;
            listing.emplace(tree.legs, tree.particle->pdg);
        }
        return parts / (std::pow(momentum.mass_squared() - mass * mass, 2) + std::pow(mass * tree.width, 2));
    }

    std::map<Listing, double> probabilities(const DiagramTrees& trees) const {
        std::map<Listing, double> shares;
        std::set<std::string> seen;
        double total = 0;
        for (const DiagramTree::Pointer& tree : trees) {
            if (!seen.insert(tree->identity).second) continue;
            Listing listing;
            const double weight = weight_of(*tree, listing);
            shares[listing] += weight;
            total += weight;
        }
        for (auto& [listing, share] : shares) share /= total;
        return shares;
    }

    const ResonanceHistory::Rules& rules;
    const PlainMomenta& momenta;
};

std::map<Listing, double> frequencies(const ResonanceHistory& history, const PlainMomenta& momenta) {
    constexpr int draws = 4000;
    std::map<Listing, double> shares;
    std::vector<FinalState::Resonance> resonances;
    for (int i = 0; i < draws; ++i) {
        history.draw(momenta, (i + 0.5) / draws, resonances);
        Listing listing;
        for (const FinalState::Resonance& resonance : resonances)
            listing.emplace(resonance.legs, resonance.particle->pdg);
        shares[listing] += 1.0 / draws;
    }
    return shares;
}

TEST(ResonanceHistory, DrawsEachDistinctDiagramByItsPropagators) {
    ItemRandom random(1, ItemRandom::Purpose::labelling, 0);
    // In the second process, a gluon and a photon give diagrams that look alike.
    for (const char* process :
         {"u u~ > e+ e- g g", "u u~ > e+ e- u u~ QED=4", "u d~ > e+ ve mu+ mu- g", "e+ e- > e+ e- ve ve~ $ z"}) {
        const Subprocess subprocess = expand(process)[0];
        const Skeleton rooted(standard_model(), subprocess, DiagramSplit::at_first_leg);
        const FinalState state(standard_model(), subprocess, 4);
        const ResonanceHistory::Rules rules{Widths::madevent, 15, subprocess.rules->forbidden_on_shell, 1000};
        const ResonanceHistory history(rooted, state, rules);
        const DiagramTrees trees = diagram_trees(rooted, state, rules.widths);
        int open_choices = 0;
        for (int point = 0; point < 12; ++point) {
            const PlainMomenta momenta = random_momenta(state.legs.size(), random);
            std::map<Listing, double> drawn = frequencies(history, momenta);
            for (const auto& [listing, probability] : ListOfDiagrams{rules, momenta}.probabilities(trees)) {
                EXPECT_NEAR(drawn[listing], probability, 3e-3) << process;
                open_choices += probability > 0.05 && probability < 0.95 ? 1 : 0;
            }
        }
        EXPECT_GE(open_choices, 4) << process;
    }
}

TEST(ResonanceHistory, ListsTheParentOfAWrittenDecayOnce) {
    const Subprocess subprocess = expand("u u~ > z g, z > e+ e-")[0];
    const ResonanceHistory history(Skeleton(standard_model(), subprocess, DiagramSplit::at_first_leg),
                                   FinalState(standard_model(), subprocess, 4), {Widths::all, 1e3, {}, 1000});
    ItemRandom random(2, ItemRandom::Purpose::labelling, 0);
    std::vector<FinalState::Resonance> resonances;
    history.draw(random_momenta(5, random), 0.5, resonances);
    ASSERT_EQ(resonances.size(), 1);
    EXPECT_EQ(resonances[0].particle->pdg, 23);
}

}  // namespace
}  // namespace hemera::testing
