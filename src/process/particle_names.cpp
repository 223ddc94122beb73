#include <algorithm>
#include <set>

#include <fmt/ranges.h>

#include "process/syntax.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace hemera {

namespace {

constexpr std::size_t max_definitions = 200;

std::map<std::string, std::set<int>> default_multiparticles(const Model& model) {
    std::set<int> partons{21, 1, 2, 3, 4, -1, -2, -3, -4};
    // As in MadGraph, a massless b quark joins the proton and the jets.
    if (model.particle(5).mass == 0) partons.insert({5, -5});
    return {{"p", partons},   {"j", partons},       {"l+", {-11, -13}},
            {"l-", {11, 13}}, {"vl", {12, 14, 16}}, {"vl~", {-12, -14, -16}}};
}

}  // namespace

ParticleNames::ParticleNames(const Model& model, const std::map<std::string, std::string>& definitions) {
    if (definitions.size() > max_definitions)
        throw InputError("at most {} multiparticles may be defined.", max_definitions);
    for (const auto& [pdg, particle] : model.particles()) sets_[particle.name] = sets_[std::to_string(pdg)] = {pdg};
    std::map<std::string, std::string> pending;
    for (const auto& [name, members] : definitions) {
        if (contains(name))
            throw InputError("cannot define '{}': it is a particle. Choose another name.", excerpt(name));
        if (name.empty() || name.find_first_of(" \t>,()/$=|@[]{}") != std::string::npos) {
            throw InputError("cannot define '{}'. Use letters, digits, '+', '-' and '~'.", excerpt(name));
        }
        pending[lower_case(name)] = lower_case(members);
    }
    for (const auto& [name, members] : default_multiparticles(model)) sets_[name] = {members.begin(), members.end()};
    sets_["all"] = {};
    for (const auto& [pdg, particle] : model.particles()) sets_["all"].push_back(pdg);

    // A definition waits for the others that it uses. Its own name means the default, as in p = "p b b~".
    while (!pending.empty()) {
        const auto ready = std::ranges::find_if(pending, [&](const auto& definition) {
            return std::ranges::none_of(split(definition.second), [&](std::string_view word) {
                return word != definition.first && pending.contains(std::string(word));
            });
        });
        if (ready == pending.end()) {
            throw InputError("the definition of '{}' goes round in a circle. List the particles.",
                             pending.begin()->first);
        }
        sets_[ready->first] = all_of({ready->second}, "in the definition of '" + excerpt(ready->first) + "'");
        pending.erase(ready);
    }
}

ParticleSet ParticleNames::all_of(const std::vector<std::string>& lists, std::string_view place) const {
    std::set<int> members;
    at_place(place, [&] {
        for (const std::string& list : lists) {
            for (const std::string_view word : split(list, " \t,|")) {
                const ParticleSet named = (*this)[word];
                members.insert(named.begin(), named.end());
            }
        }
        if (members.empty()) throw InputError("there is no particle. List some, as in \"e+ mu+\".");
    });
    return {members.begin(), members.end()};
}

bool ParticleNames::contains(std::string_view name) const {
    return sets_.contains(lower_case(name));
}

ParticleSet ParticleNames::operator[](std::string_view name) const {
    if (contains(name)) return sets_.at(lower_case(name));
    std::vector<std::string> known;
    for (const auto& [other, members] : sets_) {
        if (!to_integer(other)) known.push_back(other);
    }

    throw InputError("unknown particle '{}'. Separate the names by spaces, and choose from: {}.", excerpt(name),
                     fmt::join(known, " "));
}

}  // namespace hemera
