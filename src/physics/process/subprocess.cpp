#include "physics/process/subprocess.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <span>
#include <tuple>
#include <utility>

#include <fmt/ranges.h>

#include "core/support/error.hpp"
#include "core/support/interrupt.hpp"
#include "core/support/text.hpp"
#include "physics/process/conservation.hpp"
#include "physics/process/skeleton.hpp"

namespace hemera {

namespace {

constexpr std::size_t max_flavour_assignments = 2'000'000;
constexpr std::size_t max_subprocesses = 50'000;
constexpr int max_colour_lines = 8;
constexpr int max_coloured_per_step = 8;
constexpr double max_amplitudes = 4e6;

void append_legs(const std::vector<Branch>& branches, std::vector<int>& legs) {
    for (const Branch& branch : branches) {
        if (branch.products.empty()) legs.push_back(branch.pdg);
        append_legs(branch.products, legs);
    }
}

/// Gives each branch a text, which is the same for branches that differ only in the order of their products.
std::multiset<std::string> identities(const std::vector<Branch>& branches) {
    std::multiset<std::string> keys;
    for (const Branch& branch : branches) {
        keys.insert(fmt::format("{}{}({})", branch.pdg, branch.polarisation.text(),
                                fmt::join(identities(branch.products), " ")));
    }
    return keys;
}

bool has_polarisation(const std::vector<Branch>& branches) {
    return std::ranges::any_of(branches,
                               [](const Branch& b) { return b.polarisation.is_set() || has_polarisation(b.products); });
}

double symmetry_of(const std::vector<Branch>& branches) {
    double factor = 1;
    std::map<std::string, int> seen;
    for (const std::string& identity : identities(branches)) factor *= ++seen[identity];
    for (const Branch& branch : branches) factor *= symmetry_of(branch.products);
    return factor;
}

std::string name_of(const std::vector<Branch>& branches, const Model& model) {
    std::string text;
    for (const Branch& branch : branches) {
        const std::string name = model.particle(branch.pdg).name + branch.polarisation.text();
        text += branch.products.empty() ? " " + name : fmt::format(" ({} >{})", name, name_of(branch.products, model));
    }
    return text;
}

[[noreturn]] void refuse_size(std::string_view limit) {
    throw InputError("the process is too large: the limit is {}. Ask for fewer particles or flavours.", limit);
}

/// The number of colour lines that start or end at the particle.
int colour_ends_of(const Particle& particle) {
    if (particle.colour == 1) return 0;
    return std::abs(particle.colour) == 3 ? 1 : 2;
}

void check_size(const Subprocess& subprocess, const Model& model) {
    const std::vector<int> legs = subprocess.legs();
    if (legs.size() > max_legs) refuse_size(fmt::format("{} particles, decay products included", max_legs));
    int colour_ends = 0;
    double amplitudes = 1;
    for (const int pdg : legs) {
        const Particle& particle = model.particle(pdg);
        colour_ends += colour_ends_of(particle);
        amplitudes *= particle.helicity_states();
    }
    int coloured = 0;
    int step_ends = 0;
    const auto count = [&](int pdg) {
        const int ends = colour_ends_of(model.particle(pdg));
        coloured += ends > 0 ? 1 : 0;
        step_ends += ends;
    };
    std::ranges::for_each(subprocess.incoming, count);
    std::ranges::for_each(subprocess.outgoing, count, &Branch::pdg);
    if (coloured > max_coloured_per_step) {
        refuse_size(fmt::format("{} coloured particles in one production or decay", max_coloured_per_step));
    }
    if (colour_ends > 2 * max_colour_lines) {
        refuse_size(fmt::format("{} colour lines (gluons and quark pairs)", max_colour_lines));
    }
    // With n colour lines there are about (n - 1)! colour orderings.
    for (int lines = 2; lines < step_ends / 2; ++lines) amplitudes *= lines;
    if (amplitudes > max_amplitudes)
        refuse_size(fmt::format("{:.0f} helicity states times colour orderings", max_amplitudes));
}

/// Calls visit() for each way to pick one particle from every set. Picks from equal sets come in one order only.
/// `chosen` holds the picks so far, and starts empty.
void for_each_choice(const std::vector<Slot>& sets, const std::function<void(const std::vector<int>&)>& visit,
                     std::vector<int>& chosen) {
    const std::size_t position = chosen.size();
    if (position == sets.size()) return visit(chosen);
    const ParticleSet& own = sets[position].particles;
    auto first = own.begin();
    for (std::size_t i = 0; i < position; ++i) {
        if (sets[i] == sets[position]) first = std::ranges::find(own, chosen[i]);
    }
    for (; first != own.end(); ++first) {
        chosen.push_back(*first);
        for_each_choice(sets, visit, chosen);
        chosen.pop_back();
    }
}

/// A key that sorts bosons before fermions, particles before antiparticles, upper before lower members of a doublet,
/// and last by generation.
auto flavour_rank(int pdg) {
    return std::tuple(std::abs(pdg) < 20, pdg < 0, pdg % 2 != 0, std::abs(pdg));
}

/// Sorts the picks from equal sets by their relation to the incoming flavours. Subprocesses that differ only in their
/// generations then list their legs alike, and are found to share an amplitude.
void align_flavours(const std::vector<int>& incoming, const std::vector<Slot>& sets, std::vector<int>& outgoing) {
    const auto doublet = [](int pdg) { return (std::abs(pdg) + 1) / 2; };
    const auto rank = [&](int pdg) {
        return std::tuple(doublet(pdg) != doublet(incoming.front()), doublet(pdg) != doublet(incoming.back()),
                          flavour_rank(pdg));
    };
    for (std::size_t i = 0; i < sets.size(); ++i) {
        for (std::size_t j = i + 1; j < sets.size(); ++j) {
            if (sets[i] == sets[j] && rank(outgoing[j]) < rank(outgoing[i])) std::swap(outgoing[i], outgoing[j]);
        }
    }
}

/// Lists the choices of incoming particles. Two that differ only by a swap of the beams become one mirrored subprocess.
std::vector<Subprocess> incoming_states(const std::vector<Slot>& sets) {
    std::vector<Subprocess> states;
    for (const int first : sets.front().particles) {
        if (sets.size() == 1) {
            states.push_back({{first}, {}, {}});
            continue;
        }
        for (const int second : sets.back().particles) {
            const bool mirrored = first != second && sets.front().polarisation == sets.back().polarisation &&
                                  std::ranges::binary_search(sets.front().particles, second) &&
                                  std::ranges::binary_search(sets.back().particles, first);
            if (!mirrored || flavour_rank(first) < flavour_rank(second))
                states.push_back({{first, second}, {}, {}, mirrored});
        }
    }
    for (Subprocess& state : states)
        state.incoming_polarisations = {sets.front().polarisation, sets.back().polarisation};
    return states;
}

/// Keeps the candidates that have a diagram under the rules. It also lowers `next_limit` to the least limit on WEIGHTED
/// that might admit more diagrams.
std::vector<Subprocess> with_diagrams(std::vector<Subprocess> candidates, const DiagramRules& rules, const Model& model,
                                      int& next_limit) {
    const auto shared_rules = std::make_shared<const DiagramRules>(rules);
    for (Subprocess& candidate : candidates) candidate.rules = shared_rules;
    std::erase_if(candidates, [&](const Subprocess& candidate) {
        throw_if_interrupted();
        const Skeleton skeleton(model, candidate);
        next_limit = std::min(next_limit, skeleton.least_refused_weighted_order);
        return skeleton.closures.empty();
    });
    return candidates;
}

/// Raises the limit on WEIGHTED until some of the candidates have a diagram, and gives those.
std::vector<Subprocess> first_with_diagrams(const std::vector<Subprocess>& candidates, DiagramRules rules,
                                            const Model& model) {
    for (int next_limit = 0; next_limit != DiagramRules::no_limit;) {
        rules.weighted_order = std::exchange(next_limit, DiagramRules::no_limit);
        std::vector<Subprocess> found = with_diagrams(candidates, rules, model, next_limit);
        if (!found.empty()) return found;
    }
    return {};
}

/// Keeps the candidates that have a diagram of the lowest order WEIGHTED among them all. Most candidates have none when
/// quarks mix. So a sample gives an upper bound on that order, and all candidates are tried only once, at that bound.
std::vector<Subprocess> of_lowest_order(const std::vector<Subprocess>& candidates, DiagramRules rules,
                                        const Model& model) {
    constexpr std::size_t stride = 37;
    std::vector<Subprocess> sample;
    for (std::size_t i = 0; i < candidates.size(); i += stride) sample.push_back(candidates[i]);
    sample = first_with_diagrams(sample, rules, model);
    if (sample.empty()) return first_with_diagrams(candidates, rules, model);
    const int bound = sample[0].rules->weighted_order.value();
    int unused = DiagramRules::no_limit;
    rules.weighted_order = bound;
    std::vector<Subprocess> found = with_diagrams(candidates, rules, model, unused);
    rules.weighted_order = bound - 1;
    const std::vector<Subprocess> lower =
        bound > 0 ? with_diagrams(found, rules, model, unused) : std::vector<Subprocess>();
    return lower.empty() ? found : first_with_diagrams(lower, rules, model);
}

/// For each decay that is written after a step, this maps a parent's PDG code to the ways in which it may decay.
using DecayOffers = std::vector<std::map<int, std::vector<Branch>>>;

/// Lists the decays that one outgoing particle may take. If as many decays are written as there are identical parents,
/// each parent gets one of them. Otherwise every parent may take any.
std::vector<Branch> options_for(const Subprocess& core, std::size_t position, const DecayOffers& offers) {
    const int pdg = core.outgoing[position].pdg;
    std::vector<const std::vector<Branch>*> written;
    for (const auto& offer : offers) {
        if (offer.contains(pdg)) written.push_back(&offer.at(pdg));
    }
    if (written.empty()) return {core.outgoing[position]};
    if (std::ssize(written) == std::ranges::count(core.outgoing, pdg, &Branch::pdg)) {
        return *written[std::ranges::count(std::span(core.outgoing).first(position), pdg, &Branch::pdg)];
    }
    std::vector<Branch> options;
    for (const std::vector<Branch>* branches : written)
        options.insert(options.end(), branches->begin(), branches->end());
    return options;
}

/// Appends to `result` each distinct way to give the outgoing particles of `core` their decays.
void attach_decays(const Subprocess& core, const DecayOffers& offers, const Model& model,
                   std::vector<Subprocess>& result) {
    std::vector<Subprocess> partial{core};
    for (std::size_t position = 0; position < core.outgoing.size(); ++position) {
        std::vector<Subprocess> extended;
        for (const Branch& option : options_for(core, position, offers)) {
            for (const Subprocess& start : partial) {
                Branch& branch = extended.emplace_back(start).outgoing[position] = option;
                branch.polarisation = core.outgoing[position].polarisation;
            }
            if (result.size() + extended.size() > max_subprocesses)
                refuse_size(fmt::format("{} subprocesses", max_subprocesses));
        }
        partial = std::move(extended);
    }
    std::set<std::multiset<std::string>> seen;
    for (Subprocess& subprocess : partial) {
        check_size(subprocess, model);
        if (seen.insert(identities(subprocess.outgoing)).second) result.push_back(std::move(subprocess));
    }
}

std::vector<Subprocess> expand(const ProcessSyntax& process, const Model& model, bool default_limit) {
    std::vector<Subprocess> cores = expand_step(process, model, default_limit);
    if (process.decays.empty()) return cores;
    std::set<int> produced;
    for (const Subprocess& core : cores) {
        for (const Branch& branch : core.outgoing) produced.insert(branch.pdg);
    }
    DecayOffers offers;
    for (const ProcessSyntax& decay : process.decays) {
        if (std::ranges::none_of(decay.incoming[0].particles, [&](int pdg) { return produced.contains(pdg); })) {
            throw InputError(
                "the parent in '{}' is not produced by '{}'. To decay a decay product, use parentheses, "
                "as in '(t > b w+, w+ > e+ ve)'.",
                decay.text, process.text);
        }
        auto& offer = offers.emplace_back();
        for (Subprocess& mode : expand(decay, model, true)) {
            offer[mode.incoming[0]].push_back({mode.incoming[0], std::move(mode.outgoing), mode.rules});
        }
    }
    std::vector<Subprocess> result;
    for (const Subprocess& core : cores) attach_decays(core, offers, model, result);
    return result;
}

}  // namespace

std::vector<int> Subprocess::legs() const {
    std::vector<int> all = incoming;
    append_legs(outgoing, all);
    return all;
}

bool Subprocess::is_polarised() const {
    return incoming_polarisations != decltype(incoming_polarisations)() || has_polarisation(outgoing);
}

double Subprocess::symmetry_factor() const {
    return symmetry_of(outgoing);
}

std::string Subprocess::name(const Model& model) const {
    std::string text;
    for (std::size_t i = 0; i < incoming.size(); ++i)
        text += model.particle(incoming[i]).name + incoming_polarisations[i].text() + " ";
    return text + ">" + name_of(outgoing, model);
}

std::vector<Subprocess> candidates_of(const ProcessSyntax& step, const Model& model) {
    const std::vector<Subprocess> states = incoming_states(step.incoming);
    double assignments = static_cast<double>(states.size());
    // The picks from equal sets are counted as combinations with repetition.
    std::map<Slot, std::size_t> repeats;
    for (const Slot& set : step.outgoing) {
        const std::size_t repeat = ++repeats[set];
        assignments *= static_cast<double>(set.particles.size() + repeat - 1) / static_cast<double>(repeat);
    }
    if (assignments > max_flavour_assignments)
        refuse_size(fmt::format("{} flavour assignments", max_flavour_assignments));

    std::vector<Subprocess> candidates;
    std::set<std::string> broken;
    for (const Subprocess& state : states) {
        std::set<std::multiset<std::pair<int, Polarisation>>> seen;
        const auto is_new = [&](const std::vector<int>& outgoing) {
            std::multiset<std::pair<int, Polarisation>> all;
            for (const int pdg : outgoing) all.emplace(pdg, step.outgoing[all.size()].polarisation);
            return seen.insert(std::move(all)).second;
        };
        const auto consider = [&](std::vector<int> outgoing) {
            if (const auto law = broken_law(model, state.incoming, outgoing)) {
                broken.insert(*law);
            } else if (is_new(outgoing)) {
                align_flavours(state.incoming, step.outgoing, outgoing);
                Subprocess& candidate = candidates.emplace_back(state);
                for (const int pdg : outgoing)
                    candidate.outgoing.push_back(
                        {.pdg = pdg, .polarisation = step.outgoing[candidate.outgoing.size()].polarisation});
                check_size(candidate, model);
            }
        };
        std::vector<int> chosen;
        for_each_choice(step.outgoing, consider, chosen);
    }
    if (candidates.empty()) {
        throw InputError("no diagram for '{}': {}. Check the particles and antiparticles.", step.text,
                         fmt::join(broken, ", or "));
    }
    return candidates;
}

std::vector<Subprocess> expand_step(const ProcessSyntax& step, const Model& model, bool default_limit) {
    const std::vector<Subprocess> candidates = candidates_of(step, model);
    const bool seeks_limit = default_limit && !step.rules.has_written_order;
    int next_limit = DiagramRules::no_limit;
    std::vector<Subprocess> found = seeks_limit ? of_lowest_order(candidates, step.rules, model)
                                                : with_diagrams(candidates, step.rules, model, next_limit);
    if (!found.empty()) return found;
    if (with_diagrams(candidates, {}, model, next_limit).empty()) {
        throw InputError(
            "no diagram for '{}': no vertices of the model '{}' join these particles at tree level. "
            "Check the particles, and whether a coupling is zero.",
            step.text, model.name());
    }
    throw InputError(
        "no diagram for '{}' is left by its coupling orders and its required or excluded particles. "
        "Relax them.",
        step.text);
}

std::vector<Subprocess> expand_process(std::string_view text, const Model& model, const ParticleNames& names) {
    return at_place("in the process '" + excerpt(text) + "'", [&] {
        const ProcessSyntax process = parse_process(text, model, names);
        // A decay on its own keeps all its diagrams.
        std::vector<Subprocess> found = expand(process, model, process.incoming.size() == 2);
        for (Subprocess& subprocess : found) subprocess.number = process.number;
        return found;
    });
}

}  // namespace hemera
