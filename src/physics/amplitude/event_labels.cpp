#include "physics/amplitude/event_labels.hpp"

#include <algorithm>
#include <iterator>
#include <optional>

#include "jit/ir/kernel_bytes.hpp"
#include "physics/amplitude/helicity_draw.hpp"
#include "physics/amplitude/spin_symmetry.hpp"

namespace hemera {

namespace {

/// The squared partial amplitude of each flow.
Reals flow_weights(const std::vector<LeadingFlow>& flows, const ColourTiles& amplitudes) {
    struct Term {
        Real coefficient;
        Complex amplitude;
    };
    Subroutine add_terms([](Complex sum, const std::vector<Term>& terms) {
        for (const Term& term : terms) sum += term.coefficient * term.amplitude;
        return sum;
    });
    Subroutine squares_of([](const std::vector<Complex>& partial) {
        Reals squares;
        for (const Complex& z : partial) squares.push_back(square(z.re) + square(z.im));
        return squares;
    });
    std::vector<Complex> partial;
    for (const LeadingFlow& flow : flows) {
        std::vector<Term> terms;
        for (const auto& [element, coefficient] : flow.coefficients)
            terms.push_back({parameter(coefficient), amplitudes[element][0]});
        Complex& sum = partial.emplace_back();
        in_parts_of(amplitudes_in_one_call, terms, [&](const std::vector<Term>& part) { sum = add_terms(sum, part); });
    }
    Reals weights;
    in_parts_of(amplitudes_in_one_call, partial, [&](const std::vector<Complex>& part) {
        std::ranges::copy(squares_of(part), std::back_inserter(weights));
    });
    return weights;
}

}  // namespace

EventLabels::EventLabels(const Model& model, const Subprocess& subprocess, const AmplitudeOptions& options) {
    // Where flipping all helicities changes no weight, one leg's helicity is kept negative, and a coin flips them all.
    Skeleton skeleton(model, subprocess);
    const std::optional<LegIndex> mirror_leg = mirrored_leg(skeleton, options.widths);
    fix_mirrored_helicity(skeleton, options.widths);

    const RecursionPlan plan(std::move(skeleton), SuppressedFlows::apart);
    const Tiling tiling(plan.skeleton);
    const HelicityBasis basis(plan.skeleton);
    const ColourSum colour_sum(plan);
    const std::vector<LeadingFlow> flows = leading_flows(plan);
    const std::vector<LegSet> steps = steps_of_draw(tiling);
    for (const LegSet step : steps) {
        for (const LegIndex leg : step) legs_.push_back({leg, basis.helicities(leg)});
    }
    for (const LeadingFlow& flow : flows) flows_.insert(flows_.end(), flow.labels.begin(), flow.labels.end());

    columns_ = Columns(legs_.size(), steps.size() + 2);
    kernel_ = jit::trace([&] {
        BerendsGieleRecursion recursion(plan, tiling, options, columns_.momenta.read(), columns_.alpha_s.read());
        DrawTools tools{tiling, basis, ColourSum::Tracer(colour_sum)};
        const DrawnHelicities drawn = draw_helicities(tools, recursion, steps, mirror_leg, columns_.random);
        const Mask is_flipped = Mask(mirror_leg.has_value()) && columns_.random[steps.size()].read() < 0.5;
        const auto configurations = static_cast<double>(tiling.state_count(plan.skeleton.all_legs()));
        columns_.helicities.write(drawn.number + select(is_flipped, configurations, 0));
        columns_.flow.write(
            tools.choice.draw(flow_weights(flows, drawn.amplitudes), columns_.random[steps.size() + 1].read()));
    });
}

EventLabels::EventLabels(std::string_view bytes) {
    std::vector<std::array<int, 3>> flows;
    std::size_t random_numbers = 0;
    Bytes kernel;
    auto members = std::tie(legs_, flows, random_numbers, kernel);
    get(bytes, members);
    for (const auto [helicity, colour, anticolour] : flows) flows_.push_back({helicity, colour, anticolour});
    columns_ = Columns(legs_.size(), random_numbers);
    kernel_ = jit::kernel_from(kernel);
}

Bytes EventLabels::bytes() const {
    std::vector<std::array<int, 3>> flows;
    flows.reserve(flows_.size());
    for (const auto [helicity, colour, anticolour] : flows_) flows.push_back({helicity, colour, anticolour});
    return pack(legs_, flows, columns_.random.size(), jit::kernel_bytes(kernel_));
}

void EventLabels::decode(std::span<const double> results, std::span<LegLabel> labels) const {
    HEMERA_EXPECT(labels.size() == legs_.size());
    const auto flow = static_cast<std::size_t>(results[columns_.results().offset_of(columns_.flow)]);
    std::ranges::copy(std::span(flows_).subspan(flow * labels.size(), labels.size()), labels.begin());
    auto digits = static_cast<std::size_t>(results[columns_.results().offset_of(columns_.helicities)]);
    for (const Leg& leg : legs_) {
        labels[leg.index].helicity = leg.helicities[digits % leg.helicities.size()];
        digits /= leg.helicities.size();
    }
    if (digits == 0) return;
    for (LegLabel& label : labels) label.helicity = -label.helicity;
}

}  // namespace hemera
