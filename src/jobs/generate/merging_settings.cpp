#include "jobs/generate/merging_settings.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "physics/collider/scale_choice.hpp"

namespace hemera {

namespace {

/// The greatest number of jets that QCD radiates. Each needs a power of g_s, which the quarks of vector-boson fusion
/// lack.
std::size_t most_radiated_jets(const Setup& setup) {
    std::size_t most = 0;
    for (const AmplitudeClass& members : setup.classes) {
        const Cuts cuts = setup.cuts_for(members[0]);
        const auto jets = static_cast<std::size_t>(std::ranges::count_if(
            cuts.state().legs, [](const FinalState::Leg& leg) { return leg.kind == 'j' && !leg.from_decay; }));
        if (jets <= most) continue;
        const Skeleton skeleton(setup.model, members[0]);
        for (const Closure& closure : skeleton.closures)
            most = std::max(most, std::min(jets, static_cast<std::size_t>(skeleton.strong_power(closure))));
    }
    return most;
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
! If other files add more jets to this sample, give the greatest number of all.
JetMatching:nJetMax = {}
)",
                       margin * std::max(xqcut_of(setup.card), setup.cut_settings().limit("ptj")),
                       setup.cut_settings().heaviest_jet_flavour(setup.model), most_radiated_jets(setup));
}

std::string ckkwl_settings(const Setup& setup) {
    const CutSettings& cuts = setup.cut_settings();
    const std::string measure =
        cuts.minimum("ktdurham")
            ? fmt::format("Merging:doKTMerging = on\nMerging:ktType = 1\nMerging:Dparameter = {}", dparameter_of(cuts))
            : "Merging:doPTLundMerging = on";
    return fmt::format(R"(! CKKW-L merging. Multiply each event's weight by its merging weight.
Beams:frameType = 4
{}
Merging:TMS = {}
Merging:Process = guess
Merging:nQuarksMerge = {}
! If other files add more jets to this sample, give the greatest number of all.
Merging:nJetMax = {}
)",
                       measure, cuts.minimum("ktdurham").value_or(cuts.limit("ptlund")),
                       cuts.heaviest_jet_flavour(setup.model), most_radiated_jets(setup));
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
