#include "jobs/mem/proxy_classes.hpp"

#include <algorithm>
#include <set>

#include <fmt/ranges.h>

namespace hemera {

namespace {

/// The legs in the order in which the mapping makes their momenta.
std::vector<LegIndex> legs_in_order(const Topology& topology, const IntegrationVariables& variables) {
    std::vector<LegIndex> legs;
    const auto add = [&](LegSet more) {
        std::ranges::copy_if(more, std::back_inserter(legs),
                             [&](LegIndex leg) { return std::ranges::count(legs, leg) == 0; });
    };
    add(topology.legs_of_exact_energy());
    add(topology.decayed_legs());
    for (const MappingStep& step : variables.steps) add(step.legs);
    add(topology.all_legs());
    return legs;
}

/// A text that holds all that the proxy depends on, with the legs numbered as in `legs`.
std::string proxy_signature(const Setup& setup, const Topology& topology, const IntegrationVariables& variables,
                            const std::vector<LegIndex>& legs) {
    const auto renumbered = [&](LegSet set) {
        std::string text;
        for (const LegIndex leg : legs) text += set.contains(leg) ? '1' : '0';
        return text;
    };
    const Cuts cuts = setup.cuts_for(topology.first_member());
    std::string text = fmt::format("{} {}", cuts.signature(), topology.most_incoming_gluons());
    for (const LegIndex index : legs) {
        const Topology::Leg& leg = topology.legs[index];
        text += fmt::format(" {}:{}:{}", static_cast<int>(leg.fate),
                            cuts.state().legs[Topology::incoming_legs + index].kind, leg.kinematic_signature());
    }
    for (const MappingStep& step : variables.steps) {
        text += fmt::format(" {}:{}", static_cast<int>(step.kind), renumbered(step.legs));
        for (const LegSet mass : step.masses) text += ":" + renumbered(mass);
    }
    std::set<std::string> peaks;
    for (const Peak& peak : topology.peaks) {
        std::string own =
            fmt::format("{}:{}:{}:{}", renumbered(peak.legs), peak.is_written, peak.is_narrow, peak.is_optional);
        for (const Particle* pole : peak.poles) own += fmt::format(":{}", std::abs(pole->pdg));
        peaks.insert(std::move(own));
    }
    return fmt::format("{} {}", text, fmt::join(peaks, " "));
}

}  // namespace

std::vector<ProxyClass> find_proxy_classes(const Setup& setup, const std::vector<Topology>& topologies,
                                           const std::vector<IntegrationVariables>& variables) {
    std::vector<ProxyClass> classes;
    std::map<std::string, std::size_t> first_with;
    for (std::size_t index = 0; index < topologies.size(); ++index) {
        std::vector<LegIndex> legs = legs_in_order(topologies[index], variables[index]);
        const std::string signature = proxy_signature(setup, topologies[index], variables[index], legs);
        classes.push_back({first_with.try_emplace(signature, index).first->second, std::move(legs)});
    }
    return classes;
}

}  // namespace hemera
