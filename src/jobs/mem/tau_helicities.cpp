#include "jobs/mem/tau_helicities.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "core/support/error.hpp"
#include "physics/setup/polarisation_frame.hpp"

namespace hemera {

namespace {

constexpr std::size_t max_polarised_taus = 4;

/// Lists the branches that are outgoing legs, in the order of Subprocess::legs().
void list_final_branches(std::vector<Branch>& branches, std::vector<Branch*>& found) {
    for (Branch& branch : branches)
        branch.products.empty() ? found.push_back(&branch) : list_final_branches(branch.products, found);
}

std::vector<Branch*> final_branches(Subprocess& subprocess) {
    std::vector<Branch*> found;
    list_final_branches(subprocess.outgoing, found);
    return found;
}

/// The subprocess with each choice of the helicities of its decaying taus that it allows.
std::vector<Subprocess> helicity_choices(Subprocess subprocess, const Model& model, const Detector& detector,
                                         const ParticleRoles& roles) {
    std::vector choices{subprocess};
    const std::vector<Branch*> legs = final_branches(subprocess);
    for (std::size_t leg = 0, taus = 0; leg < legs.size(); ++leg) {
        const Particle& particle = model.particle(legs[leg]->pdg);
        if (std::ranges::none_of(detector.detection_modes(particle, roles), &DetectionMode::decays)) continue;
        if (++taus > max_polarised_taus)
            throw InputError("`tau_polarisation` allows at most {} taus in a process.", max_polarised_taus);
        for (const Subprocess& choice : std::exchange(choices, {})) {
            for (const int helicity : legs[leg]->polarisation.helicities(particle))
                final_branches(choices.emplace_back(choice))[leg]->polarisation =
                    Polarisation(fmt::to_string(helicity));
        }
    }
    return choices;
}

}  // namespace

std::vector<int> fixed_helicities(const Subprocess& subprocess) {
    Subprocess copy = subprocess;
    std::vector<int> helicities;
    for (const Branch* leg : final_branches(copy))
        helicities.push_back((leg->polarisation.allows(1) ? 1 : 0) - (leg->polarisation.allows(-1) ? 1 : 0));
    return helicities;
}

void separate_tau_helicities(Setup& setup, const Detector& detector, const ParticleRoles& roles) {
    if (!detector.has_polarised_taus()) return;
    for (const AmplitudeClass& members : std::exchange(setup.classes, {})) {
        // The members of a new class have the same helicities, and the same factor for identical taus.
        std::map<std::pair<std::vector<int>, double>, AmplitudeClass> separated;
        for (const Subprocess& member : members) {
            for (Subprocess& choice : helicity_choices(member, setup.model, detector, roles)) {
                if (!polarisation_frame(setup.card, setup.model, choice).empty())
                    throw InputError("`tau_polarisation` needs helicities in the partons' frame. Remove `me_frame`.");
                const double share = choice.symmetry_factor() / member.symmetry_factor();
                separated[{fixed_helicities(choice), share}].push_back(std::move(choice));
            }
        }
        for (auto& [key, alike] : separated) {
            setup.classes.push_back(std::move(alike));
            setup.branching_ratios.push_back(key.second);
        }
    }
}

std::unique_ptr<MatrixElement> matrix_element_in_laboratory(const Setup& setup, const Subprocess& subprocess,
                                                            Setup::Beams beams, std::optional<int> always_on_peak) {
    std::unique_ptr<MatrixElement> plain = setup.matrix_element(subprocess, beams, setup.model, always_on_peak);
    if (!subprocess.is_polarised()) return plain;
    return in_rest_frame_of(LegSet::below(subprocess.incoming.size()), std::move(plain));
}

}  // namespace hemera
