#include "physics/clustering/merger_table.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <unordered_map>

#include "core/support/error.hpp"

namespace hemera {

namespace {

constexpr std::size_t most_table_entries = 20'000'000;

/// Finds the states by splitting clusters in all ways, starting from the states with three.
class MergerFinder {
  public:
    explicit MergerFinder(const CubicDiagrams& diagrams)
        : diagrams_(diagrams), splits_(diagrams.lines.size()), parents_(diagrams.lines.size()) {
        unite_like_lines();
    }

    std::vector<double> run() && {
        table_.resize(diagrams_.roots.size());
        for (std::size_t line = 0; line < splits_.size(); ++line) {
            if (!is_in_diagram_[line] || !diagrams_.lines[line].is_t_channel()) continue;
            for (const auto& [first, second] : splits_[line]) row_of({static_cast<Line>(line), first, second});
        }
        while (!open_.empty()) {
            for (const State& state : std::exchange(open_, {})) split_each_cluster(state);
        }
        for (std::size_t i = 0; i < diagrams_.roots.size(); ++i) {
            State start(1, static_cast<Line>(diagrams_.roots[i]));
            for (Line object = 1; object < diagrams_.size(); ++object) start += object;
            table_[i] = static_cast<double>(rows_.at(start));
        }
        // A point whose momenta are not finite may stray into any row, and must still find all its entries.
        table_.resize(table_.size() + place_of_pair(0, diagrams_.size()));
        return std::move(table_);
    }

  private:
    /// A state lists the line of each cluster. For the first, that is the line which holds all the other objects. A
    /// string serves as a short list that can be hashed.
    using Line = char32_t;
    using State = std::u32string;
    using Pair = std::pair<Line, Line>;

    /// Lines that differ only as a Z does from a photon lead to the same states, so the first stands for all.
    void unite_like_lines() {
        std::map<std::tuple<LegSet, LineKind, int>, Line> firsts;
        std::vector<Line> first_of;
        for (const CubicDiagrams::Line& line : diagrams_.lines) {
            const auto own = static_cast<Line>(first_of.size());
            first_of.push_back(firsts.try_emplace({line.objects, line.kind, line.strong_power}, own).first->second);
            for (const CubicDiagrams::Split& split : line.splits)
                splits_[first_of.back()].emplace(first_of[split.first], first_of[split.second]);
        }
        is_in_diagram_.resize(splits_.size());
        for (const std::size_t root : diagrams_.roots) mark(static_cast<Line>(root));
    }

    void mark(Line line) {
        if (is_in_diagram_[line]) return;
        is_in_diagram_[line] = true;
        for (const auto& [first, second] : splits_[line]) {
            parents_[first].emplace_back(line, second);
            mark(first);
            mark(second);
        }
    }

    std::size_t row_of(const State& state) {
        const auto [entry, is_new] = rows_.try_emplace(state, table_.size());
        if (!is_new) return entry->second;
        table_.resize(table_.size() + (state.size() > 3 ? place_of_pair(0, state.size()) : 1));
        if (table_.size() > most_table_entries)
            throw InputError(
                "this process has too many ways to cluster its {} particles. Write its resonances as decays, or give "
                "the scale as a formula and do without merging.",
                diagrams_.size());
        open_.push_back(state);
        return entry->second;
    }

    void split_each_cluster(const State& state) {
        const std::size_t row = rows_.at(state);
        for (const auto& [parent, emitted] : parents_[state[0]]) link(state, row, 0, {parent, emitted});
        for (std::size_t cluster = 1; cluster < state.size(); ++cluster) {
            for (const Pair& split : splits_[state[cluster]]) link(state, row, cluster, split);
        }
    }

    /// Enters the step that leads to `state` by merging these two parts into one of its clusters.
    void link(State state, std::size_t row, std::size_t cluster, Pair parts) {
        const auto kind = static_cast<std::size_t>(diagrams_.lines[state[cluster]].kind);
        const LegIndex lowest = diagrams_.lines[parts.second].objects.first();
        std::size_t place = cluster + 1;
        while (place < state.size() && diagrams_.lines[state[place]].objects.first() < lowest) ++place;
        state[cluster] = parts.first;
        state.insert(place, 1, parts.second);
        const std::size_t at = row_of(state) + place_of_pair(cluster, place);
        const bool is_coloured = static_cast<std::size_t>(table_[at]) % static_cast<std::size_t>(line_kinds) != 0;
        if (!is_coloured) table_[at] = static_cast<double>(row) * line_kinds + static_cast<double>(kind);
    }

    const CubicDiagrams& diagrams_;
    std::vector<std::set<Pair>> splits_;
    /// For each line, the lines that have it as the first of a split, each with the second of that split.
    std::vector<std::vector<Pair>> parents_;
    std::vector<bool> is_in_diagram_;
    std::unordered_map<State, std::size_t> rows_;
    /// The states whose clusters have not been split yet.
    std::vector<State> open_;
    std::vector<double> table_;
};

}  // namespace

jit::Table merger_table(const CubicDiagrams& diagrams) {
    return std::make_shared<const std::vector<double>>(MergerFinder(diagrams).run());
}

}  // namespace hemera
