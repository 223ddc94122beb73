// Chooses the integration variables of a topology, so that as many narrow factors of the integrand as possible lie
// along one variable each. The idea is MadWeight's (Artoisenet, Lemaitre, Maltoni and Mattelaer, arXiv:1007.3300).
//
// A variable *follows* a factor, such as a Breit-Wigner peak or a transfer function, if it is drawn from a density of
// that factor's shape. The factors that no variable follows are left to the VEGAS grid.
#pragma once

#include <optional>

#include "jobs/mem/topology.hpp"

namespace hemera {

/// One change of variables, which fixes the momenta of some legs from those that earlier steps have fixed. The
/// integration variables are the numbers that the steps draw. mapping_steps.hpp has their Jacobians.
struct MappingStep {
    enum class Kind : std::uint8_t {
        /// A seen leg's energy is drawn from its transfer function, or a tau's between its kinematic bounds.
        energy_from_transfer,
        /// A seen leg's energy follows from one invariant mass.
        energy_from_mass,
        /// The energies of two seen legs follow from the total pT.
        energies_from_pt,
        /// Two taus get their invariant mass from its peak, and a second variable shares the energy between them.
        tau_pair,
        /// An unseen leg or a resonance gets its pT from the total. Its rapidity is free, or follows one mass.
        momentum_from_pt,
        /// An unseen leg follows from up to two invariant masses, and whatever these leave free is drawn.
        momentum_from_masses,
    };

    Kind kind;
    LegSet legs;
    /// The sets of legs whose invariant masses the step uses. Each is a peak, or a single unseen leg. The single leg is
    /// the last daughter of a resonance that has its momentum from the total pT, and it must come out on shell.
    std::vector<LegSet> masses{};

    bool uses_total_pt() const { return kind == Kind::momentum_from_pt || kind == Kind::energies_from_pt; }
    bool follows(const Peak& peak) const;

    auto operator<=>(const MappingStep&) const = default;
};

/// The steps that make all outgoing momenta, in order. Legs of exact energy, the visible products of taus, and smeared
/// directions need no step.
struct IntegrationVariables {
    std::vector<MappingStep> steps;
    /// An estimate of -log(efficiency), mostly from the factors that no variable follows.
    double cost = 0;

    bool uses_total_pt() const;
    bool follows(const Peak& peak) const;
};

/// The legs whose total pT is known from the event. If MET is the pT of the invisible particles, that total lacks the
/// visible products of the taus among these legs.
LegSet legs_in_total_pt(const Topology& topology, const MetModel& met);

/// Returns up to `count` choices, sorted by rising cost. It throws an InputError if there is none.
std::vector<IntegrationVariables> choose_variables(const Topology& topology, const MetModel& met, std::size_t count);

/// The best choice that uses the total pT, for the region in which one of these peaks is far off shell.
std::optional<IntegrationVariables> choose_off_shell_variables(const Topology& topology, const MetModel& met,
                                                               const std::vector<LegSet>& peaks);

/// The names of the narrow factors that no variable follows.
std::vector<std::string> left_to_grid(const IntegrationVariables& variables, const Topology& topology,
                                      const MetModel& met);

/// The text of `hemera weigh --explain`: a line for each step, and one for what is left to the grid.
std::vector<std::string> explain(const IntegrationVariables& variables, const Topology& topology, const MetModel& met);

}  // namespace hemera
