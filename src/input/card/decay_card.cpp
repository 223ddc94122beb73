#include "input/card/decay_card.hpp"

#include <algorithm>
#include <memory>
#include <utility>

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "input/card/card_reader.hpp"

namespace hemera {

namespace {

Entry::Handlers handlers_for(DecayChoice& choice) {
    Entry::Handlers handlers;
    handlers["decays.chains"] = [&choice](const Entry& e) {
        choice.chains.clear();
        for (const Entry& chain : e.elements()) choice.chains.push_back({chain.text(), chain.place()});
    };
    handlers["decays.spinmode"] = [&choice](const Entry& e) {
        const std::vector<std::string> names(spin_mode_names.begin(), spin_mode_names.end());
        choice.spinmode = static_cast<SpinMode>(std::ranges::find(names, e.choice(names)) - names.begin());
    };
    handlers["decays.bwcutoff"] = [&choice](const Entry& e) {
        choice.bwcutoff = e.between(1e-3, DecayChoice::greatest_bwcutoff);
    };
    handlers["decays.seed"] = [&choice](const Entry& e) { choice.seed = e.whole(0, 0x1p63); };
    for (const std::string name : DecayChoice::cut_names)
        handlers["decays.cuts." + name] = [&choice, name](const Entry& e) { choice.cuts[name] = e.number(); };
    return handlers;
}

/// The table [decays.model] has the keys of [model].
void read_model_of_decays(DecayChoice& choice, const std::string& key, const Entry& entry) {
    Card inner;
    inner.model = choice.model.value_or(ModelChoice());
    read_into(inner, key.substr(key.find('.') + 1), entry);
    choice.model = std::move(inner.model);
}

void read_into_choice(DecayChoice& choice, const std::string& key, const Entry& entry) {
    const std::vector<std::string> tables{"decays", "decays.define", "decays.cuts", "decays.ratios", "decays.model"};
    const auto name_in = [&](const std::string& table) {
        return key.starts_with(table + ".") ? key.substr(table.size() + 1) : "";
    };
    const Entry::Handlers handlers = handlers_for(choice);
    if (std::ranges::count(tables, key) > 0) {
        if (!entry.is_table()) entry.fail("a table, as in [decays] and chains = [\"w+ > all all\"]");
        for (const Entry& member : entry.members()) read_into_choice(choice, key + "." + member.name(), member);
    } else if (handlers.contains(key)) {
        handlers.at(key)(entry);
    } else if (!name_in("decays.model").empty()) {
        read_model_of_decays(choice, key, entry);
    } else if (const std::string name = name_in("decays.define"); !name.empty()) {
        choice.definitions[lower_case(name)] = fmt::to_string(fmt::join(entry.texts(), " "));
    } else if (const std::string decay = name_in("decays.ratios"); !decay.empty()) {
        choice.ratios[decay] = {entry.between(0, 1e3), entry.place()};
    } else {
        std::vector<std::string> known = tables;
        for (const auto& [other, unused] : handlers) known.push_back(other);
        throw InputError("{}: unknown key '{}'. {}", entry.place(), excerpt(key), suggestion(key, known));
    }
}

/// JSON's strings, lists and numbers are valid TOML.
std::string quoted_entry(const std::string& key, const nlohmann::json& value, bool quotes_key = false) {
    const auto as_text = [](const nlohmann::json& json) {
        return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    };
    return fmt::format("{} = {}\n", quotes_key ? as_text(key) : key, as_text(value));
}

std::string model_table_text(const ModelChoice& model) {
    std::string text = "\n[decays.model]\n" + quoted_entry("name", model.name);
    if (model.restriction) text += quoted_entry("restrict", *model.restriction);
    if (!model.additions.empty()) text += quoted_entry("add", model.additions);
    if (model.complex_mass_scheme) text += quoted_entry("complex_mass_scheme", true);
    text += "\n[decays.model.parameters]\n";
    for (const auto& [name, value] : model.parameters) text += quoted_entry(name, value.number, true);
    return text;
}

}  // namespace

DecayChoice& decays_to_change(Card& card) {
    const auto own = std::make_shared<DecayChoice>(card.decays ? *card.decays : DecayChoice());
    card.decays = own;
    return *own;
}

void read_decay_entry(Card& card, const std::string& key, const Entry& entry) {
    card.places.try_emplace("decays", entry.place());
    read_into_choice(decays_to_change(card), key, entry);
}

std::string decay_table_text(const DecayChoice& choice) {
    std::vector<std::string> chains;
    chains.reserve(choice.chains.size());
    for (const DecayChoice::Chain& chain : choice.chains) chains.push_back(chain.text);
    std::string text = "\n[decays]\n" + quoted_entry("chains", chains) +
                       quoted_entry("spinmode", spin_mode_names[static_cast<std::size_t>(choice.spinmode)]);
    if (choice.bwcutoff) text += quoted_entry("bwcutoff", *choice.bwcutoff);
    if (choice.seed != 0) text += quoted_entry("seed", choice.seed);
    if (!choice.definitions.empty()) text += "\n[decays.define]\n";
    for (const auto& [name, members] : choice.definitions) text += quoted_entry(name, members, true);
    if (!choice.cuts.empty()) text += "\n[decays.cuts]\n";
    for (const auto& [name, value] : choice.cuts) text += quoted_entry(name, value);
    if (!choice.ratios.empty()) text += "\n[decays.ratios]\n";
    for (const auto& [decay, ratio] : choice.ratios) text += quoted_entry(decay, ratio.value, true);
    return choice.model ? text + model_table_text(*choice.model) : text;
}

}  // namespace hemera
