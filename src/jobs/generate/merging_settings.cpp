#include "jobs/generate/merging_settings.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include <fmt/ranges.h>

#include "core/support/error.hpp"
#include "physics/collider/scale_choice.hpp"

namespace hemera {

namespace {

constexpr const char* on_further_files =
    "! If other files add more jets to this sample, give the greatest number of all.\n";

bool is_light_jet(const Branch& branch, const Setup& setup) {
    constexpr int gluon = 21;
    return branch.pdg == gluon || std::abs(branch.pdg) <= setup.cut_settings().heaviest_jet_flavour(setup.model);
}

std::size_t light_jets_of(const Subprocess& subprocess, const Setup& setup) {
    return std::ranges::count_if(subprocess.outgoing,
                                 [&](const Branch& branch) { return is_light_jet(branch, setup); });
}

struct JetCounts {
    /// The greatest number of jets that QCD radiates.
    std::size_t radiated = 0;
    /// The number of further jets in that subprocess. They lack a power of g_s, as in vector-boson fusion.
    std::size_t in_core = 0;
};

JetCounts count_jets(const Setup& setup) {
    const AmplitudeClass& largest = *std::ranges::max_element(
        setup.classes, {}, [&](const AmplitudeClass& members) { return light_jets_of(members[0], setup); });
    const std::size_t jets = light_jets_of(largest[0], setup);
    const Skeleton skeleton(setup.model, largest[0]);
    std::size_t radiated = 0;
    for (const Closure& closure : skeleton.closures)
        radiated = std::max(radiated, std::min(jets, static_cast<std::size_t>(skeleton.strong_power(closure))));
    return {radiated, jets - radiated};
}

/// The outgoing particles that are no light jets, as Pythia's Merging:Process lists them. With `uses_containers`, a
/// name may stand for several flavours.
std::string hard_particles(const Subprocess& subprocess, const Setup& setup, bool uses_containers) {
    std::multiset<std::string> own;
    std::set<std::string> containers;
    for (const Branch& branch : subprocess.outgoing) {
        const int code = std::abs(branch.pdg);
        if (is_light_jet(branch, setup)) continue;
        if (uses_containers && code >= 11 && code <= 16) {
            containers.insert(code % 2 == 0 ? "NEUTRINOS," : "LEPTONS,");
        } else {
            own.insert(uses_containers && code == 24 ? "W" : fmt::format("{{x,{}}}", branch.pdg));
        }
    }
    // Pythia needs the particles in braces before all others.
    return fmt::format("{}{}", fmt::join(std::views::reverse(own), ""), fmt::join(containers, ""));
}

/// There is no result if the subprocesses have no hard particles in common.
std::optional<std::string> common_hard_particles(const Setup& setup) {
    for (const bool uses_containers : {false, true}) {
        std::set<std::string> found;
        for (const Subprocess& subprocess : setup.subprocesses)
            found.insert(hard_particles(subprocess, setup, uses_containers));
        if (found.size() == 1) return *found.begin();
    }
    return std::nullopt;
}

/// The lines that tell Pythia the hard process, and how many jets are added to it. Dijets are the core of pure jets.
std::string hard_process_settings(const Setup& setup) {
    const std::optional<std::string> particles = common_hard_particles(setup);
    JetCounts jets = count_jets(setup);
    if (particles == "" && jets.in_core == 0 && jets.radiated >= 2) jets = {jets.radiated - 2, 2};
    std::string beams;
    for (const Beam& beam : setup.collider.sides) {
        if (!beam.collides_itself() && !beam.has_partons())
            throw InputError(
                "Pythia cannot merge events of effective bosons or equivalent photons. Remove ktdurham and ptlund.");
        beams += beam.has_partons() ? "p" : setup.model.particle(beam.particle).name;
    }
    std::string text =
        "! A guess needs the hook amcnlo_unitarised_interface, of Pythia8Plugins/aMCatNLOHooks.h.\n"
        "Merging:Process = guess\n";
    if (particles) text = fmt::format("Merging:Process = {}>{}{}\n", beams, *particles, std::string(jets.in_core, 'j'));
    // Pythia decays resonances before it merges, and must then look past their products.
    const auto is_unstable = [&](const Branch& branch) { return setup.model.particle(branch.pdg).width > 0; };
    const auto has_resonance = [&](const Subprocess& one) { return std::ranges::any_of(one.outgoing, is_unstable); };
    if (std::ranges::any_of(setup.subprocesses, has_resonance)) text += "Merging:mayRemoveDecayProducts = on\n";
    return text + fmt::format("{}Merging:nJetMax = {}\n", on_further_files, jets.radiated);
}

double dparameter_of(const CutSettings& cuts) {
    constexpr double usual = 0.4;
    return cuts.minimum("dparameter").value_or(usual);
}

/// The shower's cut lies above that of the events, so that no jet which a shower makes harder is missing.
std::string mlm_settings(const Setup& setup) {
    constexpr double margin = 1.5;
    return fmt::format(R"(! MLM merging. It needs the hook JetMatchingMadgraph, of Pythia8Plugins/JetMatching.h.
Beams:frameType = 4
Beams:setProductionScalesFromLHEF = on
JetMatching:merge = on
JetMatching:scheme = 1
JetMatching:setMad = off
JetMatching:jetAlgorithm = 2
JetMatching:slowJetPower = 1
JetMatching:coneRadius = 1.0
JetMatching:etaJetMax = 1000.0
JetMatching:doShowerKt = off
JetMatching:qCut = {}
JetMatching:nQmatch = {}
{}JetMatching:nJetMax = {}
)",
                       margin * std::max(xqcut_of(setup.card), setup.cut_settings().limit("ptj")),
                       setup.cut_settings().heaviest_jet_flavour(setup.model), on_further_files,
                       count_jets(setup).radiated);
}

std::string ckkwl_settings(const Setup& setup) {
    const CutSettings& cuts = setup.cut_settings();
    const std::string measure =
        cuts.minimum("ktdurham")
            ? fmt::format("Merging:doKTMerging = on\nMerging:ktType = 1\nMerging:Dparameter = {}", dparameter_of(cuts))
            : "Merging:doPTLundMerging = on";
    return fmt::format(R"(! CKKW-L merging. Pythia's event weights include the merging weight.
Beams:frameType = 4
{}
Merging:TMS = {}
Merging:nQuarksMerge = {}
{})",
                       measure, cuts.minimum("ktdurham").value_or(cuts.limit("ptlund")),
                       cuts.heaviest_jet_flavour(setup.model), hard_process_settings(setup));
}

}  // namespace

