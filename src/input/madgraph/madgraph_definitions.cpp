#include "input/madgraph/madgraph_definitions.hpp"

#include <algorithm>
#include <array>

#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "physics/model/inputs.hpp"

namespace hemera {

namespace {

/// These are the members of p and j in MadGraph's input/multiparticles_default.txt.
constexpr std::string_view four_flavours = "g u c d s u~ c~ d~ s~";

bool have_same_members(std::string_view one, std::string_view other) {
    const auto members_of = [](std::string_view text) {
        std::set<std::string> members;
        for (const std::string_view word : split(text)) members.insert(lower_case(word));
        return members;
    };
    return one == other || (one.find('/') == std::string_view::npos && members_of(one) == members_of(other));
}

bool has_massless_b(const ModelDefinition& model) {
    const auto quark = std::ranges::find(model.particles, 5, &ModelDefinition::Particle::pdg);
    if (quark == model.particles.end()) return false;
    const std::optional<std::size_t> mass = find_input(model, quark->mass);
    return mass ? model.inputs[*mass].value == 0 : quark->mass == "0";
}

}  // namespace

void MadGraphDefinitions::remove_echo_of_defaults(std::vector<MadGraphCommand>& commands) {
    const std::array<std::string, 6> echo{fmt::format("define p = {}", four_flavours),
                                          fmt::format("define j = {}", four_flavours),
                                          "define l+ = e+ mu+",
                                          "define l- = e- mu-",
                                          "define vl = ve vm vt",
                                          "define vl~ = ve~ vm~ vt~"};
    const auto import = std::ranges::find_if(
        commands, [](const MadGraphCommand& command) { return lower_case(command.text).starts_with("import"); });
    const auto found =
        std::ranges::search(commands.begin(), import, echo.begin(), echo.end(), {}, &MadGraphCommand::text);
    if (found.empty()) return;
    // A `define` that made MadGraph load the model is listed both before and after the default definitions.
    const bool is_repeated = found.begin() != commands.begin() && found.end() != commands.end() &&
                             found.begin()[-1].text == found.end()->text;
    commands.erase(found.begin(), found.end() + (is_repeated ? 1 : 0));
}

const std::string* MadGraphDefinitions::latest(const std::string& name) const {
    for (const auto* definitions : {&later_, &in_card_}) {
        if (definitions->contains(name)) return &definitions->at(name);
    }
    return nullptr;
}

void MadGraphDefinitions::require_unused_by_others(const std::string& name) const {
    for (const auto* definitions : {&later_, &in_card_}) {
        for (const auto& [other, text] : *definitions) {
            if (const std::string lower = lower_case(text);
                other != name && std::ranges::count(split(lower, " /"), name) > 0)
                throw InputError("'{}' is defined anew after '{}' has used it. Give the new one another name.",
                                 excerpt(name), excerpt(other));
        }
    }
}

void MadGraphDefinitions::define(CommandWords given) {
    std::string text;
    for (const char letter : joined_words(given)) text += letter == '/' ? std::string(" / ") : std::string(1, letter);
    const std::vector<std::string_view> words = split(text, " =|");
    if (words.size() < 2) throw InputError("write a name and its particles, as in 'define l = e+ e-'.");
    define(lower_case(words[0]), CommandWords(words).subspan(1));
}

void MadGraphDefinitions::define(const std::string& name, CommandWords members) {
    constexpr std::size_t max_length = 100000;
    std::string text;
    for (const std::string_view word : members) {
        const std::string member = lower_case(word);
        const std::string* known = latest(member);
        // A definition with exclusions, such as "p / g", cannot be pasted into another, so its name is kept.
        const bool has_exclusions = known != nullptr && known->find('/') != std::string::npos;
        if (has_exclusions && (member == name || later_.contains(member)))
            throw InputError("'{}' has exclusions and is defined anew. Give the new one another name.", excerpt(word));
        text += (text.empty() ? "" : " ") + (known == nullptr || has_exclusions ? std::string(word) : *known);
        if (text.size() > max_length) throw InputError("a definition may have at most {} characters.", max_length);
    }
    if (const std::string* known = latest(name); known != nullptr && have_same_members(*known, text)) return;
    require_unused_by_others(name);
    (used_.contains(name) ? later_ : in_card_)[name] = text;
}

void MadGraphDefinitions::use_in_process(CommandWords words) {
    for (const std::string_view word : words) {
        for (const std::string_view part : split(word, ">,()/$|{}")) {
            // A name may follow a count, as in 2j.
            for (const std::string_view name :
                 {part, part.substr(std::min(part.find_first_not_of("0123456789"), part.size()))}) {
                if (later_.contains(*used_.insert(lower_case(name)).first))
                    throw InputError("'{}' is defined anew after a process has used it. Give the new one another name.",
                                     excerpt(name));
            }
        }
    }
}

void MadGraphDefinitions::leave_processes() {
    for (const auto& [name, text] : later_) in_card_[name] = text;
    later_.clear();
    used_.clear();
}

void MadGraphDefinitions::follow_model(const ModelChoice& model, Reporter& reporter) {
    for (const std::string name : {"p", "j"}) {
        if (!in_card_.contains(name)) continue;
        const std::string before = lower_case(in_card_.at(name));
        if (have_same_members(before, four_flavours)) {
            in_card_.erase(name);
            continue;
        }
        const std::size_t slash = std::min(before.find('/'), before.size());
        std::vector<std::string_view> members = split(std::string_view(before).substr(0, slash));
        const bool takes_b = has_massless_b(model.definition());
        const bool has_b =
            std::ranges::any_of(members, [](std::string_view member) { return is_among(member, "b 5 p j"); });
        const std::size_t removed = std::erase_if(
            members, [&](std::string_view member) { return is_among(member, takes_b ? "a 22" : "a 22 b b~ 5 -5"); });
        if (removed == 0 && (has_b || !takes_b)) continue;
        if (takes_b && !has_b) members.insert(members.end(), {"b", "b~"});
        in_card_[name] = trimmed(joined_words(members) + " " + before.substr(slash));
        reporter.note(
            fmt::format("As in MadGraph, importing the model changes {} to '{}'.", name, excerpt(in_card_[name])));
    }
}

}  // namespace hemera
