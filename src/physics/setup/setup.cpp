#include "physics/setup/setup.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include <fmt/ranges.h>

#include "core/support/error.hpp"
#include "core/support/stored_work.hpp"
#include "physics/amplitude/tree_matrix_element.hpp"
#include "physics/collider/scale_choice.hpp"
#include "physics/phasespace/cut_regions.hpp"
#include "physics/phasespace/singularities.hpp"
#include "physics/setup/beam_helicities.hpp"
#include "physics/setup/bias.hpp"
#include "physics/setup/cut_choice.hpp"
#include "physics/setup/divergence.hpp"
#include "physics/setup/polarisation_frame.hpp"
#include "physics/setup/stored_steps.hpp"
#include "physics/setup/total_width.hpp"
#include "physics/setup/warnings.hpp"

namespace hemera {

namespace {

/// Gives the reason why a subprocess has no phase space, if it has none.
std::optional<std::string> why_closed(const Cuts& cuts, Energy energy) {
    const FinalState& state = cuts.state();
    if (energy.greatest == 0) return "its parent is massless in this model (sm-full has all masses)";
    if (const auto name = cuts.unmet_cut())
        return fmt::format("the cuts leave no phase space, since it lacks the objects that {} asks for", *name);
    for (const FinalState::Resonance& resonance : state.resonances) {
        if (resonance.particle->width == 0)
            return fmt::format("{} has no width in this model, so it cannot decay", resonance.particle->name);
    }
    const double incoming = state.incoming == 2 ? state.legs[0].mass + state.legs[1].mass : 0;
    const double threshold = std::max(incoming, cuts.least_mass(state.outgoing()));
    if (threshold >= energy.greatest) {
        return fmt::format("the energy of {:.6g} GeV is below the threshold of {:.6g} GeV that the masses and cuts set",
                           energy.greatest, threshold);
    }
    for (const FinalState::Resonance& resonance : state.resonances) {
        const double needed = cuts.least_mass(resonance.legs);
        const double greatest = cuts.greatest_mass(resonance.legs, energy.greatest);
        if (needed >= greatest ||
            (resonance.legs == state.outgoing() && energy.is_fixed && energy.greatest > greatest)) {
            return fmt::format("the decay of {} is below its threshold, or outside the mass window that bwcutoff sets",
                               resonance.particle->name);
        }
    }
    if (state.outgoing().is_single()) {
        if (energy.is_fixed)
            return "one outgoing particle needs exactly its mass as the energy, and so needs PDFs or a decay";
        if (state.legs.back().mass <= incoming)
            return "the outgoing particle is below the threshold of the incoming ones";
    }
    if (regions_of(cuts, energy).empty()) return "the cuts on masses, pT and HT leave no phase space at this energy";
    return std::nullopt;
}

/// A cut on jets that is tighter than xqcut would leave holes in a merged sample. The rules are those of MadGraph's
/// Template/LO/SubProcesses/setcuts.f.
void adjust_to_merging(CutSettings& cuts, const MergingChoice& merging, Reporter& reporter) {
    for (const std::string name : {"ptj", "mmjj", "drjj", "drjl"}) {
        const double given = cuts.values.contains(name) ? cuts.values.at(name) : 0;
        const double limit = name.starts_with("dr") ? 0 : merging.xqcut;
        const double value = merging.auto_ptj_mjj ? limit : (given > limit ? 0 : given);
        if (given < 0 || given == value) continue;
        cuts.values[name] = value;
        if (given > value)
            reporter.note(fmt::format("With xqcut = {}, {} is {} and not {}.", merging.xqcut, name, value, given));
    }
}

void note_least_clustered_scale(const Setup& setup, Reporter& reporter) {
    const auto can_be_too_soft = [&](const AmplitudeClass& members) {
        const Cuts cuts = setup.cuts_for(members[0]);
        return cuts.least_mass(cuts.state().outgoing()) < least_clustered_scale;
    };
    if (setup.collider.radiates() && has_clustered_scale(setup.collider) &&
        std::ranges::any_of(setup.classes, can_be_too_soft))
        reporter.note(fmt::format("As in MadEvent, events whose clustered scale is below {} GeV are cut.",
                                  least_clustered_scale));
}

}  // namespace

Model model_of(const Card& card, Reporter& reporter) {
    if (card.model.complex_mass_scheme && card.places.contains("model.widths") && card.widths != Widths::all) {
        throw InputError(
            "{}: in the complex-mass scheme every propagator has its width, so model.widths does not apply. Remove it.",
            card.place_of("model.widths"));
    }
    return {card.model, reporter, total_width};
}

std::vector<Subprocess> subprocesses_of(const Card& card, const Model& model) {
    const ParticleNames names =
        at_place(card.definitions.size() == 1 ? card.place_of("define." + card.definitions.begin()->first) : "",
                 [&] { return ParticleNames(model, card.definitions); });
    return at_place(card.place_of("process"), [&] { return expand_processes(card.processes, model, names); });
}

Setup::Setup(Card given, const std::vector<std::filesystem::path>& pdf_folders, Device& device, Reporter& reporter)
    : Setup(std::move(given), pdf_folders, reporter) {
    if (listed_cuts(cut_settings()).empty()) reporter.note("Cuts: none");
    check_bias(*this);
    check_once(card.stored_work.get(), "divergences and widths", [&] {
        refuse_divergences(device);
        note_least_clustered_scale(*this, reporter);
        warn_of_stale_widths(reporter);
    });
    if (std::ranges::none_of(collider.sides, &Beam::resolves_helicities)) return;
    classes = at_place(card.place_of("collider.polarisation"), [&] {
        return recall_classes(card, "classes by beam helicity", [&] { return split_by_beam_helicity(*this, device); });
    });
}

Setup::Setup(Card given, const std::vector<std::filesystem::path>& pdf_folders, Reporter& reporter,
             const std::function<std::string(const Subprocess&)>& distinction)
    : card(std::move(given)),
      model(model_of(card, reporter)),
      subprocesses(recall_subprocesses(card, "subprocesses", [&] { return subprocesses_of(card, model); })),
      collider(card, model, subprocesses, pdf_folders, reporter) {
    if (model.has_complex_masses()) card.widths = Widths::all;
    if (collider.alpha_s) model.run_with([&](double scale) { return collider.alpha_s->at(scale); });
    check_once(card.stored_work.get(), "surprises", [&] { warn_of_surprises(card, model, subprocesses, reporter); });
    choose_cuts(reporter);
    classes = recall_classes(card, "classes", [&] {
        return group_by_amplitude(subprocesses, model, [&](const Subprocess& subprocess) {
            return std::to_string(subprocess.process) + cuts_for(subprocess).signature() +
                   (distinction ? distinction(subprocess) : "");
        });
    });
    at_place(card.place_of("process"), [&] {
        drop_closed_classes(reporter);
        // A gridpack's card has its widths.
        check_once(card.stored_work.get(), "poles", [&] { choose_widths(reporter); });
    });
    warn_of_inexact_running(reporter);
}

void Setup::warn_of_inexact_running(Reporter& reporter) const {
    for (const AmplitudeClass& members : collider.alpha_s ? std::span(classes) : std::span<const AmplitudeClass>()) {
        if (std::ranges::all_of(model.vertices(), &Vertex::runs_exactly)) return;
        for (const Current& current : Skeleton(model, members[0]).currents) {
            if (std::ranges::all_of(current.fusions, [](const Fusion& fusion) { return fusion.vertex->runs_exactly; }))
                continue;
            return reporter.note(
                fmt::format("Warning: a coupling of {} is no plain power of g_s, but runs as the nearest. With "
                            "collider.alpha_s = \"fixed\" it is exact.",
                            members[0].name(model)));
        }
    }
}

void Setup::warn_of_stale_widths(Reporter& reporter) const {
    constexpr double greatest_sum = 1.05;
    std::set<int> decayed;
    for (const AmplitudeClass& members : classes) {
        if (collider.is_decay()) decayed.insert(std::abs(members[0].incoming[0]));
        for (const Cuts cuts = cuts_for(members[0]); const FinalState::Resonance& resonance : cuts.state().resonances)
            decayed.insert(std::abs(resonance.particle->pdg));
    }
    for (const int pdg : decayed) {
        const Particle& parent = model.particle(pdg);
        try {
            const double width = parent.width / parent.widening;
            const double sum = width > 0 ? width_to_pairs(model, parent) / width : 0;
            if (sum > greatest_sum)
                reporter.note(
                    fmt::format("Warning: with its width of {:.4g} GeV, the branching ratios of {} add up to {:.3g} or "
                                "more. If that is not meant, set the width to \"auto\".",
                                width, parent.name, sum));
        } catch (const InputError&) {
            reporter.note(fmt::format("The width of {} is not checked, since it has a decay that is not supported.",
                                      parent.name));
        }
    }
}

void Setup::refuse_divergences(Device& device) const {
    for (const AmplitudeClass& members : classes) refuse_divergence(*this, members[0], device);
}

std::unique_ptr<MatrixElement> Setup::matrix_element(const Subprocess& subprocess, Beams beams) const {
    return matrix_element(subprocess, beams, model);
}

std::unique_ptr<MatrixElement> Setup::matrix_element(const Subprocess& subprocess, Beams beams, const Model& other,
                                                     std::optional<int> always_on_peak) const {
    const auto pure = [&](const Subprocess& one) { return matrix_element(one, beams, other, always_on_peak); };
    if (std::unique_ptr<MatrixElement> mean = mean_over_beam_helicities(*this, subprocess, pure)) return mean;
    const LegSet frame = polarisation_frame(card, model, subprocess);
    const AmplitudeOptions options{.widths = width_rules(),
                                   .has_beams_along_z = beams == Beams::along_z && frame.empty(),
                                   .always_on_peak = always_on_peak};
    std::unique_ptr<MatrixElement> tree = std::make_unique<TreeMatrixElement>(other, subprocess, options);
    return frame.empty() ? std::move(tree) : in_rest_frame_of(frame, std::move(tree));
}

WidthRules Setup::width_rules() const {
    const double window = cut_settings().bwcutoff;
    return {.choice = widths(), .veto = window == CutSettings::no_window ? CutSettings().bwcutoff : window};
}

Cuts Setup::cuts_for(const Subprocess& subprocess) const {
    return {cut_settings(), model, FinalState(model, subprocess, cut_settings().heaviest_jet_flavour(model))};
}

void Setup::choose_cuts(Reporter& reporter) {
    const bool by_default = !card.cuts;
    if (by_default) card.cuts.emplace();
    if ((by_default || card.cuts_amend_defaults) && !collider.is_decay())
        card.cuts->values.merge(CutSettings::madgraph_defaults().values);
    if (card.jets_follow_beams && card.cuts->maxjetflavor == 0) {
        const auto has_b = [](const Subprocess& subprocess) {
            return std::ranges::count(subprocess.incoming, 5) + std::ranges::count(subprocess.incoming, -5) > 0;
        };
        card.cuts->maxjetflavor = std::ranges::any_of(subprocesses, has_b) ? 5 : 4;
    }
    if (xqcut_of(card) > 0) adjust_to_merging(*card.cuts, card.merging.value(), reporter);
    card.cuts->has_hadron_beams = collider.radiates();
    settle_shaped_cuts(card, reporter);
    if (const auto names = cut_settings().contradiction()) {
        at_place(card.place_of("cuts." + names->second), [&] {
            throw InputError("the cuts {} and {} leave nothing between them. Change one; a negative maximum is off.",
                             names->first, names->second);
        });
    }
    const std::vector<std::string> listed = listed_cuts(cut_settings());
    if (listed.empty()) return;
    reporter.note(fmt::format("Cuts{}: {}", by_default ? " (MadGraph's defaults)" : "", fmt::join(listed, ", ")));
}

void Setup::drop_closed_classes(Reporter& reporter) {
    std::vector<std::string> reasons;
    std::erase_if(classes, [&](const AmplitudeClass& members) {
        const auto reason = why_closed(cuts_for(members[0]), collider.energy);
        if (reason) reasons.push_back(fmt::format("{} cannot occur: {}.", members[0].name(model), *reason));
        return reason.has_value();
    });
    if (classes.empty()) throw InputError("{} Check the energy, the parameters and the cuts.", reasons[0]);
    constexpr std::size_t most_told = 10;
    for (const std::string& reason : reasons | std::views::take(most_told)) reporter.note(reason + " It is left out.");
    if (reasons.size() > most_told) reporter.note(fmt::format("So are {} more.", reasons.size() - most_told));
}

void Setup::choose_widths(Reporter& reporter) {
    const auto first_pole = [&](Widths candidate) -> const Particle* {
        for (const AmplitudeClass& members : classes) {
            const Skeleton rooted(model, members[0], DiagramSplit::at_first_leg);
            if (const Particle* pole = pole_without_width(rooted, cuts_for(members[0]), collider.energy, candidate))
                return pole;
        }
        return nullptr;
    };
    const Particle* pole = first_pole(card.widths.value_or(Widths::stable));
    if (pole == nullptr) {
        card.widths = card.widths.value_or(Widths::stable);
    } else if (const Particle* narrow = first_pole(Widths::madevent)) {
        throw InputError(
            "the cross section diverges: {} can be on shell, and its width of {} GeV is too small to "
            "integrate over. Give it a larger width or small_width_treatment, or leave it undecayed.",
            narrow->name, narrow->width);
    } else if (card.widths) {
        throw InputError(
            "the cross section diverges: an internal {} can be on shell, and widths = \"stable\" gives it "
            "no width. Use widths = \"madevent\".",
            pole->name);
    } else {
        card.widths = Widths::madevent;
        reporter.note(fmt::format(
            "An internal {} can be on shell and needs its width, so widths = \"madevent\" is used.", pole->name));
    }
}

}  // namespace hemera
