#include "input/madgraph/run_card_scales.hpp"

#include <algorithm>
#include <set>

#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "input/madgraph/run_card_beams.hpp"
#include "physics/collider/beam_choice.hpp"
#include "physics/collider/scale_choice.hpp"

namespace hemera {

namespace {

/// Whether MadGraph would switch on MLM merging (ickkw = 1). It does so if a subprocess of the highest multiplicity is
/// the first one of the lowest multiplicity with additional jets.
bool would_be_merged(const std::vector<Subprocess>& subprocesses) {
    const auto size_of = [](const Subprocess& subprocess) { return subprocess.outgoing.size(); };
    const Subprocess& smallest = *std::ranges::min_element(subprocesses, {}, size_of);
    const std::size_t largest = size_of(*std::ranges::max_element(subprocesses, {}, size_of));
    const auto particles_of = [](const Subprocess& subprocess) {
        std::multiset<int> codes(subprocess.incoming.begin(), subprocess.incoming.end());
        for (const Branch& branch : subprocess.outgoing) codes.insert(branch.pdg);
        std::erase_if(codes, [](int pdg) { return std::abs(pdg) <= 5 || pdg == 21; });
        return codes;
    };
    return largest > size_of(smallest) && std::ranges::any_of(subprocesses, [&](const Subprocess& subprocess) {
               return size_of(subprocess) == largest &&
                      std::ranges::includes(particles_of(smallest), particles_of(subprocess));
           });
}

/// MadGraph fixes the scales in a model that has a massless coloured scalar. It marks such a model with the limitation
/// 'fix_scale' in models/import_ufo.py.
bool is_fixed_by_default(const Model& model) {
    return std::ranges::any_of(model.definition().particles, [](const ModelDefinition::Particle& particle) {
        return particle.spin == 1 && particle.colour != 1 && particle.mass == "0";
    });
}

/// The values of dynamical_scale_choice are those of Template/LO/SubProcesses/setscales.f. The default is -1, which
/// clusters the event, or 3 for an interference term.
UserFormula dynamical_scale(const RunCard& run, const Card& card) {
    const std::string key = "dynamical_scale_choice";
    const bool has_interference = std::ranges::any_of(
        card.processes, [](const std::string& process) { return process.find("^2") != std::string::npos; });
    const double choice = run.number(key, has_interference ? 3 : -1);
    const double factor = run.number("scalefact", 1);
    if (!(factor > 0)) run.refuse("scalefact", "Give a positive factor.");
    if (choice == -1) return {clustering_times(factor), run.place("scalefact")};
    const std::map<double, std::string> formulas{{1, "ET"}, {2, "HT"}, {3, "HT/2"}, {4, "sqrt_shat"}};
    if (!formulas.contains(choice))
        run.refuse(key, "Choose -1 or 1 to 4, or give a formula with --set collider.scale=...");
    return {factor == 1 ? formulas.at(choice) : fmt::format("{}*{}", factor, formulas.at(choice)), run.place(key)};
}

void choose_scales(const RunCard& run, Card& card, const Model& model, const std::vector<Subprocess>& subprocesses) {
    const auto fixed = [&](const std::string& value) -> UserFormula {
        if (!(run.number(value, z_mass) > 0)) run.refuse(value, "Give a positive scale.");
        return {fmt::to_string(run.number(value, z_mass)), run.place(value)};
    };
    const auto scale = [&](const std::string& flag, const std::string& value, bool is_usually_fixed) {
        return run.flag(flag, is_usually_fixed || is_fixed_by_default(model)) ? fixed(value)
                                                                              : dynamical_scale(run, card);
    };
    const UserFormula renormalisation = scale("fixed_ren_scale", "scale", false);
    card.scale = renormalisation;
    const auto has_no_scale = [](const std::string& name) { return is_among(name, "none edff chff"); };
    if (std::ranges::all_of(card.pdfs, has_no_scale) || !card.factorisation_scales.empty()) return;
    std::vector<UserFormula> scales{scale("fixed_fac_scale1", "dsqrt_q2fact1", has_weak_boson(subprocesses, 0)),
                                    scale("fixed_fac_scale2", "dsqrt_q2fact2", has_weak_boson(subprocesses, 1))};
    // If one key is set for a proton's partons and for radiated bosons, RunCardLO.check_validity fixes the bosons'
    // scale and not the proton's, whatever its value.
    const bool has_one_key = run.has("fixed_fac_scale") &&
                             run.place("fixed_fac_scale1") == run.place("fixed_fac_scale") &&
                             run.place("fixed_fac_scale2") == run.place("fixed_fac_scale");
    for (std::size_t beam = 0; has_one_key && card.pdfs.size() == 2 && beam < 2; ++beam) {
        if (!is_among(card.pdfs[beam], "iww eva eva_pt") || !is_pdf_set(card.pdfs[1 - beam])) continue;
        scales[beam] = fixed(fmt::format("dsqrt_q2fact{}", beam + 1));
        scales[1 - beam] = dynamical_scale(run, card);
    }
    // A point-like beam has no scale of its own.
    if (card.pdfs.front() == "none") scales[0] = scales[1];
    if (card.pdfs.back() == "none") scales[1] = scales[0];
    if (scales[0].text == scales[1].text) scales.resize(scales[0].text == renormalisation.text ? 0 : 1);
    card.factorisation_scales = std::move(scales);
}

void refuse_other_clusterings(const RunCard& run) {
    for (const std::string key : {"ktscheme", "d"}) {
        if (run.number(key, 1) != 1) run.refuse(key, "Set it to 1.");
    }
    if (run.flag("chcluster")) run.refuse("chcluster", "Set it to False.");
}

/// Where MadGraph chooses to merge, its heaviest parton is the heaviest quark in the beams, and at least the charm.
int heaviest_incoming_quark(const std::vector<Subprocess>& subprocesses) {
    const auto has_b = [](const Subprocess& subprocess) {
        return std::ranges::any_of(subprocess.incoming, [](int pdg) { return std::abs(pdg) == 5; });
    };
    return std::ranges::any_of(subprocesses, has_b) ? 5 : 4;
}

void choose_merging(const RunCard& run, Card& card, const std::vector<Subprocess>& subprocesses) {
    constexpr double usual_xqcut = 30;
    const bool is_default = would_be_merged(subprocesses);
    const auto put = [&](const std::string& table, const std::string& key, const auto& value) {
        if (!card.places.contains(table + key)) run.translate(key, card, table + key, fmt::to_string(value));
    };
    // Having chosen to merge, MadGraph also sets these two cuts to 0 by default.
    for (const char* key : {"drjj", "drjl"}) {
        if (is_default && (!card.cuts || !card.cuts->values.contains(key))) put("cuts.", key, 0);
    }
    const double ickkw = run.number("ickkw", is_default ? 1 : 0);
    const double xqcut = std::max(run.number("xqcut", is_default ? usual_xqcut : 0), 0.0);
    if (ickkw != 0 && ickkw != 1) run.refuse("ickkw", "Set it to 1 for MLM merging, or to 0.");
    if (ickkw == 0 && xqcut == 0 && !card.merging) return;
    put("merging.", "ickkw", ickkw);
    put("merging.", "xqcut", xqcut);
    put("merging.", "auto_ptj_mjj", run.flag("auto_ptj_mjj", true));
    put("merging.", "pdfwgt", run.flag("pdfwgt", true));
    // RunCardLO.check_validity sets alpsfact to 1 in a run with systematics.
    put("merging.", "alpsfact", run.flag("use_syst") ? 1 : run.number("alpsfact", 1));
    put("merging.", "asrwgtflavor", run.number("asrwgtflavor", is_default ? heaviest_incoming_quark(subprocesses) : 5));
}

}  // namespace

void complete_scales_and_merging(const RunCard& run, Card& card, const Model& model,
                                 const std::vector<Subprocess>& subprocesses) {
    if (!card.scale) choose_scales(run, card, model, subprocesses);
    choose_merging(run, card, subprocesses);
    if (card.merging || clustering_factor(card.scale.value())) refuse_other_clusterings(run);
}

}  // namespace hemera
