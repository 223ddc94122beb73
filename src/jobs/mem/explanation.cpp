// Describes a choice of integration variables in words, for `hemera weigh --explain`.
#include <algorithm>

#include <fmt/ranges.h>

#include "jobs/mem/off_shell.hpp"

namespace hemera {

namespace {

std::string peak_name(const Topology& topology, LegSet legs) {
    if (legs.is_single()) return topology.names(legs);
    const Peak& peak = topology.peak_of(legs);
    std::vector<std::string> poles;
    poles.reserve(peak.poles.size());
    for (const Particle* pole : peak.poles) poles.push_back(pole->name);
    return fmt::format("{}{} ({})", peak.is_narrow ? "narrow " : "", fmt::join(poles, " or "), topology.names(legs));
}

std::string step_text(const MappingStep& step, const Topology& topology) {
    std::vector<std::string> names;
    names.reserve(step.masses.size());
    for (const LegSet legs : step.masses) names.push_back(peak_name(topology, legs));
    const std::string masses = fmt::format("the mass of {}", fmt::join(names, " and of "));
    const std::string subject = topology.names(step.legs);
    const bool is_tau = step.legs.overlaps(topology.decayed_legs());
    switch (step.kind) {
        case MappingStep::Kind::energy_from_transfer:
            return subject +
                   (is_tau ? ": energy between the bounds of its decay" : ": energy from its transfer function");
        case MappingStep::Kind::tau_pair:
            return fmt::format("{}: energies from {}, and their free ratio", subject, masses);
        case MappingStep::Kind::energy_from_mass: return fmt::format("{}: energy from {}", subject, masses);
        case MappingStep::Kind::energies_from_pt: return subject + ": energies from the total pT";
        case MappingStep::Kind::momentum_from_pt:
            return fmt::format("{}: {}pT from the total, {}", peak_name(topology, step.legs),
                               step.legs.is_single() ? "" : "mass from its peak, ",
                               names.empty() ? "free rapidity" : "rapidity aimed at " + masses);
        default: break;
    }
    if (names.empty()) return subject + ": free pT, rapidity and azimuth";
    return fmt::format("{}: from {}, with free {}azimuth", subject, masses, names.size() == 1 ? "energy and " : "");
}

}  // namespace

std::vector<std::string> left_to_grid(const IntegrationVariables& variables, const Topology& topology,
                                      const MetModel& met) {
    std::vector<std::string> missed;
    for (const MappingStep& step : variables.steps) {
        if ((step.kind == MappingStep::Kind::energy_from_mass || step.kind == MappingStep::Kind::energies_from_pt) &&
            !step.legs.overlaps(topology.decayed_legs()))
            missed.push_back("the transfer function of " + topology.names(step.legs));
    }
    for (const Peak& peak : topology.peaks) {
        if (!variables.follows(peak) && !topology.exact_legs().contains(peak.legs))
            missed.push_back(peak_name(topology, peak.legs));
    }
    if (!variables.uses_total_pt() && !legs_in_total_pt(topology, met).empty())
        missed.emplace_back("the MET resolution");
    return missed;
}

std::vector<std::string> explain(const IntegrationVariables& variables, const Topology& topology, const MetModel& met) {
    std::vector<std::string> lines;
    if (!topology.exact_legs().empty()) lines.push_back(topology.names(topology.exact_legs()) + ": as measured");
    if (const LegSet legs = topology.legs_with_smeared_angles(); !legs.empty())
        lines.push_back(topology.names(legs) + ": eta and phi from the angular resolution");
    for (const LegIndex leg : topology.legs_of_exact_energy() - topology.exact_legs())
        lines.push_back(fmt::format("{}: {} as measured", topology.legs[leg].particle->name,
                                    topology.legs[leg].transfer->is_in_pt() ? "pT" : "energy"));
    for (const LegIndex index : topology.decayed_legs()) {
        const Topology::Leg& tau = topology.legs[index];
        lines.push_back(fmt::format("{}: its visible part {}; free azimuth about that{}", tau.particle->name,
                                    tau.transfer->is_exact() ? "as measured" : "from its transfer function",
                                    tau.decay == DetectionMode::Decay::leptonic ? ", and mass of its neutrinos" : ""));
    }
    for (const MappingStep& step : variables.steps) {
        lines.push_back(step_text(step, topology));
        if (!step.masses.empty() && step.masses[0].is_single())
            lines.push_back(topology.names(step.masses[0]) + ": the rest of that resonance");
    }
    const std::vector<std::string> missed = left_to_grid(variables, topology, met);
    if (!missed.empty()) lines.push_back(fmt::format("left to the adaptive grid: {}", fmt::join(missed, "; ")));
    if (const std::optional<OffShellSplit> split = OffShellSplit::of(topology, variables, met)) {
        std::vector<std::string> names;
        names.reserve(split->peaks.size());
        for (const LegSet legs : split->peaks) names.push_back(peak_name(topology, legs));
        lines.push_back(
            fmt::format("where {} is far off shell, other variables follow the MET", fmt::join(names, " or ")));
    }
    return lines;
}

}  // namespace hemera
