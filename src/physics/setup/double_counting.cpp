#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "core/support/interrupt.hpp"
#include "core/support/text.hpp"
#include "physics/process/skeleton.hpp"
#include "physics/setup/warnings.hpp"

namespace hemera {

namespace {

constexpr int gluon_code = 21;

bool is_shower_parton(int pdg) {
    return std::abs(pdg) <= 5 || pdg == gluon_code;
}

/// A subprocess as a parton shower sees it.
struct ShowerState {
    /// The outgoing particles that are no jets, and all products of written decays.
    std::multiset<int> others;
    std::multiset<int> incoming;
    std::multiset<int> jets;
    /// The amplitude's power of g_s. Each emission adds one.
    int strong_power = 0;

    auto operator<=>(const ShowerState&) const = default;
};

ShowerState shower_state(const Subprocess& subprocess) {
    const std::vector<int> legs = subprocess.legs();
    const auto first_outgoing = legs.begin() + std::ssize(subprocess.incoming);
    ShowerState state{{first_outgoing, legs.end()}, {legs.begin(), first_outgoing}, {}};
    for (const Branch& branch : subprocess.outgoing) {
        if (branch.products.empty() && is_shower_parton(branch.pdg))
            state.jets.insert(state.others.extract(branch.pdg));
    }
    return state;
}

/// The states from which one emission leads to this one.
std::vector<ShowerState> before_emission(const ShowerState& state) {
    std::vector<ShowerState> found;
    for (const int jet : std::set(state.jets.begin(), state.jets.end())) {
        ShowerState fewer = state;
        fewer.jets.extract(jet);
        --fewer.strong_power;
        const auto replace = [&](std::multiset<int> ShowerState::* side, int from, int to) {
            ShowerState changed = fewer;
            if (!(changed.*side).extract(from)) return;
            (changed.*side).insert(to);
            found.push_back(std::move(changed));
        };
        if (jet == gluon_code) {
            found.push_back(fewer);
            continue;
        }
        // The quark comes from an outgoing gluon, from an incoming gluon, or from an incoming quark that emits a gluon.
        replace(&ShowerState::jets, -jet, gluon_code);
        replace(&ShowerState::incoming, gluon_code, -jet);
        replace(&ShowerState::incoming, jet, gluon_code);
    }
    return found;
}

/// Maps each listed state to the place of its process in the card. A subprocess has one state for each power of g_s.
std::map<ShowerState, std::size_t> listed_states(const Model& model, const std::vector<Subprocess>& subprocesses) {
    std::map<ShowerState, std::size_t> states;
    for (const Subprocess& subprocess : subprocesses) {
        throw_if_interrupted();
        ShowerState state = shower_state(subprocess);
        const Skeleton skeleton(model, subprocess);
        for (const Closure& closure : skeleton.closures) {
            state.strong_power = skeleton.strong_power(closure);
            states.try_emplace(state, subprocess.process);
        }
    }
    return states;
}

}  // namespace

void warn_of_double_counting(const Card& card, const Model& model, const std::vector<Subprocess>& subprocesses,
                             Reporter& reporter) {
    if (card.processes.size() < 2) return;
    const std::map<ShowerState, std::size_t> listed = listed_states(model, subprocesses);
    std::set<ShowerState> visited;
    for (const auto& [start, process] : listed) {
        for (std::vector<ShowerState> open = before_emission(start); !open.empty();) {
            const auto [state, is_new] = visited.insert(std::move(open.back()));
            open.pop_back();
            if (const auto lower = listed.find(*state); lower != listed.end()) {
                return reporter.note(fmt::format(
                    "Warning: '{}' already stands for events with any number of further jets, so adding '{}' counts "
                    "those twice, in the cross section and after a shower. Merge them with merging.xqcut or "
                    "cuts.ktdurham, or run each on its own.",
                    excerpt(card.processes[lower->second]), excerpt(card.processes[process])));
            }
            if (is_new) std::ranges::move(before_emission(*state), std::back_inserter(open));
        }
    }
}

}  // namespace hemera
