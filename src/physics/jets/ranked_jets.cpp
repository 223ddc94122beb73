#include "physics/jets/ranked_jets.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace hemera {

namespace {

enum Role : std::uint8_t { boson, from_first_beam, from_second_beam, other_fermion, photon, role_count };

/// This stands in for a missing cut, and is beyond the rapidity of anything.
constexpr double any_rapidity = 100;

/// An incoming fermion most likely goes on as a jet of its own flavour. If there is none, it may go on as any fermion,
/// and an antifermion as any antifermion.
bool continues_beam(const Cuts& cuts, LegSet jets, LegIndex leg, std::size_t beam) {
    const std::vector<FinalState::Leg>& legs = cuts.state().legs;
    const int incoming = legs[beam].pdg;
    if (!cuts.model().particle(incoming).is_fermion()) return false;
    const bool keeps_flavour = std::ranges::any_of(jets, [&](LegIndex jet) { return legs[jet].pdg == incoming; });
    return keeps_flavour ? legs[leg].pdg == incoming : legs[leg].pdg * incoming > 0;
}

Role role_of(const Cuts& cuts, LegSet jets, LegIndex leg) {
    const FinalState::Leg& own = cuts.state().legs[leg];
    if (!cuts.model().particle(own.pdg).is_fermion()) return own.kind == 'a' ? photon : boson;
    const bool continues_first = continues_beam(cuts, jets, leg, 0);
    if (continues_first == continues_beam(cuts, jets, leg, 1)) return other_fermion;
    return continues_first ? from_first_beam : from_second_beam;
}

/// For each role, 1 if the leg has it and else 0.
using Roles = std::array<Real, role_count>;

std::vector<Roles> roles_in(const SweepTable& table, const Cuts& cuts, LegSet jets) {
    std::vector<Roles> all;
    for (const LegIndex leg : jets) {
        Roles roles{};
        // The subprocesses that share a kernel have their photons in the same places.
        roles[photon] = cuts.state().legs[leg].kind == 'a' ? 1 : 0;
        for (std::size_t role = 0; role < photon && roles[photon].is(0); ++role)
            roles[role] = table[photon * all.size() + role];
        all.push_back(roles);
    }
    return all;
}

/// Draws one of the legs that are still free, and gives RankedJet::is_leg.
Reals draw_leg(FlowTracer& flow, const std::vector<Roles>& roles, const Reals& is_free, Real& density) {
    std::vector<FlowTracer::Option> options(roles.size());
    for (std::size_t leg = 0; leg < roles.size(); ++leg) {
        for (std::size_t role = 0; role < role_count; ++role)
            options[leg].affinities.push_back({role, roles[leg][role] * is_free[leg]});
    }
    FlowTracer::Choice choice(flow, std::vector<double>(role_count, 1), std::move(options));
    const Real drawn = flow.settle([&] { return choice.sample(); });
    Reals is_leg;
    while (is_leg.size() < roles.size())
        is_leg.push_back(select(equal(drawn, static_cast<double>(is_leg.size())), 1, 0));
    density *= choice.mix(is_leg);
    return is_leg;
}

RankedJet jet_of(Reals is_leg, const std::vector<Roles>& roles, const Cuts& cuts, const JetTopology& topology) {
    const LegSet jets = topology.jets;
    // A quantity that all legs share stays a constant.
    const auto of_leg = [&](const auto& quantity) {
        const double first = quantity(jets.first());
        Real value = first;
        for (std::size_t i = 0; const LegIndex leg : jets) value += is_leg[i++] * (quantity(leg) - first);
        return value;
    };
    Roles own{};
    for (std::size_t leg = 0; leg < roles.size(); ++leg) {
        for (std::size_t role = 0; role < role_count; ++role) own[role] += is_leg[leg] * roles[leg][role];
    }
    return {.is_leg = is_leg,
            .mass_squared = of_leg([&](LegIndex leg) { return std::pow(cuts.state().legs[leg].mass, 2); }),
            .log_least_pt =
                of_leg([&](LegIndex leg) { return std::log(std::hypot(cuts.least_pt(leg), topology.soft_pt)); }),
            .greatest_rapidity = of_leg([&](LegIndex leg) {
                return cuts.greatest_rapidity(leg) > 0 ? cuts.greatest_rapidity(leg) : any_rapidity;
            }),
            .is_fermion = own[from_first_beam] + own[from_second_beam] + own[other_fermion],
            .is_photon = own[photon],
            .beam = own[from_first_beam] - own[from_second_beam]};
}

}  // namespace

std::vector<double> role_entries(const Cuts& cuts, const JetTopology& topology) {
    std::vector<double> entries;
    for (const LegIndex leg : topology.jets) {
        for (std::size_t role = 0; role < photon; ++role)
            entries.push_back(role_of(cuts, topology.jets, leg) == role ? 1 : 0);
    }
    return entries;
}

std::vector<RankedJet> rank_jets(FlowTracer& flow, const SweepTable& table, const Cuts& cuts,
                                 const JetTopology& topology, Real& density) {
    const std::vector<Roles> roles = roles_in(table, cuts, topology.jets);
    Reals is_free(roles.size(), 1);
    std::vector<RankedJet> jets;
    for (const double least_pt : topology.least_pt_by_rank) {
        const Reals is_leg = jets.size() + 1 < roles.size() ? draw_leg(flow, roles, is_free, density) : is_free;
        for (std::size_t leg = 0; leg < roles.size(); ++leg) is_free[leg] -= is_leg[leg];
        RankedJet& jet = jets.emplace_back(jet_of(is_leg, roles, cuts, topology));
        if (least_pt > 0) jet.log_least_pt = max(jet.log_least_pt, std::log(std::hypot(least_pt, topology.soft_pt)));
    }
    std::ranges::reverse(jets);
    return jets;
}

}  // namespace hemera
