#include "physics/decays/decay_menu.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace hemera {

namespace {

/// Whether each group can have a line of its own among those that are not taken.
bool can_share_lines(std::span<const std::vector<bool>> groups, std::vector<bool> is_taken) {
    if (groups.empty()) return true;
    for (std::size_t line = 0; line < is_taken.size(); ++line) {
        if (is_taken[line] || !groups[0][line]) continue;
        is_taken[line] = true;
        if (can_share_lines(groups.subspan(1), is_taken)) return true;
        is_taken[line] = false;
    }
    return false;
}

}  // namespace

template <class Option>
void DecayMenu::Choice<Option>::add(Option option, double probability) {
    options.push_back(std::move(option));
    sums.push_back(total() + probability);
}

template <class Option>
const Option& DecayMenu::Choice<Option>::draw(ItemRandom& random) const {
    return options[static_cast<std::size_t>(std::ranges::lower_bound(sums, random() * total()) - sums.begin())];
}

DecayMenu::DecayMenu(const std::vector<std::vector<DecayChain>>& lines, std::size_t most_parents)
    : lines_(lines.size()) {
    std::map<std::string, std::size_t> places;
    std::vector<Lines> holders;
    for (std::size_t line = 0; line < lines.size(); ++line) {
        for (const DecayChain& chain : lines[line]) {
            const auto [place, is_new] = places.try_emplace(chain.identity(), chains_.size());
            if (is_new) {
                chains_.push_back(chain);
                holders.emplace_back(lines.size());
            }
            holders[place->second][line] = true;
        }
    }
    for (std::size_t i = 0; i < chains_.size(); ++i) {
        any_.add(i, chains_[i].ratio);
        groups_[holders[i]].add(i, chains_[i].ratio);
    }
    if (std::vector<Lines> groups; lines_ > 1 && lines_ <= most_parents) add_assignments(groups, 1);
}

void DecayMenu::add_assignments(std::vector<Lines>& groups, double probability) {
    if (!can_share_lines(groups, Lines(lines_))) return;
    if (groups.size() == lines_) return assignments_.add(groups, probability);
    for (const auto& [holders, choice] : groups_) {
        groups.push_back(holders);
        add_assignments(groups, probability * choice.total());
        groups.pop_back();
    }
}

double DecayMenu::ratio(std::size_t parents) const {
    return has_line_for_each(parents) ? assignments_.total() : std::pow(any_.total(), parents);
}

void DecayMenu::draw(std::span<const DecayChain*> chains, ItemRandom& random) const {
    if (!has_line_for_each(chains.size())) {
        for (const DecayChain*& chain : chains) chain = &chains_[any_.draw(random)];
        return;
    }
    const std::vector<Lines>& groups = assignments_.draw(random);
    for (std::size_t i = 0; i < chains.size(); ++i) chains[i] = &chains_[groups_.at(groups[i]).draw(random)];
}

}  // namespace hemera
