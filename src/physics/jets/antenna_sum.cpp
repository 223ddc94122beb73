#include "physics/jets/antenna_sum.hpp"

#include <algorithm>
#include <numeric>

#include "physics/kinematics/legs.hpp"
#include "physics/kinematics/two_body.hpp"

namespace hemera {

namespace {

using Parton = ColouredParticles::Particle;

/// A value for each subset of the gluons, at the place of LegSet::bits().
using BySubset = Reals;

/// For each subset of the gluons, and each gluon in it, the sum over the chains from `start` that end there.
std::vector<Reals> open_chains(const Momentum& start, const std::vector<Parton>& gluons) {
    std::vector<Reals> chains(std::size_t{1} << gluons.size(), Reals(gluons.size()));
    for (std::uint32_t bits = 1; bits < chains.size(); ++bits) {
        const LegSet subset = LegSet::from_bits(bits);
        for (const LegIndex last : subset) {
            const Momentum& end = gluons[last].momentum;
            Real sum = subset.is_single() ? 1 / pair_invariant(start, end) : 0;
            for (const LegIndex before : subset.without(last))
                sum += chains[subset.without(last).bits()][before] * (1 / pair_invariant(gluons[before].momentum, end));
            chains[bits][last] = sum;
        }
    }
    return chains;
}

/// For each subset that is not empty, the sum over the chains that go on to `end`.
BySubset closed_chains(const std::vector<Reals>& chains, const std::vector<Parton>& gluons, const Momentum& end) {
    BySubset sums(chains.size());
    for (std::uint32_t bits = 1; bits < chains.size(); ++bits) {
        for (const LegIndex last : LegSet::from_bits(bits))
            sums[bits] += chains[bits][last] * (1 / pair_invariant(gluons[last].momentum, end));
    }
    return sums;
}

/// Sums over the ways to share each subset between two lines.
BySubset shared_between(const BySubset& first, const BySubset& second) {
    BySubset sums = first;
    for (std::size_t subset = 0; subset < sums.size(); ++subset) {
        sums[subset] *= second[0];
        for (std::size_t part = subset; part > 0; part = (part - 1) & subset)
            sums[subset] += first[subset ^ part] * second[part];
    }
    return sums;
}

}  // namespace

Real pair_invariant(const Momentum& p, const Momentum& q) {
    return max(abs(p.dot(q)), kinematic_floor);
}

Real antenna_sum(ColouredParticles particles) {
    auto& [quarks, antiquarks, gluons] = particles;
    HEMERA_EXPECT(quarks.size() == antiquarks.size());
    if (quarks.empty()) {
        if (gluons.size() < 2) return 1;
        const Momentum first = gluons.back().momentum;
        gluons.pop_back();
        return closed_chains(open_chains(first, gluons), gluons, first).back();
    }
    std::vector<std::vector<BySubset>> lines(quarks.size());
    for (std::size_t i = 0; i < quarks.size(); ++i) {
        const std::vector<Reals> chains = open_chains(quarks[i].momentum, gluons);
        for (const Parton& antiquark : antiquarks) {
            BySubset& line = lines[i].emplace_back(closed_chains(chains, gluons, antiquark.momentum));
            for (Real& sum : line) sum *= pair_invariant(quarks[i].momentum, antiquark.momentum);
            line[0] = 1;
        }
    }
    // A gluon between two quark lines swaps their colours. A line that keeps its own is suppressed.
    constexpr double suppression = 1.0 / 9;
    std::vector<std::size_t> partners(quarks.size());
    std::iota(partners.begin(), partners.end(), 0);
    Real total = 0;
    do {
        BySubset product = lines[0][partners[0]];
        double factor = 1;
        for (std::size_t i = 0; i < quarks.size(); ++i) {
            if (i > 0) product = shared_between(product, lines[i][partners[i]]);
            if (quarks[i].flavour == antiquarks[partners[i]].flavour) factor *= suppression;
        }
        total += factor * product.back();
    } while (std::ranges::next_permutation(partners).found);
    return total;
}

}  // namespace hemera
