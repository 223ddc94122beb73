#include "input/card/card_writer.hpp"

#include <algorithm>

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "input/card/decay_card.hpp"
#include "physics/histograms/definition.hpp"

namespace hemera {

namespace {

/// JSON's strings, lists and numbers are valid TOML. Bytes that are not UTF-8 are replaced.
std::string as_toml(const nlohmann::json& value) {
    return value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string line(std::string_view key, const nlohmann::json& value) {
    return fmt::format("{} = {}\n", key, as_toml(value));
}

std::string process_entries(const Card& card) {
    std::string text = line("process", card.processes);
    if (!card.definitions.empty()) text += "\n[define]\n";
    for (const auto& [name, members] : card.definitions) text += line(as_toml(name), members);
    return text;
}

std::string merging_entries(const MergingChoice& merging) {
    return "\n[merging]\n" + line("ickkw", merging.ickkw ? 1 : 0) + line("xqcut", merging.xqcut) +
           line("auto_ptj_mjj", merging.auto_ptj_mjj) + line("alpsfact", merging.alpsfact) +
           line("pdfwgt", merging.pdfwgt) + line("asrwgtflavor", merging.asrwgtflavor);
}

/// The keys of the cuts that are no single numbers. Those of cuts that are off are left out.
std::string further_cut_entries(const CutSettings& cuts) {
    std::string text;
    for (const auto& [name, by_code] : cuts.by_pdg) {
        for (const auto& [code, value] : by_code) text += line(fmt::format("{}.{}", name, code), value);
    }
    if (!cuts.mxx_only_part_antipart.empty()) text += line("mxx_only_part_antipart", cuts.mxx_only_part_antipart);
    if (cuts.minimum("ktdurham") || cuts.minimum("ptlund"))
        text += line("pdgs_for_merging_cut", cuts.pdgs_for_merging_cut);
    return cuts.minimum("ptgmin") ? text + line("isoem", cuts.isoem) : text;
}

std::string collider_and_cut_entries(const Card& card) {
    std::string text = "\n[collider]\n";
    const auto add_list = [&](std::string_view key, const auto& values) {
        if (!values.empty()) text += values.size() == 1 ? line(key, values[0]) : line(key, values);
    };
    add_list("beams", card.beams);
    if (card.sqrt_s) text += line("sqrt_s", *card.sqrt_s);
    add_list("energies", card.energies);
    add_list("polarisation", card.polarisations);
    add_list("energy_spread", card.energy_spreads);
    add_list("pdf", card.pdfs);
    if (card.scale) text += line("scale", card.scale->text);
    std::vector<std::string> scales(card.factorisation_scales.size());
    std::ranges::transform(card.factorisation_scales, scales.begin(), &UserFormula::text);
    if (!scales.empty()) text += line("factorisation_scale", scales);
    if (card.alpha_s != "running") text += line("alpha_s", card.alpha_s);
    if (card.merging) text += merging_entries(*card.merging);
    if (!card.cuts) return text;
    text += "\n[cuts]\n";
    for (const auto& [name, value] : card.cuts->values) text += line(name, value);
    text += further_cut_entries(*card.cuts);
    text += line("bwcutoff", card.cuts->bwcutoff) + line("cut_decays", card.cuts->cut_decays);
    if (card.cuts->maxjetflavor != 0) text += line("maxjetflavor", card.cuts->maxjetflavor);
    std::vector<std::string> formulas;
    formulas.reserve(card.cuts->formulas.size());
    for (const UserFormula& formula : card.cuts->formulas) formulas.push_back(formula.text);
    return formulas.empty() ? text : text + line("formulas", formulas);
}

std::string weight_entries(const WeightChoice& weights) {
    if (weights.empty()) return "";
    std::string text = "\n[weights]\n" + line("scales", weights.renormalisation);
    if (weights.factorisation != weights.renormalisation) text += line("factorisation", weights.factorisation);
    if (!weights.pdfs.empty()) text += line("pdfs", weights.pdfs);
    for (const auto& [name, values] : weights.points) {
        text += fmt::format("\n[weights.parameters.{}]\n", as_toml(name));
        for (const auto& [parameter, value] : values)
            text += line(as_toml(parameter),
                         value.word.empty() ? nlohmann::json(value.number) : nlohmann::json(value.word));
    }
    return text;
}

/// The events of a gridpack do not tell where it lies.
std::string folder_named(const Card& card, const std::string& model) {
    return card.stored_work && model.starts_with('/') ? model_in_gridpack(model) : model;
}

std::string decay_entries(const Card& card) {
    DecayChoice choice = *card.decays;
    if (choice.model) {
        choice.model->name = folder_named(card, choice.model->name);
        for (std::string& folder : choice.model->additions) folder = folder_named(card, folder);
    }
    return decay_table_text(choice);
}

}  // namespace

std::string model_in_gridpack(const std::filesystem::path& folder) {
    return "models" / folder.filename();
}

std::string card_text(const Card& card, const Model& model, CardParts parts) {
    std::string text = line("version", card_format_version);
    if (parts == CardParts::all) {
        text += line("events", card.events) + line("seed", card.seed);
        if (card.accuracy) text += line("accuracy", *card.accuracy);
        if (card.event_norm != EventNorm::average)
            text += line("event_norm", event_norm_names[static_cast<std::size_t>(card.event_norm)]);
        if (card.time_of_flight) text += line("time_of_flight", *card.time_of_flight);
    }
    text += process_entries(card) + "\n[model]\n" + line("name", folder_named(card, card.model.name));
    if (card.model.restriction) text += line("restrict", *card.model.restriction);
    std::vector<std::string> additions = card.model.additions;
    for (std::string& folder : additions) folder = folder_named(card, folder);
    if (!additions.empty()) text += line("add", additions);
    if (model.definition().digest != 0)
        text += fmt::format("# Digest of the model's files: {:016x}\n", model.definition().digest);
    if (card.model.complex_mass_scheme) text += "complex_mass_scheme = true\n";
    if (card.widths) text += line("widths", name_of(*card.widths));
    if (std::ranges::any_of(model.particles(), [](const auto& entry) { return entry.second.widening != 1; }))
        text += line("small_width_treatment", card.model.small_width_treatment);
    if (!card.me_frame.empty()) text += line("me_frame", card.me_frame);
    text += "\n[model.parameters]\n";
    for (const ModelDefinition::Input& input : model.inputs()) text += line(input.name, input.value);
    text += collider_and_cut_entries(card);
    if (card.decays) text += decay_entries(card);
    text += "\n[integration]\n" + line("phase_space", phase_space_names[static_cast<std::size_t>(card.phase_space)]);
    if (card.bias) text += line("bias", card.bias->text);
    if (parts != CardParts::all) return text;
    return text + "\n[unweighting]\n" + line("overweight", card.overweight) + weight_entries(card.weights) +
           histogram_tables_text(card.histograms);
}

}  // namespace hemera
