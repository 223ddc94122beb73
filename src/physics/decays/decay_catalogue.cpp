#include "physics/decays/decay_catalogue.hpp"

#include <algorithm>
#include <utility>

#include <fmt/ranges.h>

#include "core/support/error.hpp"
#include "core/support/interrupt.hpp"
#include "core/support/text.hpp"
#include "physics/model/shower_tables.hpp"
#include "physics/setup/total_width.hpp"

namespace hemera {

namespace {

/// The multiparticles of the decays. Within its own definition, a name has the meaning that the process gives it.
ParticleNames names_for_decays(const Card& card, const Model& model) {
    if (card.decays->model) return {model, card.decays->definitions};
    std::map<std::string, std::string> all = card.definitions;
    const ParticleNames of_process(model, all);
    for (auto& [name, members] : all) members = fmt::to_string(fmt::join(of_process[name], " "));
    for (const auto& [name, members] : card.decays->definitions) {
        std::string text;
        for (const char letter : members) text += letter == '/' ? std::string(" / ") : std::string(1, letter);
        std::vector<std::string_view> words = split(text, " \t,|");
        for (std::string_view& word : words) {
            if (lower_case(word) == name && all.contains(name)) word = all.at(name);
        }
        all[name] = fmt::to_string(fmt::join(words, " "));
    }
    return {model, all};
}

/// As in MadSpin, parents with a width have the window of the process, and the decays of others that of a new one.
double default_bwcutoff(const Card& card) {
    const double of_process = card.cuts ? card.cuts->bwcutoff : CutSettings().bwcutoff;
    const bool applies = card.decays->spinmode == SpinMode::full && of_process <= DecayChoice::greatest_bwcutoff;
    return applies ? of_process : CutSettings().bwcutoff;
}

/// A choice of the model that has its parameters' values, and so needs no parameter card.
ModelChoice with_values(ModelChoice choice, const Model& model) {
    choice.param_card.reset();
    choice.parameters.clear();
    for (const ModelDefinition::Input& input : model.inputs()) choice.set(input.name, {input.value});
    return choice;
}

ParticleSet parents_in(const std::string& chain, const ParticleNames& names) {
    const std::vector<std::string_view> before = split(std::string_view(chain).substr(0, chain.find('>')), " \t(");
    if (before.size() != 1 || chain.find('>') == std::string::npos)
        throw InputError("'{}' is no decay. Write one parent and its products, as in 't > w+ b'.", excerpt(chain));
    if (chain.find('@') != std::string::npos)
        throw InputError("'@' is not supported in a decay. Make one run for each group of decays.");
    return names[before[0].substr(0, before[0].find('{'))];
}

/// Writes a coupling order into each step that has none. As in MadSpin, no default limit on the orders then removes a
/// weak decay in favour of a strong one.
std::string with_all_orders(const std::string& chain, const Model& model) {
    const auto is_strong = [](const Model::Order& order) { return order.name == "QCD"; };
    if (chain.find(',') == std::string::npos || std::ranges::none_of(model.orders(), is_strong)) return chain;
    std::vector<std::string> steps;
    for (const std::string_view step : split(chain, ",")) {
        std::string& text = steps.emplace_back(step);
        if (text.find('=') == std::string::npos) text.insert(text.find_last_not_of(" )") + 1, " QCD=99");
    }
    return fmt::to_string(fmt::join(steps, ","));
}

void add_stable_products(const DecayChain& chain, std::set<int>& stable) {
    if (chain.products.empty()) stable.insert(chain.particle->pdg);
    for (const DecayChain& product : chain.products) add_stable_products(product, stable);
}

}  // namespace

DecayCatalogue::DecayCatalogue(const Card& card, const Model& model, const std::vector<std::vector<int>>& final_states,
                               Device& host, Reporter& reporter)
    : model_choice_(card.decays->model.value_or(card.model)),
      own_model_(card.decays->model ? std::make_unique<const Model>(model_choice_, reporter, total_width) : nullptr),
      model_(own_model_ ? *own_model_ : model) {
    Counts most_of_each;
    for (const std::vector<int>& outgoing : final_states) {
        for (const int pdg : outgoing)
            most_of_each[pdg] = std::max<std::size_t>(most_of_each[pdg], std::ranges::count(outgoing, pdg));
    }
    DecayChoice choice = *card.decays;
    choice.bwcutoff = choice.bwcutoff.value_or(default_bwcutoff(card));
    const ParticleNames names = at_place(card.place_of("decays"), [&] { return names_for_decays(card, model_); });
    ratios_.emplace(choice, model_, model_choice_, names);
    library_.emplace(choice, model_, *ratios_, host);
    read_chains(choice, names, most_of_each);
    if (choice.ratios.empty()) choice.ratios = ratios_->used();
    if (choice.model) choice.model = with_values(*choice.model, model_);
    choice_ = std::make_shared<const DecayChoice>(std::move(choice));
    report(most_of_each, reporter);
}

void DecayCatalogue::read_chains(const DecayChoice& choice, const ParticleNames& names, const Counts& most_of_each) {
    std::map<int, std::vector<std::vector<DecayChain>>> lines;
    const auto read = [&](const std::string& text) {
        if (std::ranges::none_of(parents_in(text, names), [&](int pdg) { return most_of_each.contains(pdg); })) return;
        std::map<int, std::vector<DecayChain>> open;
        for (const Subprocess& decay : expand_process(with_all_orders(text, model_), model_, names)) {
            throw_if_interrupted();
            if (!most_of_each.contains(decay.incoming[0])) continue;
            if (std::optional<DecayChain> chain = library_.value().chain_of(decay))
                open[decay.incoming[0]].push_back(std::move(*chain));
        }
        if (open.empty()) {
            throw InputError(
                "'{}' is below its threshold, or has a branching ratio of zero. Check the masses and the decay table. "
                "For a particle that is far off shell, write its products in its place.",
                excerpt(text));
        }
        for (auto& [parent, chains] : open) lines[parent].push_back(std::move(chains));
    };
    for (const DecayChoice::Chain& chain : choice.chains) at_place(chain.place, [&] { read(chain.text); });
    for (const auto& [parent, own] : lines) menus_.try_emplace(parent, own, most_of_each.at(parent));
}

void DecayCatalogue::report(const Counts& most_of_each, Reporter& reporter) const {
    constexpr double greatest_ratio = 1.01;
    constexpr double greatest_error = 1e-3;
    if (menus_.empty() && !choice_->chains.empty())
        reporter.note("Warning: no event has any of the particles that are to decay, so all stay as they are.");
    if (const auto& [error, step] = library_.value().worst_accuracy(); error > greatest_error) {
        reporter.note(fmt::format(
            "Warning: the branching ratio of {} has an error of {:.2g}%, which that of the cross section lacks. For "
            "a smaller one, cut its soft and collinear products away, or write the decay into the process.",
            step, 100 * error));
    }
    for (const auto& [pdg, menu] : menus_) {
        const std::size_t most = most_of_each.at(pdg);
        const std::string& name = model_.particle(pdg).name;
        reporter.note(fmt::format(
            "Decays of {}: {} channel(s), with a branching ratio of {:.6g}{}", name, menu.chains().size(),
            menu.ratio(1), most > 1 ? fmt::format(", and of {:.6g} for {} together", menu.ratio(most), most) : ""));
        if (menu.ratio(1) > greatest_ratio) {
            reporter.note(fmt::format(
                "Warning: the branching ratio of {} is above 1. If that is not meant, set its width to \"auto\".",
                name));
        }
    }
}

double DecayCatalogue::ratio(std::span<const int> outgoing) const {
    double product = 1;
    for (const auto& [pdg, menu] : menus_)
        product *= menu.ratio(static_cast<std::size_t>(std::ranges::count(outgoing, pdg)));
    return product;
}

std::vector<const DecayChain*> DecayCatalogue::draw(std::span<const int> parents, ItemRandom& random) const {
    std::vector<const DecayChain*> chains(parents.size());
    std::vector<const DecayChain*> of_kind;
    for (const auto& [pdg, menu] : menus_) {
        of_kind.resize(static_cast<std::size_t>(std::ranges::count(parents, pdg)));
        menu.draw(of_kind, random);
        auto next = of_kind.begin();
        for (std::size_t i = 0; i < parents.size(); ++i) {
            if (parents[i] == pdg) chains[i] = *next++;
        }
    }
    return chains;
}

bool DecayCatalogue::needs_spins(std::span<const int> outgoing) const {
    const auto has_spin = [&](int pdg) { return decays(pdg) && model_.particle(pdg).spin > 1; };
    return choice_->chains.empty() || (choice_->spinmode != SpinMode::none && std::ranges::any_of(outgoing, has_spin));
}

std::string DecayCatalogue::slha_for_showers(const std::set<int>& outgoing, Reporter& reporter) const {
    std::set<int> stable = outgoing;
    for (const auto& [pdg, menu] : menus_) stable.erase(pdg);
    for (const auto& [pdg, menu] : menus_) {
        for (const DecayChain& chain : menu.chains()) add_stable_products(chain, stable);
    }
    return model_.slha(shower_tables(model_, model_choice_, stable, reporter));
}

}  // namespace hemera
