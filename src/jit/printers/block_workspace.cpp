#include "jit/printers/block_workspace.hpp"

#include <algorithm>
#include <map>

#include "jit/ir/workspace.hpp"

namespace hemera::jit {

namespace {

/// Calls take(slice) in the step that writes a slice, and give_back(slice) after the last step that reads it.
template <class Take, class GiveBack>
void follow_lifetimes(const CallGraph& graph, std::span<const BlockStep> steps, Take take, GiveBack give_back) {
    std::vector<std::uint32_t> readers_left(graph.slices.size());
    std::ranges::transform(graph.slices, readers_left.begin(), &CallGraph::Slice::readers);
    std::vector<std::uint32_t> ending;
    for (const BlockStep& step : steps) {
        for (const BlockRecord& record : step.records) {
            for (const std::uint32_t call : record.calls) {
                for (const std::uint32_t slice : graph.calls[call].writes) {
                    take(slice);
                    if (readers_left[slice] == 0) ending.push_back(slice);
                }
                for (const std::uint32_t slice : graph.calls[call].reads) {
                    if (--readers_left[slice] == 0) ending.push_back(slice);
                }
            }
        }
        std::ranges::for_each(ending, give_back);
        ending.clear();
    }
}

/// A run of cells that must start in a certain bank.
struct Place {
    std::uint32_t cells;
    std::uint32_t bank;
    auto operator<=>(const Place&) const = default;
};

/// Lays out the places one after the other. Each is followed by one that can start right there, if any is left.
SlicePlaces packed(const std::vector<Place>& places, std::size_t banks) {
    std::vector<std::vector<std::size_t>> by_bank(banks);
    for (std::size_t i = 0; i < places.size(); ++i) by_bank[places[i].bank].push_back(i);
    SlicePlaces packing{std::vector<std::uint32_t>(places.size())};
    for (std::size_t left = places.size(); left > 0; --left) {
        while (by_bank[packing.cells % banks].empty()) ++packing.cells;
        std::vector<std::size_t>& fitting = by_bank[packing.cells % banks];
        packing.first_cells[fitting.back()] = static_cast<std::uint32_t>(packing.cells);
        packing.cells += places[fitting.back()].cells;
        fitting.pop_back();
    }
    return packing;
}

}  // namespace

SlicePlaces place_tightly(const CallGraph& graph, std::span<const BlockStep> steps) {
    std::vector<std::uint32_t> places(graph.slices.size());
    WorkspaceAllocator workspace;
    follow_lifetimes(
        graph, steps, [&](std::uint32_t slice) { places[slice] = workspace.take(graph.slices[slice].cells); },
        [&](std::uint32_t slice) { workspace.give_back(places[slice], graph.slices[slice].cells); });
    return {std::move(places), workspace.size()};
}

BankTraffic::BankTraffic(const CallGraph& graph, std::span<const BlockStep> steps,
                         std::span<const std::vector<std::uint32_t>> accesses, std::size_t banks)
    : graph_(graph), steps_(steps), banks_(static_cast<std::uint32_t>(banks)) {
    const auto add_meeting = [&](std::span<const std::uint32_t> calls, std::size_t operand, std::uint32_t count) {
        Meeting& meeting = meetings_.emplace_back(Meeting{slices_.size(), 0, count});
        for (const std::uint32_t call : calls) {
            const std::uint32_t slice = graph.calls[call].operands[operand];
            if (std::ranges::count(slices_of(meeting), slice) > 0) continue;
            slices_.push_back(slice);
            ++meeting.count;
        }
    };
    for (const BlockStep& step : steps) {
        for (const BlockRecord& record : step.records) {
            for (std::size_t first = 0; first < record.calls.size(); first += banks) {
                const auto row = std::span(record.calls).subspan(first, std::min(banks, record.calls.size() - first));
                for (std::size_t k = 0; k < accesses[record.routine].size(); ++k) {
                    if (accesses[record.routine][k] > 0) add_meeting(row, k, accesses[record.routine][k]);
                }
            }
        }
    }
}

std::vector<std::uint32_t> BankTraffic::choose_banks() const {
    constexpr int sweeps = 3;
    std::vector<std::vector<const Meeting*>> meetings_of(graph_.slices.size());
    for (const Meeting& meeting : meetings_) {
        if (meeting.count == 1) continue;
        for (const std::uint32_t slice : slices_of(meeting)) meetings_of[slice].push_back(&meeting);
    }
    // The number `banks_` stands for a bank that is not yet chosen.
    std::vector<std::uint32_t> banks(graph_.slices.size(), banks_);
    std::vector<std::uint32_t> clashes(banks_ + 1);
    for (int sweep = 0; sweep < sweeps; ++sweep) {
        for (std::uint32_t slice = 0; slice < banks.size(); ++slice) {
            std::ranges::fill(clashes, 0);
            banks[slice] = banks_;
            for (const Meeting* meeting : meetings_of[slice]) {
                for (const std::uint32_t other : slices_of(*meeting)) clashes[banks[other]] += meeting->accesses;
            }
            // Ties go to the banks in turn, so that all fill alike.
            std::uint32_t best = slice % banks_;
            for (std::uint32_t step = 1; step < banks_; ++step) {
                if (const std::uint32_t bank = (slice + step) % banks_; clashes[bank] < clashes[best]) best = bank;
            }
            banks[slice] = best;
        }
    }
    return banks;
}

SlicePlaces BankTraffic::place_apart() const {
    const std::vector<std::uint32_t> banks = choose_banks();
    // The slices first get numbered places. A place is used again for slices of the same size and bank.
    std::vector<Place> places;
    std::map<Place, std::vector<std::uint32_t>> free;
    std::vector<std::uint32_t> place_of(graph_.slices.size());
    const auto take = [&](std::uint32_t slice) {
        const Place wanted{.cells = graph_.slices[slice].cells, .bank = banks[slice]};
        std::vector<std::uint32_t>& fitting = free[wanted];
        if (fitting.empty()) {
            fitting.push_back(static_cast<std::uint32_t>(places.size()));
            places.push_back(wanted);
        }
        place_of[slice] = fitting.back();
        fitting.pop_back();
    };
    follow_lifetimes(graph_, steps_, take,
                     [&](std::uint32_t slice) { free[places[place_of[slice]]].push_back(place_of[slice]); });
    const SlicePlaces packing = packed(places, banks_);
    for (std::uint32_t& place : place_of) place = packing.first_cells[place];
    return {std::move(place_of), packing.cells};
}

double BankTraffic::cycles(const SlicePlaces& places) const {
    double total = 0;
    std::vector<std::uint32_t> in_bank(banks_);
    for (const Meeting& meeting : meetings_) {
        std::ranges::fill(in_bank, 0);
        for (const std::uint32_t slice : slices_of(meeting)) ++in_bank[places.first_cells[slice] % banks_];
        total += meeting.accesses * std::ranges::max(in_bank);
    }
    return total;
}

}  // namespace hemera::jit
