#include "jobs/generate/file_production.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/ranges.h>

#include "core/support/error.hpp"
#include "physics/process/matching.hpp"
#include "physics/setup/setup.hpp"

namespace hemera {

namespace {

/// The flavours of an event in any order.
using FlavourSets = std::pair<std::multiset<int>, std::multiset<int>>;

FlavourSets sets_of(std::span<const int> pdgs, std::size_t incoming) {
    const auto middle = pdgs.begin() + static_cast<std::ptrdiff_t>(incoming);
    return {{pdgs.begin(), middle}, {middle, pdgs.end()}};
}

DiagramRules with_one_more_emission(DiagramRules rules, const Model& model) {
    const auto is_strong = [&](std::size_t order) {
        return order == model.orders().size() || model.orders()[order].name == "QCD";
    };
    rules.weighted_order.reset();
    for (auto& [order, limit] : rules.orders) limit += is_strong(order) && limit != DiagramRules::no_limit ? 1 : 0;
    for (OrderCondition& condition : rules.conditions)
        condition.value += is_strong(condition.order) ? (condition.is_squared ? 2 : 1) : 0;
    return rules;
}

/// The card's subprocesses, and those that are made for events that fit none of them.
class SubprocessFinder {
  public:
    SubprocessFinder(const Card& card, const Model& model)
        : model_(model), listed_{card.processes.empty() ? AmplitudeClass() : subprocesses_of(card, model)} {
        for (const Subprocess& subprocess : listed_[0])
            known_.insert(sets_of(subprocess.legs(), subprocess.incoming.size()));
        matcher_.emplace(model, listed_);
    }

    const Subprocess& of(const EventKind& kind) {
        const FlavourSets sets = sets_of(kind.pdgs, kind.incoming);
        if (known_.contains(sets)) return *matcher_.value().match(kind.pdgs, kind.incoming, kind.process).subprocess;
        const std::pair key(sets, kind.process);
        if (!unlisted_.contains(key)) unlisted_.emplace(key, made_for(sets, kind.process));
        return unlisted_.at(key);
    }

    void report(Reporter& reporter) const {
        if (unlisted_.empty()) return;
        reporter.note(
            fmt::format("{} Their spin correlations are those of the tree diagrams with their flavours{}.",
                        listed_[0].empty() ? "Neither the file nor the card names the events' process."
                                           : fmt::format("Some events, such as {}, are no part of the process.",
                                                         unlisted_.begin()->second.name(model_)),
                        listed_[0].empty() ? ", at the highest order in alpha_s" : ", as for an emission at NLO"));
    }

  private:
    Subprocess made_for(const FlavourSets& sets, int number) {
        ProcessSyntax step{};
        step.text = fmt::format("{} > {}", fmt::join(sets.first, " "), fmt::join(sets.second, " "));
        if (sets.second.empty() || sets.first.size() + sets.second.size() > max_particles_per_step)
            throw InputError("the event {} has too many particles for one step, or none. Give its process.", step.text);
        for (const auto& [pdgs, slots] : {std::pair(&sets.first, &step.incoming), {&sets.second, &step.outgoing}}) {
            for (const int pdg : *pdgs) {
                if (!model_.particles().contains(pdg))
                    throw InputError("the model '{}' has no particle {}. Give the events' model.", model_.name(), pdg);
                slots->push_back({{pdg}});
            }
        }
        const AmplitudeClass& listed = listed_[0];
        const auto born = std::ranges::find(listed, number, &Subprocess::process_number);
        if (!listed.empty())
            step.rules = with_one_more_emission(*(born != listed.end() ? *born : listed[0]).rules, model_);
        Subprocess made = expand_step(step, model_, true).at(0);
        // Subprocesses share a kernel by crossing only if they share their rules.
        const std::tuple key(number, sets.second.size(), made.rules->weighted_order);
        made.rules = shared_rules_.try_emplace(key, made.rules).first->second;
        return made;
    }

    const Model& model_;
    /// The matcher takes classes, so all are put into one.
    std::vector<AmplitudeClass> listed_;
    std::set<FlavourSets> known_;
    std::optional<SubprocessMatcher> matcher_;
    std::map<std::pair<FlavourSets, int>, Subprocess> unlisted_;
    std::map<std::tuple<int, std::size_t, std::optional<int>>, std::shared_ptr<const DiagramRules>> shared_rules_;
};

}  // namespace

EventKind EventKind::of(const Event& event) {
    EventKind kind{.pdgs = {}, .process = event.process};
    for (const std::size_t place : external_places(event)) {
        kind.pdgs.push_back(event.particles[place].pdg);
        kind.incoming += event.particles[place].status == Event::incoming ? 1 : 0;
    }
    return kind;
}

FileProduction::FileProduction(const Card& card, const Model& model, const DecayCatalogue& catalogue,
                               const std::vector<std::pair<EventKind, std::string>>& kinds, Reporter& reporter) {
    std::optional<SubprocessFinder> finder;
    std::map<const Subprocess*, std::size_t> class_of;
    // A class's key is its skeleton's fingerprint, and which of its legs decay.
    std::map<std::pair<std::uint64_t, std::vector<bool>>, std::size_t> numbers;
    for (const auto& entry : kinds) {
        const EventKind& kind = entry.first;
        if (!catalogue.needs_spins(kind.outgoing())) continue;
        if (!finder) finder.emplace(card, model);
        const Subprocess& subprocess = at_place(entry.second, [&]() -> const Subprocess& { return finder->of(kind); });
        if (!class_of.contains(&subprocess)) {
            std::vector<bool> decays;
            for (const int pdg : subprocess.legs()) {
                decays.push_back(catalogue.decays(pdg));
                if (decays.back()) require_like_particle(catalogue, model.particle(pdg));
            }
            const auto [number, is_new] =
                numbers.try_emplace({Skeleton(model, subprocess).fingerprint(), decays}, classes_.size());
            if (is_new) classes_.emplace_back();
            classes_[class_of[&subprocess] = number->second].push_back(subprocess);
        }
        origins_[kind] = {class_of.at(&subprocess), places_of_legs(subprocess, kind.pdgs)};
    }
    if (finder) finder->report(reporter);
}

std::vector<const AmplitudeClass*> FileProduction::classes() const {
    std::vector<const AmplitudeClass*> all;
    all.reserve(classes_.size());
    for (const AmplitudeClass& members : classes_) all.push_back(&members);
    return all;
}

EventDecayer::Origin FileProduction::origin_of(const Event& event) const {
    const auto found = origins_.find(EventKind::of(event));
    if (found == origins_.end()) return {};
    EventDecayer::Origin origin = found->second;
    const std::vector<std::size_t> externals = external_places(event);
    for (std::size_t& place : origin.places) place = externals[place];
    return origin;
}

}  // namespace hemera
