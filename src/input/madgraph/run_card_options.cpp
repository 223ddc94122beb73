// Translates the settings of a run card that are lists or dictionaries, and those that shape the events.

#include <algorithm>
#include <cmath>

#include <fmt/ranges.h>

#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "input/madgraph/run_card.hpp"

namespace hemera {

namespace {

/// Reads a value such as {6: 100, '25': 50}. A later entry replaces an earlier one.
std::map<std::string, std::string> dictionary_of(const RunCard& run, const std::string& key) {
    std::map<std::string, std::string> entries;
    const std::string text = run.word(key, "");
    for (const std::string_view entry : split(text, ",")) {
        const std::vector<std::string_view> sides = split(entry, ":");
        if (sides.size() != 2) run.refuse(key, "Write pairs of a key and a value, as in {6: 100, 25: 50}.");
        entries[std::string(sides[0])] = sides[1];
    }
    return entries;
}

double number_in_dictionary(const RunCard& run, const std::string& key, const std::string& value) {
    const std::optional<double> number = to_number(value);
    if (!number || !std::isfinite(*number)) run.refuse(key, fmt::format("'{}' is no number.", excerpt(value)));
    return *number;
}

/// Rewrites a value such as "3, 4" as a list in TOML.
std::string list_of(const RunCard& run, const std::string& key) {
    return fmt::format("[{}]", fmt::join(split(run.text(key), " \t,[]'\""), ", "));
}

/// The codes among those of mxx_min_pdg for which it holds only between a particle and its antiparticle.
std::vector<std::string> codes_of_opposite_pairs(const RunCard& run) {
    const std::string key = "mxx_only_part_antipart";
    std::map<std::string, std::string> flags = dictionary_of(run, key);
    flags.try_emplace("default", "false");
    std::vector<std::string> codes;
    for (const auto& [code, mass] : dictionary_of(run, "mxx_min_pdg")) {
        const std::string& flag = flags.at(flags.contains(code) ? code : "default");
        if (is_among(flag, "true t .true. 1")) {
            codes.push_back(code);
        } else if (!is_among(flag, "false f .false. 0")) {
            run.refuse(key, "Give True or False for each code, as in {6: True, 'default': False}.");
        }
    }
    return codes;
}

}  // namespace

void RunCard::translate_cuts_by_code(Card& card) const {
    for (const std::string& key : CutSettings::names_by_pdg()) {
        for (const auto& [code, value] : dictionary_of(*this, key)) {
            if (!to_integer(code)) refuse(key, "Name each particle by its PDG code, as in {6: 100}.");
            translate(key, card, fmt::format("cuts.{}.{}", key, code),
                      fmt::to_string(number_in_dictionary(*this, key, value)));
        }
    }
    if (const std::vector<std::string> codes = codes_of_opposite_pairs(*this); !codes.empty())
        translate("mxx_only_part_antipart", card, "cuts.mxx_only_part_antipart",
                  fmt::format("[{}]", fmt::join(codes, ", ")));
    if (const std::string key = "pdgs_for_merging_cut"; has(key))
        translate(key, card, "cuts." + key, list_of(*this, key));
}

/// The module ptj_bias, with its defaults, is that of Template/LO/Source/BIAS/ptj_bias/ptj_bias.f.
void RunCard::translate_bias(Card& card) const {
    const std::string module = word("bias_module", "none");
    if (module == "none" || module == "dummy" || module.empty()) return;
    if (module != "ptj_bias")
        refuse("bias_module",
               "Hemera runs no Fortran. Set it to None, and give the bias as a formula, as in --set "
               "'integration.bias=(mass(l1 + l2) / 100)^2'.");
    const std::string key = "bias_parameters";
    std::map<std::string, double> parameters{{"ptj_bias_target_ptj", 1000}, {"ptj_bias_enhancement_power", 4}};
    for (const auto& [name, value] : dictionary_of(*this, key)) {
        if (!parameters.contains(name)) refuse(key, "Give ptj_bias_target_ptj and ptj_bias_enhancement_power.");
        parameters[name] = number_in_dictionary(*this, key, value);
    }
    translate(
        "bias_module", card, "integration.bias",
        fmt::format("(pt(j1) / {})^({})", parameters["ptj_bias_target_ptj"], parameters["ptj_bias_enhancement_power"]));
}

void RunCard::translate_event_options(Card& card) const {
    // Double precision cannot follow a narrower peak than this.
    constexpr double least_relative_width = 1e-8;
    constexpr double usual_relative_width = 1e-6;
    if (!word("custom_fcts", "").empty())
        refuse("custom_fcts",
               "Hemera runs no Fortran. Leave it empty, and write a cut or scale as a formula, as in --set "
               "'cuts.formulas=pt(j1) > 100' or --set collider.scale=HT/4.");
    const bool is_fixed = flag("fixed_extra_scale");
    if ((is_fixed || number("mue_over_ref", 1) != 1) && !card.model.definition().running.empty())
        refuse(is_fixed ? "fixed_extra_scale" : "mue_over_ref",
               "The model's couplings run to the renormalisation scale. Remove it.");
    translate_bias(card);
    if (has("event_norm")) translate("event_norm", card, "event_norm", word("event_norm", ""));
    if (const std::string key = "time_of_flight"; has(key)) translate(key, card, key, fmt::to_string(number(key, -1)));
    if (word("me_frame", "1,2") != "1,2") translate("me_frame", card, "model.me_frame", list_of(*this, "me_frame"));
    if (const std::string key = "small_width_treatment"; has(key) || !card.places.contains("model." + key))
        translate(key, card, "model." + key,
                  fmt::to_string(std::max(number(key, usual_relative_width), least_relative_width)));
}

}  // namespace hemera
