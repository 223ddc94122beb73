#include "amplitude/event_labels.hpp"

#include <algorithm>
#include <numbers>

#include "support/choice.hpp"
#include "support/interrupt.hpp"

namespace hemera {

EventLabels::EventLabels(const Model& model, const Subprocess& subprocess, const WidthRules& widths)
    : plan_(Skeleton(model, subprocess), SuppressedFlows::apart),
      tiling_(plan_.skeleton),
      gram_(plan_.basis.gram_matrix()),
      columns_(momenta_column + 4 * plan_.skeleton.legs.size()) {
    for (std::size_t leg = 0; leg < plan_.skeleton.legs.size(); ++leg) {
        helicities_.push_back(plan_.skeleton.helicities(leg));
        if (model.particle(plan_.skeleton.legs[leg]).spin > 2) vectors_ |= leg_bit(leg);
    }
    std::map<ColourFlow, std::vector<std::pair<std::size_t, double>>> flows;
    for (std::size_t i = 0; i < plan_.basis.size(); ++i) {
        for (const auto& [flow, coefficient] : plan_.basis.elements()[i]) {
            if (flow.suppression == 0) flows[flow].emplace_back(i, coefficient);
        }
    }
    flows_.assign(flows.begin(), flows.end());
    kernel_ = kernel::trace([&] { trace(widths); });
}

void EventLabels::trace(const WidthRules& widths) {
    const Skeleton& skeleton = plan_.skeleton;
    const Momenta momenta = input_momenta(momenta_column, skeleton.legs.size());
    Recursion recursion(plan_, tiling_, {widths}, momenta, kernel::input(alpha_s_column));
    const std::vector<SpinState> inner_states = tiling_.states_of(tiling_.inner_legs());
    std::map<SpinState, std::size_t> first_places;
    for (const SpinState outer : tiling_.states_of(skeleton.all_legs() & ~tiling_.inner_legs())) {
        throw_if_interrupted();
        const std::vector<Reals> tiles = recursion.amplitudes(outer);
        for (std::size_t i = 0; i < inner_states.size(); ++i) {
            if (std::ranges::all_of(tiles,
                                    [&](const Reals& tile) { return tile[2 * i].is(0) && tile[2 * i + 1].is(0); }))
                continue;
            const SpinState state = outer | inner_states[i];
            const SpinState others = Tiling::restricted(state, skeleton.all_legs() & ~vectors_);
            const auto [first, is_new] = first_places.try_emplace(others, states_.size());
            if (is_new) {
                for (const SpinState of_vectors : tiling_.states_of(vectors_)) states_.push_back(others | of_vectors);
            }
            written_.push_back(first->second + tiling_.place_of(state, vectors_));
            for (const Reals& tile : tiles) {
                kernel::output(columns_++, tile[2 * i]);
                kernel::output(columns_++, tile[2 * i + 1]);
            }
        }
    }
}

EventLabels::Amplitudes EventLabels::helicity_amplitudes(const Batch& batch, std::size_t point) const {
    const std::size_t colours = gram_.size();
    Amplitudes amplitudes(states_.size() * colours);
    std::size_t column = momenta_column + 4 * plan_.skeleton.legs.size();
    for (const std::size_t place : written_) {
        for (std::size_t i = 0; i < colours; ++i, column += 2) {
            amplitudes[place * colours + i] = {batch[column][point], batch[column + 1][point]};
        }
    }
    for (const std::size_t leg : legs_in(vectors_)) {
        for (std::size_t state = 0; state + 1 < helicities_[leg].size(); ++state) {
            if (helicities_[leg][state] == -helicities_[leg][state + 1] && helicities_[leg][state] < 0)
                turn_to_helicities(amplitudes, leg, state);
        }
    }
    return amplitudes;
}

void EventLabels::turn_to_helicities(Amplitudes& amplitudes, std::size_t leg, std::size_t first_state) const {
    const std::size_t colours = gram_.size();
    const std::size_t stride = tiling_.state_count(vectors_ & (leg_bit(leg) - 1)) * colours;
    const double turn = leg < plan_.skeleton.incoming ? 1 : -1;
    for (std::size_t place = 0; place < states_.size(); ++place) {
        if (state_of(states_[place], leg) != first_state) continue;
        for (std::size_t at = place * colours; at < (place + 1) * colours; ++at) {
            const std::complex<double> first = amplitudes[at];
            const std::complex<double> i_second(-turn * amplitudes[at + stride].imag(),
                                                turn * amplitudes[at + stride].real());
            amplitudes[at] = (first - i_second) / std::numbers::sqrt2;
            amplitudes[at + stride] = (first + i_second) / std::numbers::sqrt2;
        }
    }
}

const ColourFlow& EventLabels::draw_flow(const std::complex<double>* amplitudes, double random) const {
    std::vector<double> weights;
    weights.reserve(flows_.size());
    for (const auto& [flow, coefficients] : flows_) {
        std::complex<double> amplitude;
        for (const auto& [i, coefficient] : coefficients) amplitude += coefficient * amplitudes[i];
        weights.push_back(std::norm(amplitude));
    }
    return flows_[draw_index(std::move(weights), random)].first;
}

std::vector<LegLabel> EventLabels::draw(const Batch& batch, std::size_t point, std::array<double, 2> random) const {
    const Amplitudes amplitudes = helicity_amplitudes(batch, point);
    const std::size_t colours = gram_.size();
    std::vector<double> weights;
    for (const std::complex<double>* a = amplitudes.data(); weights.size() < states_.size(); a += colours) {
        double weight = 0;
        for (std::size_t i = 0; i < colours; ++i) {
            std::complex<double> row = gram_[i][i] / 2 * a[i];
            for (std::size_t j = 0; j < i; ++j) row += gram_[i][j] * a[j];
            weight += row.real() * a[i].real() + row.imag() * a[i].imag();
        }
        weights.push_back(std::max(weight, 0.0));
    }
    const std::size_t place = draw_index(std::move(weights), random[0]);
    const ColourFlow& flow = draw_flow(&amplitudes[place * colours], random[1]);

    const Skeleton& skeleton = plan_.skeleton;
    std::vector<LegLabel> labels(skeleton.legs.size());
    for (std::size_t leg = 0; leg < labels.size(); ++leg)
        labels[leg].helicity = helicities_[leg][state_of(states_[place], leg)];
    // A line that ends in a junction is named only once.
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
    for (std::size_t leg = 0; leg < skeleton.incoming; ++leg) std::swap(labels[leg].colour, labels[leg].anticolour);
    return labels;
}

}  // namespace hemera
