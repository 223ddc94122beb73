#include "physics/amplitude/leading_flows.hpp"

#include <map>
#include <utility>

namespace hemera {

namespace {

std::vector<LegLabel> labels_of(const ColourFlow& flow, const Skeleton& skeleton) {
    std::vector<LegLabel> labels(skeleton.legs.size());
    // A junction is no leg, so a line that ends in one appears only once in the labels.
    const auto mark = [&](ColourFlow::Label label, bool starts, int line) {
        if (label >= ColourFlow::of_junction(0, false, 0)) return;
        const bool is_second = label >= ColourFlow::first_labels;
        LegLabel& own = labels[ColourFlow::leg_of(label % ColourFlow::first_labels)];
        (starts != is_second ? own.colour : own.anticolour) = is_second ? -line : line;
    };
    int lines = 0;
    for (ColourFlow::Label start = 0; start < ColourFlow::label_count; ++start) {
        if (flow.after(start) == ColourFlow::none) continue;
        mark(start, true, ++lines);
        mark(flow.after(start), false, lines);
    }
    // The flow takes all legs as outgoing.
    for (const LegIndex leg : LegIndex::below(skeleton.incoming)) labels[leg] = labels[leg].crossed();
    return labels;
}

}  // namespace

std::vector<LeadingFlow> leading_flows(const RecursionPlan& plan) {
    std::map<ColourFlow, ColourBasis::Coordinates> leading;
    for (const BasisIndex element : BasisIndex::below(plan.basis.size())) {
        for (const auto& [flow, coefficient] : plan.basis.elements()[element]) {
            if (flow.suppression == 0) leading[flow].emplace_back(element, coefficient);
        }
    }
    std::vector<LeadingFlow> flows;
    flows.reserve(leading.size());
    for (auto& [flow, coefficients] : leading)
        flows.push_back({labels_of(flow, plan.skeleton), std::move(coefficients)});
    return flows;
}

}  // namespace hemera
