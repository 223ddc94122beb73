#include "jobs/generate/generated_decays.hpp"

#include <algorithm>
#include <utility>

#include "core/support/error.hpp"

namespace hemera {

namespace {

std::vector<int> outgoing_legs_of(const Subprocess& subprocess) {
    const std::vector<int> legs = subprocess.legs();
    return {legs.begin() + std::ssize(subprocess.incoming), legs.end()};
}

/// One kernel and one branching ratio serve a whole class.
void require_like_decays(const AmplitudeClass& members, const DecayCatalogue& catalogue, const Model& model) {
    const std::vector<int> first = outgoing_legs_of(members[0]);
    for (const Subprocess& member : members) {
        const std::vector<int> own = outgoing_legs_of(member);
        const auto both_or_neither = [&](int a, int b) { return catalogue.decays(a) == catalogue.decays(b); };
        if (!std::ranges::equal(first, own, both_or_neither) ||
            std::abs(catalogue.ratio(own) / catalogue.ratio(first) - 1) > 1e-3) {
            throw InputError("{} and {} share an amplitude, but not their decays. Give the decaying particles widths.",
                             members[0].name(model), member.name(model));
        }
    }
    for (const int pdg : first) {
        if (catalogue.decays(pdg)) require_like_particle(catalogue, model.particle(pdg));
    }
}

std::vector<const AmplitudeClass*> classes_with_spins(const Setup& setup, const DecayCatalogue& catalogue,
                                                      const std::vector<std::size_t>& event_counts) {
    // Generated events have their helicities already, so without any decay there is nothing to compute.
    const bool has_decays = !catalogue.choice()->chains.empty();
    std::vector<const AmplitudeClass*> classes;
    classes.reserve(setup.classes.size());
    for (const AmplitudeClass& members : setup.classes) {
        const bool is_needed =
            has_decays && event_counts[classes.size()] > 0 && catalogue.needs_spins(outgoing_legs_of(members[0]));
        classes.push_back(is_needed ? &members : nullptr);
    }
    return classes;
}

std::vector<std::set<std::vector<int>>> legs_of_members(const std::vector<const AmplitudeClass*>& classes) {
    std::vector<std::set<std::vector<int>>> all(classes.size());
    for (std::size_t i = 0; i < classes.size(); ++i) {
        if (classes[i] == nullptr) continue;
        for (const Subprocess& member : *classes[i]) all[i].insert(member.legs());
    }
    return all;
}

}  // namespace

std::unique_ptr<const DecayCatalogue> settle_decays(Setup& setup, Device& host, Reporter& reporter) {
    if (!setup.card.decays) return nullptr;
    std::set<std::vector<int>> final_states;
    for (const AmplitudeClass& members : setup.classes) {
        for (const Subprocess& member : members) final_states.insert(outgoing_legs_of(member));
    }
    auto catalogue = std::make_unique<const DecayCatalogue>(
        setup.card, setup.model, std::vector(final_states.begin(), final_states.end()), host, reporter);
    setup.card.decays = catalogue->choice();
    for (const AmplitudeClass& members : setup.classes) {
        at_place(setup.card.place_of("decays"), [&] { require_like_decays(members, *catalogue, setup.model); });
        setup.branching_ratios.push_back(catalogue->ratio(outgoing_legs_of(members[0])));
    }
    return catalogue;
}

void report_overweights(const DecayOverweights& overweights, std::size_t events, Reporter& reporter) {
    if (overweights.events == 0) return;
    reporter.note(fmt::format(
        "Warning: the decays of {} event(s) were above their ceilings. These events have greater weights, which keeps "
        "the distributions right and adds {:.2g}% to the sum of all weights.",
        overweights.events, 100 * overweights.excess / static_cast<double>(events)));
}

GeneratedDecays::GeneratedDecays(const Setup& setup, const DecayCatalogue& catalogue,
                                 const std::vector<std::size_t>& event_counts, const RunRecord& run, Device& host)
    : seed_of_decays_(catalogue.choice()->seed),
      legs_(legs_of_members(classes_with_spins(setup, catalogue, event_counts))),
      decayer_(catalogue, setup.card, setup.model, classes_with_spins(setup, catalogue, event_counts),
               setup.width_rules(), ProductionSpins::Helicities::given, {run.beams, run.energies}, host) {}

DecayOverweights GeneratedDecays::decay(std::span<Event> events, std::span<const UnweightedPoints::Point> points,
                                        std::uint64_t seed, std::size_t item) const {
    std::vector<EventDecayer::Origin> origins(events.size());
    std::vector<int> pdgs;
    for (std::size_t i = 0; i < events.size(); ++i) {
        const std::set<std::vector<int>>& members = legs_[points[i].integrand];
        if (members.empty()) continue;
        // A record has the legs in their order, but the beams may be swapped.
        origins[i] = {points[i].integrand, external_places(events[i])};
        pdgs.clear();
        for (const std::size_t place : origins[i].places) pdgs.push_back(events[i].particles[place].pdg);
        if (!members.contains(pdgs)) std::swap(origins[i].places[0], origins[i].places[1]);
    }
    ItemRandom random(split_mix(seed) + seed_of_decays_, ItemRandom::Purpose::decaying, item);
    return decayer_.decay(events, origins, random, [](std::size_t) { return "in the decays"; });
}

}  // namespace hemera
