#include "jobs/mem/off_shell.hpp"

#include <algorithm>

#include "physics/kinematics/collider_variables.hpp"

namespace hemera {

namespace {

/// The two regions have equal shares where a squared mass differs from its pole by this fraction.
constexpr double edge_of_shell = 0.2;

}  // namespace

std::optional<OffShellSplit> OffShellSplit::of(const Topology& topology, const IntegrationVariables& usual,
                                               const MetModel& met) {
    if (usual.uses_total_pt()) return std::nullopt;
    std::vector<LegSet> peaks;
    for (const MappingStep& step : usual.steps) {
        if (step.kind != MappingStep::Kind::momentum_from_masses || step.masses.size() < 2) continue;
        const Peak& outer = topology.peak_of(std::ranges::max(step.masses));
        if (!outer.is_narrow && !outer.has_window) peaks.push_back(outer.legs);
    }
    if (peaks.empty()) return std::nullopt;
    std::optional<IntegrationVariables> variables = choose_off_shell_variables(topology, met, peaks);
    if (!variables) return std::nullopt;
    return OffShellSplit{std::move(peaks), std::move(*variables)};
}

OffShellSplit::Shares OffShellSplit::shares(const Topology& topology, const Momenta& outgoing) const {
    Real odds = 0;
    for (const LegSet legs : peaks) {
        const double pole = std::pow(topology.peak_of(legs).poles.back()->mass, 2);
        const Real distance = (sum_of(outgoing, legs).mass_squared() * parameter(1 / pole) - 1) * (1 / edge_of_shell);
        odds += square(square(distance));
    }
    return {.on_shell = 1 / (1 + odds), .off_shell = odds / (1 + odds)};
}

}  // namespace hemera
