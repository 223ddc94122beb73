// Describes the initial state of a run: its beams and their energy, the PDFs, the running of alpha_s and the scale.
#pragma once

#include <array>
#include <filesystem>
#include <optional>

#include "physics/collider/card.hpp"
#include "physics/pdf/pdf.hpp"
#include "physics/phasespace/phase_space.hpp"

namespace hemera {

constexpr int proton = 2212;

/// Runs alpha_s as MadEvent does: at two loops from the model's value at the Z mass, with at most five flavours.
StrongCoupling running_from_card(const Model& model);

/// The initial state is two hadron beams, two point-like beams, or one particle that decays at rest.
struct Collider {
    /// Fills in the card's beams, energy, PDF and scale where it leaves them open, and a neutrino beam's helicity.
    /// The PDF set is looked for in `pdf_folders` as well as in the usual places.
    Collider(Card& card, const Model& model, std::vector<Subprocess>& subprocesses,
             const std::vector<std::filesystem::path>& pdf_folders, Reporter& reporter);

    bool is_decay() const { return beams[1] == 0; }
    /// The flavour to look up in the proton's PDF for a parton from that beam.
    int in_proton(int pdg, std::size_t beam) const { return beams.at(beam) < 0 && std::abs(pdg) < 20 ? -pdg : pdg; }

    /// The PDG codes of the beams. In a decay the second is 0.
    std::array<int, 2> beams{};
    Energy energy{};
    std::optional<Pdf> pdf;
    /// The running of alpha_s. It is absent if the model's value holds at every scale.
    std::optional<StrongCoupling> alpha_s;
    /// The formulas of the renormalisation scale, and of each beam's factorisation scale.
    UserFormula scale;
    std::array<UserFormula, 2> factorisation_scales;
};

}  // namespace hemera
