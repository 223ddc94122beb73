// Describes the initial state of a run: its beams and their energy, the PDFs, the running of alpha_s and the scale.
#pragma once

#include <array>
#include <filesystem>
#include <optional>

#include "physics/collider/beam_spectra.hpp"
#include "physics/collider/card.hpp"
#include "physics/collider/photon_flux.hpp"
#include "physics/pdf/pdf.hpp"
#include "physics/phasespace/phase_space.hpp"

namespace hemera {

/// Runs alpha_s as MadEvent does: at two loops from the model's value at the Z mass, with at most five flavours.
StrongCoupling running_from_card(const Model& model);

/// The initial state is two beams, or one particle that decays at rest.
struct Collider {
    /// The Gaussians of an energy spread end at this many standard deviations.
    static constexpr double spread_limit = 5;

    /// Fills in the card's beams, energy, PDF and scale where it leaves them open, and a neutrino beam's helicity.
    /// The PDF set is looked for in `pdf_folders` as well as in the usual places.
    Collider(Card& card, const Model& model, std::vector<Subprocess>& subprocesses,
             const std::vector<std::filesystem::path>& pdf_folders, Reporter& reporter);

    bool is_decay() const { return beams[1] == 0; }
    /// Whether any incoming particle has only a fraction of its beam's energy.
    bool radiates() const { return sides[0].radiates() || sides[1].radiates(); }
    /// Whether the partons' rest frame can differ from the laboratory.
    bool moves() const { return !energy.is_fixed || boost != 1; }
    /// Whether both beams are protons or antiprotons, with partons from one PDF set.
    bool has_one_pdf() const { return sides[0].has_partons() && sides[1].has_partons() && !second_pdf; }
    /// The PDF set of a beam that has partons.
    const Pdf& pdf_of(std::size_t beam) const { return beam == 1 && second_pdf ? *second_pdf : pdf.value(); }
    /// The probability that the partly polarised beams have the helicities of this subprocess. Those of effective
    /// bosons are part of their densities.
    double share_of_helicities(const Subprocess& subprocess) const;
    /// The flavour to look up in the proton's PDF for a parton from that beam.
    int in_proton(int pdg, std::size_t beam) const { return beams.at(beam) < 0 && std::abs(pdg) < 20 ? -pdg : pdg; }

    /// The PDG codes of the beams. In a decay the second is 0.
    std::array<int, 2> beams{};
    std::array<Beam, 2> sides{};
    /// The beams' nominal energy in their centre-of-mass frame, and exp(y) of that frame in the laboratory.
    double sqrt_s = 0;
    double boost = 1;
    Energy energy{};
    /// The PDF set of the first beam that has partons. The second is present only if it is another one.
    std::optional<Pdf> pdf;
    std::optional<Pdf> second_pdf;
    ElectroweakInputs electroweak;
    std::optional<UltraperipheralFlux> ultraperipheral;
    /// The running of alpha_s. It is absent if the model's value holds at every scale.
    std::optional<StrongCoupling> alpha_s;
    /// The formulas of the renormalisation scale, and of each beam's factorisation scale.
    UserFormula scale;
    std::array<UserFormula, 2> factorisation_scales;

  private:
    void load_densities(const Card& card, const Model& model, const std::vector<Subprocess>& subprocesses,
                        const std::vector<std::filesystem::path>& pdf_folders);
    void refuse_unused_scales(const Card& card) const;
};

}  // namespace hemera
