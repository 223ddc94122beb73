#include "physics/amplitude/amplitude_parts.hpp"

#include <algorithm>
#include <complex>
#include <span>

#include "core/support/interrupt.hpp"
#include "physics/amplitude/colour_sum.hpp"

namespace hemera {

namespace {

/// Some amplitudes for each of two states of one boson.
struct AmplitudePair {
    std::vector<Complex> first;
    std::vector<Complex> second;
};

}  // namespace

AmplitudeParts::AmplitudeParts(const Model& model, const Subprocess& subprocess, const AmplitudeOptions& options)
    : plan_(Skeleton(model, subprocess), SuppressedFlows::apart),
      tiling_(plan_.skeleton),
      basis_(plan_.skeleton),
      inputs_(AmplitudeColumns::alone(plan_.skeleton.legs.size())),
      flows_(leading_flows(plan_)) {
    kernel_ = jit::trace([&] { trace(options); });
}

AmplitudeParts::Amplitudes AmplitudeParts::trace_amplitudes(const AmplitudeOptions& options) const {
    const Momenta momenta = inputs_.momenta.read();
    BerendsGieleRecursion recursion(plan_, tiling_, options, momenta, inputs_.alpha_s.read());
    const std::vector<SpinState> inner_states = tiling_.states_of(tiling_.inner_legs());
    Amplitudes amplitudes;
    for (const SpinState outer : tiling_.states_of(tiling_.outer_legs())) {
        throw_if_interrupted();
        for (const Tile& tile : recursion.amplitudes(outer)) {
            for (std::size_t i = 0; i < inner_states.size(); ++i)
                amplitudes[outer | inner_states[i]].push_back(tile[i]);
        }
    }
    return amplitudes;
}

void AmplitudeParts::convert_to_helicities(Amplitudes& amplitudes, LegIndex leg, std::size_t first_state) const {
    constexpr std::size_t amplitudes_per_call = 4;
    Subroutine convert([&](AmplitudePair pair) {
        for (std::size_t i = 0; i < pair.first.size(); ++i) {
            const auto [negative, positive] = basis_.circular(leg, pair.first[i], pair.second[i]);
            pair.first[i] = negative;
            pair.second[i] = positive;
        }
        return pair;
    });
    for (auto& [state, first] : amplitudes) {
        if (state[leg] != first_state) continue;
        std::vector<Complex>& second = amplitudes.at(state.with(leg, first_state + 1));
        for (std::size_t at = 0; at < first.size(); at += amplitudes_per_call) {
            const std::size_t count = std::min(amplitudes_per_call, first.size() - at);
            const std::span a = std::span(first).subspan(at, count);
            const std::span b = std::span(second).subspan(at, count);
            const AmplitudePair circular = convert({{a.begin(), a.end()}, {b.begin(), b.end()}});
            std::ranges::copy(circular.first, a.begin());
            std::ranges::copy(circular.second, b.begin());
        }
    }
}

void AmplitudeParts::trace(const AmplitudeOptions& options) {
    const LegSet legs = plan_.skeleton.all_legs();
    Amplitudes amplitudes = trace_amplitudes(options);
    for (const LegIndex leg : legs) {
        for (std::size_t state = 0; state < basis_.helicities(leg).size(); ++state) {
            if (basis_.starts_pair(leg, state)) convert_to_helicities(amplitudes, leg, state);
        }
    }

    const ColourSum colour_sum(plan_);
    ColourSum::Tracer squares(colour_sum);
    layout_ = inputs_.in_use;
    configurations_.clear();
    for (const auto& [state, by_colour] : amplitudes) {
        throw_if_interrupted();
        if (std::ranges::all_of(by_colour, &Complex::is_zero)) continue;
        std::vector<Tile> tiles;
        tiles.reserve(by_colour.size());
        for (const Complex& amplitude : by_colour) tiles.push_back({amplitude});

        const Column weight = layout_.column();
        const Columns<std::vector<Complex>> kept = layout_.columns(by_colour);
        weight.write(basis_.missing_factor(state, legs) * squares.add_square(0, tiles));
        kept.write(by_colour);
        configurations_.push_back({state, weight, ColumnRange(kept.first(), kept.size())});
    }
}

std::vector<double> AmplitudeParts::helicity_weights(const Batch& batch, std::size_t point) const {
    std::vector<double> weights;
    weights.reserve(configurations_.size());
    for (const Configuration& configuration : configurations_) weights.push_back(batch[configuration.weight][point]);
    return weights;
}

std::vector<double> AmplitudeParts::flow_weights(const Batch& batch, std::size_t point,
                                                 HelicityIndex helicities) const {
    HEMERA_EXPECT(helicities.value() < configurations_.size());
    const ColumnRange parts = configurations_[helicities].amplitudes;
    const auto amplitude_of = [&](BasisIndex element) {
        return std::complex(batch[parts[2 * element]][point], batch[parts[2 * element + 1]][point]);
    };
    std::vector<double> weights;
    weights.reserve(flows_.size());
    for (const LeadingFlow& flow : flows_) {
        std::complex<double> amplitude;
        for (const auto& [element, coefficient] : flow.coefficients) amplitude += coefficient * amplitude_of(element);
        weights.push_back(std::norm(amplitude));
    }
    return weights;
}

std::vector<std::vector<int>> AmplitudeParts::helicity_states() const {
    std::vector<std::vector<int>> all;
    for (const Configuration& configuration : configurations_) {
        std::vector<int>& own = all.emplace_back();
        for (const LegIndex leg : plan_.skeleton.all_legs())
            own.push_back(basis_.helicities(leg)[configuration.state[leg]]);
    }
    return all;
}

}  // namespace hemera
