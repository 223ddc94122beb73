#include "physics/setup/cut_choice.hpp"

#include <numbers>

#include <fmt/format.h>

#include "core/support/error.hpp"
#include "physics/phasespace/named_cuts.hpp"

namespace hemera {

namespace {

void require_size_of_cone(const Card& card, const std::string& name, double greatest) {
    const double radius = card.cuts.value().shape(name);
    if (radius > 0 && radius <= greatest) return;
    at_place(card.place_of("cuts." + name), [&] {
        throw InputError("{} cannot be {}. Give a distance above 0 and up to {:.3g}, such as 0.4.", name, radius,
                         greatest);
    });
}

}  // namespace

void settle_shaped_cuts(Card& card, Reporter& reporter) {
    constexpr double greatest_jet_radius = 100;
    CutSettings& settings = card.cuts.value();
    for (const CutShape& shape : cut_shapes()) {
        if (settings.minimum(shape.cut)) {
            settings.values.try_emplace(shape.name, shape.usual);
        } else {
            settings.values.erase(shape.name);
        }
    }
    for (const char* name : {"ktdurham", "ptlund", "ptgmin"}) {
        if (!settings.minimum(name)) settings.values.erase(name);
    }
    require_size_of_cone(card, "dparameter", greatest_jet_radius);
    require_size_of_cone(card, "r0gamma", std::numbers::pi);
    if (!settings.minimum("ptgmin")) return;
    for (const char* name : {"pta", "draj"}) {
        if (settings.minimum(name))
            reporter.note(fmt::format("As in MadGraph, the isolation that ptgmin asks for replaces the cut {}.", name));
        settings.values.erase(name);
    }
}

std::vector<std::string> listed_cuts(const CutSettings& settings) {
    std::vector<std::string> listed;
    listed.reserve(settings.values.size());
    for (const auto& [name, value] : settings.values) listed.push_back(fmt::format("{} = {}", name, value));
    for (const auto& [name, by_code] : settings.by_pdg) {
        for (const auto& [code, value] : by_code) listed.push_back(fmt::format("{}.{} = {}", name, code, value));
    }
    for (const UserFormula& formula : settings.formulas) listed.push_back(formula.text);
    return listed;
}

}  // namespace hemera
