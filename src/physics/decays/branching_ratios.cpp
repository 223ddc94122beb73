#include "physics/decays/branching_ratios.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "physics/model/shower_tables.hpp"
#include "physics/setup/total_width.hpp"

namespace hemera {

BranchingRatios::BranchingRatios(const DecayChoice& choice, const Model& model, const ModelChoice& model_choice,
                                 const ParticleNames& names)
    : model_(model) {
    for (const auto& entry : choice.ratios)
        at_place(entry.second.place, [&] { add(entry.first, entry.second.value, names); });
    if (!choice.ratios.empty() || choice.spinmode != SpinMode::full) return;
    Reporter silent;
    for (const auto& [parent, table] : shower_tables(model, model_choice, {}, silent).decays) {
        for (const auto& [ratio, products] : table.channels) {
            if (std::ranges::all_of(products, [&](int pdg) { return model.particles().contains(pdg); }))
                tables_[parent][{products.begin(), products.end()}] += std::max(ratio, 0.0);
        }
    }
}

void BranchingRatios::add(const std::string& decay, double ratio, const ParticleNames& names) {
    std::vector<int> pdgs;
    for (const std::string_view name : split(decay, " >")) {
        const ParticleSet particles = names[name];
        if (particles.size() > 1)
            throw InputError("'{}' is several particles. Give each decay a branching ratio of its own.", excerpt(name));
        pdgs.push_back(particles[0]);
    }
    if (pdgs.size() < 3 || split(std::string_view(decay).substr(0, decay.find('>'))).size() != 1)
        throw InputError("'{}' is no decay. Name a parent and its products, as in \"t > b w+\".", excerpt(decay));
    tables_[std::abs(pdgs[0])][products_of_particle(pdgs[0], std::span(pdgs).subspan(1))] = ratio;
}

std::multiset<int> BranchingRatios::products_of_particle(int parent, std::span<const int> products) const {
    std::multiset<int> all;
    for (const int pdg : products) all.insert(parent > 0 ? pdg : model_.particle(pdg).anti);
    return all;
}

std::optional<double> BranchingRatios::listed(const Subprocess& step) {
    const std::vector<int> legs = step.legs();
    const auto table = tables_.find(std::abs(legs[0]));
    if (table == tables_.end()) return std::nullopt;
    used_.insert(table->first);
    const auto entry = table->second.find(products_of_particle(legs[0], std::span(legs).subspan(1)));
    if (entry != table->second.end()) return entry->second;
    return step.outgoing.size() == 2 ? std::optional(0.0) : std::nullopt;
}

double BranchingRatios::sum_of_pair_widths(const Particle& parent) {
    const auto [entry, is_new] = pair_widths_.try_emplace(std::abs(parent.pdg));
    if (is_new) entry->second = width_to_pairs(model_, parent);
    return entry->second > 0 ? entry->second : stated_width(parent);
}

double BranchingRatios::stated_width(const Particle& parent) {
    if (parent.width > 0) return parent.width / parent.widening;
    const auto [entry, is_new] = computed_widths_.try_emplace(std::abs(parent.pdg));
    if (is_new) entry->second = total_width(model_, parent).width;
    if (entry->second > 0) return entry->second;
    throw InputError("{} has no width, from which its branching ratios would follow. Give it one.", parent.name);
}

std::map<std::string, DecayChoice::Ratio> BranchingRatios::used() const {
    std::map<std::string, DecayChoice::Ratio> ratios;
    for (const int parent : used_) {
        for (const auto& [products, ratio] : tables_.at(parent))
            ratios[fmt::format("{} > {}", parent, fmt::join(products, " "))] = {ratio};
    }
    return ratios;
}

}  // namespace hemera