bool is_for_merging(const Card& card) {
    return is_mlm(card) || (card.cuts && (card.cuts->minimum("ktdurham") || card.cuts->minimum("ptlund")));
}

std::filesystem::path pythia_settings_file(std::filesystem::path events) {
    if (events.extension() == ".gz") events.replace_extension();
    return events.extension() == ".cmnd" ? events += ".cmnd" : events.replace_extension(".cmnd");
}

std::string pythia_settings(const Setup& setup) {
    return "! Settings of Pythia 8. Give the event file's path as Beams:LHEF.\n" +
           (is_mlm(setup.card) ? mlm_settings(setup) : ckkwl_settings(setup));
}

std::string merging_run_card(const Setup& setup) {
    const CutSettings& cuts = setup.cut_settings();
    return fmt::format(
        "{} = ickkw\n{} = xqcut\n{} = alpsfact\n{} = maxjetflavor\n{} = ktdurham\n{} = dparameter\n{} = ptlund\n",
        is_mlm(setup.card) ? 1 : 0, xqcut_of(setup.card), setup.card.merging.value_or(MergingChoice()).alpsfact,
        cuts.heaviest_jet_flavour(setup.model), cuts.minimum("ktdurham").value_or(-1), dparameter_of(cuts),
        cuts.minimum("ptlund").value_or(-1));
}

}  // namespace hemera
