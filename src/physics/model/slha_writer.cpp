// Writes a model's parameters as an SLHA card (hep-ph/0311123), with the QNUMBERS blocks of arXiv:0712.3311.

#include <cmath>

#include <fmt/ranges.h>

#include "core/support/text.hpp"
#include "physics/model/model.hpp"

namespace hemera {

namespace {

/// The text that follows the code in each entry's line, by block and code.
using SlhaEntries = std::map<std::string, std::map<std::vector<int>, std::string>>;

SlhaEntries slha_entries(const Model& model, const ShowerTables& tables) {
    SlhaEntries blocks;
    for (const auto& [pdg, mass] : tables.masses) blocks["mass"][{pdg}] = fmt::format("{} # not in the model", mass);
    for (const auto& [pdg, table] : tables.decays)
        blocks["decay"][{pdg}] = fmt::format("{} # not in the model", table.width);
    for (const auto& [pdg, known] : model.particles()) {
        if (pdg < 0) continue;
        const double width = known.width == 0 && tables.decays.contains(pdg) ? tables.decays.at(pdg).width
                                                                             : known.width / known.widening;
        blocks["mass"][{pdg}] = fmt::format("{} # {} (not an input)", known.mass, excerpt(known.name));
        blocks["decay"][{pdg}] = fmt::format("{} # {} (not an input)", width, excerpt(known.name));
    }
    for (const ModelDefinition::Input& input : model.inputs()) {
        if (!input.is_scale) blocks[input.block][input.code] = fmt::format("{} # {}", input.value, input.name);
    }
    return blocks;
}

std::string block_heading(const Model& model, const std::string& block) {
    for (const ModelDefinition::Input& input : model.definition().inputs) {
        if (input.is_scale && input.block == block) return fmt::format("Block {} Q= {}\n", block, input.value);
    }
    return fmt::format("Block {}\n", block);
}

std::string quantum_numbers_text(const Model& model, const ShowerTables& tables) {
    std::string text;
    for (const auto& [pdg, particle] : model.particles()) {
        if (pdg < 0 || is_in_standard_model(pdg)) continue;
        // Pythia takes the names from the comment but drops its last character, so the line ends in a space.
        const bool has_anti = particle.anti != pdg;
        text += fmt::format(
            "Block QNUMBERS {} # {} {} \n"
            "   1 {} # three times the electric charge\n"
            "   2 {} # spin states\n"
            "   3 {} # colour representation\n"
            "   4 {} # has an antiparticle\n",
            pdg, excerpt(particle.name), has_anti ? excerpt(model.particle(particle.anti).name) : "",
            std::lround(3 * particle.electric_charge()), particle.spin, particle.colour, has_anti ? 1 : 0);
    }
    for (const auto& [pdg, numbers] : tables.quantum_numbers) {
        text += fmt::format("Block QNUMBERS {}\n", pdg);
        for (const auto& [code, value] : numbers) text += fmt::format("   {} {}\n", code, value);
    }
    return text;
}

std::string channels_text(const DecayTable& table) {
    std::string text;
    for (const auto& [ratio, products] : table.channels)
        text += fmt::format("   {:.8e} {} {}\n", ratio, products.size(), fmt::join(products, " "));
    return text;
}

}  // namespace

std::string Model::slha(const ShowerTables& tables) const {
    std::string text;
    std::string decays;
    for (const auto& [block, entries] : slha_entries(*this, tables)) {
        const bool is_decay = block == "decay";
        if (!is_decay) text += block_heading(*this, block);
        for (const auto& [code, value] : entries) {
            (is_decay ? decays : text) +=
                fmt::format("{} {:3} {}\n", is_decay ? "DECAY" : "", fmt::join(code, " "), value);
            if (is_decay && code.size() == 1 && tables.decays.contains(code[0]))
                decays += channels_text(tables.decays.at(code[0]));
        }
    }
    return text + quantum_numbers_text(*this, tables) + decays;
}

}  // namespace hemera
