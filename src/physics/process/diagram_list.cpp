#include "physics/process/diagram_list.hpp"

#include <algorithm>
#include <functional>
#include <set>
#include <tuple>

#include <fmt/format.h>

namespace hemera {

namespace {

std::vector<Branch> undecayed(std::vector<Branch> branches) {
    for (Branch& branch : branches) branch = {.pdg = branch.pdg, .polarisation = branch.polarisation};
    return branches;
}

/// One of the subdiagrams whose sum is a current.
struct Subdiagram {
    Propagators propagators;
    /// The power of each of Model::orders().
    std::vector<int> orders;
};

/// Joins each subdiagram of one list with each of the other.
std::vector<Subdiagram> all_pairings(const std::vector<Subdiagram>& firsts, const std::vector<Subdiagram>& seconds) {
    std::vector<Subdiagram> pairings;
    pairings.reserve(firsts.size() * seconds.size());
    for (const Subdiagram& first : firsts) {
        for (const Subdiagram& second : seconds) {
            auto& [propagators, orders] = pairings.emplace_back(first);
            propagators.insert(propagators.end(), second.propagators.begin(), second.propagators.end());
            std::ranges::transform(orders, second.orders, orders.begin(), std::plus());
        }
    }
    return pairings;
}

std::vector<Subdiagram> subdiagrams_of(const Skeleton& skeleton, CurrentIndex index) {
    const Current& current = skeleton.currents[index];
    if (current.kind == Current::Kind::external) return {{{}, std::vector<int>(skeleton.model->orders().size())}};
    Propagators own;
    if (current.kind != Current::Kind::amputated) own.emplace_back(current.legs, current.pdg);
    std::vector<Subdiagram> all;
    for (const Fusion& fusion : current.fusions) {
        std::vector<Subdiagram> joined{{own, fusion.vertex->orders}};
        for (const CurrentIndex input : fusion.inputs) joined = all_pairings(joined, subdiagrams_of(skeleton, input));
        std::ranges::move(joined, std::back_inserter(all));
    }
    return all;
}

std::string text_of_orders(const std::vector<int>& orders, const Model& model) {
    std::string text;
    for (std::size_t i = 0; i < orders.size(); ++i) {
        if (orders[i] != 0) text += fmt::format("{}{}={}", text.empty() ? "" : " ", model.orders()[i].name, orders[i]);
    }
    return text;
}

}  // namespace

std::vector<Subprocess> steps_of(const std::vector<Subprocess>& subprocesses, const Model& model) {
    std::vector<Subprocess> steps;
    // All flavours of one written step share their rules, so the rules' address tells the written steps apart.
    std::set<std::pair<const DiagramRules*, std::string>> seen;
    const auto add = [&](Subprocess step) {
        step.outgoing = undecayed(std::move(step.outgoing));
        if (seen.emplace(step.rules.get(), step.name(model)).second) steps.push_back(std::move(step));
    };
    const std::function<void(const Branch&)> add_decays = [&](const Branch& branch) {
        if (!branch.products.empty()) add({{branch.pdg}, branch.products, branch.rules});
        std::ranges::for_each(branch.products, add_decays);
    };
    std::ranges::for_each(subprocesses, add);
    for (const Subprocess& subprocess : subprocesses) std::ranges::for_each(subprocess.outgoing, add_decays);
    return steps;
}

std::uint64_t count_diagrams(const Model& model, const Subprocess& subprocess) {
    const Skeleton skeleton(model, subprocess);
    std::vector<std::uint64_t> counts;
    counts.reserve(skeleton.currents.size());
    for (const Current& current : skeleton.currents) {
        std::uint64_t count = current.kind == Current::Kind::external ? 1 : 0;
        for (const Fusion& fusion : current.fusions) {
            std::uint64_t product = 1;
            for (const CurrentIndex input : fusion.inputs) product *= counts[input];
            count += product;
        }
        counts.push_back(count);
    }
    std::uint64_t total = 0;
    for (const Closure& closure : skeleton.closures) total += counts[closure.current] * counts[closure.rest];
    return total;
}

std::vector<ListedDiagram> list_diagrams(const Model& model, const Subprocess& subprocess) {
    const Skeleton skeleton(model, subprocess, DiagramSplit::at_first_leg);
    std::vector<Subdiagram> all;
    for (const Closure& closure : skeleton.closures)
        std::ranges::move(subdiagrams_of(skeleton, closure.rest), std::back_inserter(all));
    // Diagrams of the same orders stand together, and among them those of the same shape. The s-channel comes first.
    std::ranges::stable_sort(all, {}, [&](const Subdiagram& each) {
        std::vector<LegSet> shape;
        shape.reserve(each.propagators.size());
        for (const auto& [legs, pdg] : each.propagators) shape.push_back(legs);
        const auto exchanges = std::ranges::count_if(shape, [&](LegSet legs) { return skeleton.is_t_channel(legs); });
        return std::tuple(each.orders, exchanges, shape);
    });
    std::vector<ListedDiagram> listed;
    listed.reserve(all.size());
    for (const auto& [propagators, orders] : all)
        listed.push_back({diagram_of(model, subprocess, propagators), text_of_orders(orders, model)});
    return listed;
}

}  // namespace hemera
