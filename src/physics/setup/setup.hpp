// Turns a card into the physics of a run: its model, subprocesses, beams, cuts and widths.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "physics/amplitude/denominators.hpp"
#include "physics/amplitude/matrix_element.hpp"
#include "physics/collider/collider.hpp"
#include "physics/process/equivalence.hpp"
#include "runtime/device/device.hpp"

namespace hemera {

/// A card with every open choice made. The constructors throw an InputError if no subprocess has any phase space.
struct Setup {
    /// Sets up the integration of a cross section. It is also an InputError if that diverges with the card's cuts.
    Setup(Card given, const std::vector<std::filesystem::path>& pdf_folders, Device& device, Reporter& reporter);
    /// Sets up work at given momenta, where the cross section may diverge. Subprocesses for which `distinction` gives
    /// different texts are kept in different classes.
    Setup(Card given, const std::vector<std::filesystem::path>& pdf_folders, Reporter& reporter,
          const std::function<std::string(const Subprocess&)>& distinction = {});
    Setup(const Setup&) = delete;
    Setup& operator=(const Setup&) = delete;

    const CutSettings& cut_settings() const { return card.cuts.value(); }
    Widths widths() const { return card.widths.value(); }
    WidthRules width_rules() const;
    Cuts cuts_for(const Subprocess& subprocess) const;

    /// What is known of the incoming momenta. With both along z, most components of their wave functions vanish.
    enum class Beams : std::uint8_t { anywhere, along_z };
    /// The matrix element of a subprocess. This is the one place that decides which kind of amplitude a run uses.
    std::unique_ptr<MatrixElement> matrix_element(const Subprocess& subprocess, Beams beams) const;
    /// The matrix element of a subprocess in a model with other parameters, for reweighting. The last argument is
    /// that of AmplitudeOptions.
    std::unique_ptr<MatrixElement> matrix_element(const Subprocess& subprocess, Beams beams, const Model& other,
                                                  std::optional<int> always_on_peak = {}) const;

    /// Throws an InputError if the cuts leave a soft or collinear singularity of some subprocess open.
    void refuse_divergences(Device& device) const;

    Card card;
    Model model;
    std::vector<Subprocess> subprocesses;
    Collider collider;
    /// The subprocesses above threshold, grouped by amplitude. The members of a class also share their cuts and their
    /// number in the process list. For a cross section, each helicity of a polarised beam has classes of its own.
    std::vector<AmplitudeClass> classes;
    /// For each class, the branching ratio of the decays that its events will get, which is a factor of its cross
    /// section. The list is empty if the events stay undecayed.
    std::vector<double> branching_ratios;

  private:
    void choose_cuts(Reporter& reporter);
    void drop_closed_classes(Reporter& reporter);
    void choose_widths(Reporter& reporter);
    void warn_of_inexact_running(Reporter& reporter) const;
    void warn_of_stale_widths(Reporter& reporter) const;
};

/// The card's model, with its automatic widths computed.
Model model_of(const Card& card, Reporter& reporter);

/// The subprocesses into which the card's processes expand.
std::vector<Subprocess> subprocesses_of(const Card& card, const Model& model);

}  // namespace hemera
