// Shares the lines of a decay card among the particles of one kind in an event. As in a process string, if an event has
// as many of them as there are lines, then each takes one line. Otherwise each may take any.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "core/support/item_random.hpp"
#include "physics/decays/decay_library.hpp"

namespace hemera {

/// The decays of one kind of particle. A chain that several lines hold counts once.
class DecayMenu {
  public:
    /// `lines` has the chains of each line. No event has more than `most_parents` of the particle.
    DecayMenu(const std::vector<std::vector<DecayChain>>& lines, std::size_t most_parents);

    const std::vector<DecayChain>& chains() const { return chains_; }
    /// The probability that this many parents decay in a way that the lines allow.
    double ratio(std::size_t parents) const;
    /// Draws one of those ways.
    void draw(std::span<const DecayChain*> chains, ItemRandom& random) const;

  private:
    /// Alternatives, with the running sum of their probabilities.
    template <class Option>
    struct Choice {
        std::vector<Option> options{};
        std::vector<double> sums{};

        double total() const { return sums.empty() ? 0 : sums.back(); }
        void add(Option option, double probability);
        const Option& draw(ItemRandom& random) const;
    };
    /// For each line, whether it holds a chain.
    using Lines = std::vector<bool>;

    /// Extends a list of groups, one for each parent, in every way in which each parent can have a line of its own.
    void add_assignments(std::vector<Lines>& groups, double probability);
    bool has_line_for_each(std::size_t parents) const { return parents == lines_ && !assignments_.options.empty(); }

    std::size_t lines_;
    std::vector<DecayChain> chains_;
    /// These choose places in `chains_`, among all or within a group of those that the same lines hold.
    Choice<std::size_t> any_;
    std::map<Lines, Choice<std::size_t>> groups_;
    Choice<std::vector<Lines>> assignments_;
};

}  // namespace hemera
