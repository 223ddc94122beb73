#include "physics/amplitude/event_labels.hpp"

#include <algorithm>
#include <iterator>
#include <memory>
#include <optional>

#include "core/support/interrupt.hpp"
#include "physics/amplitude/colour_sum.hpp"
#include "physics/amplitude/helicity_basis.hpp"
#include "physics/amplitude/spin_symmetry.hpp"
#include "physics/amplitude/traced_choice.hpp"

namespace hemera {

namespace {

/// The amplitudes of some spin states, with one tile for each element of the colour basis.
using ColourTiles = std::vector<Tile>;

/// The routines here work on about this many amplitudes in one call.
constexpr std::size_t amplitudes_in_one_call = 16;

/// Calls visit(part) for successive parts of the list, each of at most `size` elements.
template <class Element, class Visit>
void in_parts_of(std::size_t size, const std::vector<Element>& list, const Visit& visit) {
    for (std::size_t first = 0; first < list.size(); first += size) {
        const std::span part = std::span(list).subspan(first, std::min(size, list.size() - first));
        visit(std::vector(part.begin(), part.end()));
    }
}

/// The legs of each step of the draw. The first are the inner legs, whose states the recursion computes together.
std::vector<LegSet> steps_of(const Tiling& tiling) {
    constexpr std::size_t most_states = 4;
    std::vector<LegSet> steps{tiling.inner_legs()};
    for (const LegIndex leg : tiling.outer_legs()) {
        if (steps.size() == 1 || tiling.state_count(steps.back().with(leg)) > most_states) steps.emplace_back();
        steps.back().insert(leg);
    }
    return steps;
}

/// What all steps of a draw share. An object serves one trace.
struct DrawTools {
    const Tiling& tiling;
    const HelicityBasis& basis;
    ColourSum::Tracer squares;
    TracedChoice choice{};
};

/// Draws the helicities of a few legs.
class HelicityStep {
  public:
    /// If `negative_leg` is among the legs, it is never given a positive helicity.
    HelicityStep(DrawTools& tools, LegSet legs, std::optional<LegIndex> negative_leg)
        : tools_(tools),
          legs_(legs),
          states_(tools.tiling.states_of(legs)),
          weights_(states_.size()),
          negative_leg_(negative_leg && legs.contains(*negative_leg) ? negative_leg : std::nullopt) {}

    /// Takes the amplitudes of all states of these legs, for one state of the legs that stay open.
    void add(const ColourTiles& linear) {
        ColourTiles& circular = amplitudes_.emplace_back();
        in_parts_of(tiles_per_call(), linear,
                    [&](const ColourTiles& part) { std::ranges::move(convert_(part), std::back_inserter(circular)); });
        if (amplitudes_.size() == summed_ + open_states_per_sum) add_squares();
    }

    /// Gives the place of the drawn state in Tiling::states_of().
    Real draw(Real random) {
        add_squares();
        for (std::size_t i = 0; i < states_.size(); ++i) weights_[i] *= tools_.basis.missing_factor(states_[i], legs_);
        return tools_.choice.draw(weights_, random);
    }

    /// Keeps the drawn state alone. Gives its amplitudes for `count` states of the open legs, from the `first` on.
    ColourTiles keep(const Reals& is_drawn, std::size_t first, std::size_t count) {
        ColourTiles kept(amplitudes_[first].size());
        for (const ColourTiles& tiles : std::span(amplitudes_).subspan(first, count)) {
            auto target = kept.begin();
            in_parts_of(tiles_per_call(), tiles, [&](const ColourTiles& part) {
                for (const Complex& amplitude : pick_(is_drawn, part)) target++->push_back(amplitude);
            });
        }
        return kept;
    }

    std::size_t states() const { return states_.size(); }
    std::size_t open_states() const { return amplitudes_.size(); }

  private:
    /// The colour sum is quicker with several states in one call.
    static constexpr std::size_t open_states_per_sum = 4;

    std::size_t tiles_per_call() const { return std::max<std::size_t>(1, amplitudes_in_one_call / states_.size()); }

    Tile converted(Tile tile) const {
        for (const LegIndex leg : legs_) {
            for (std::size_t i = 0; i < states_.size(); ++i) {
                if (!tools_.basis.starts_pair(leg, states_[i][leg])) continue;
                Complex& partner = tile[tools_.tiling.place_of(states_[i].with(leg, states_[i][leg] + 1), legs_)];
                const auto [negative, positive] = tools_.basis.circular(leg, tile[i], partner);
                tile[i] = negative;
                partner = leg == negative_leg_ ? Complex{} : positive;
            }
        }
        return tile;
    }

    static std::vector<Complex> picked(const Reals& is_drawn, const ColourTiles& tiles) {
        std::vector<Complex> amplitudes;
        for (const Tile& tile : tiles) {
            Complex& sum = amplitudes.emplace_back();
            for (std::size_t i = 0; i < tile.size(); ++i) sum += is_drawn[i] * tile[i];
        }
        return amplitudes;
    }

    void add_squares() {
        const std::span added = std::span(amplitudes_).subspan(std::exchange(summed_, amplitudes_.size()));
        for (std::size_t state = 0; state < states_.size() && !added.empty(); ++state) {
            ColourTiles of_state(added[0].size());
            for (std::size_t element = 0; element < of_state.size(); ++element) {
                for (const ColourTiles& tiles : added) of_state[element].push_back(tiles[element][state]);
            }
            weights_[state] = tools_.squares.add_square(weights_[state], of_state);
        }
    }

    DrawTools& tools_;
    LegSet legs_;
    std::vector<SpinState> states_;
    Reals weights_;
    std::optional<LegIndex> negative_leg_;
    /// There is one entry for each state of the open legs. The first `summed_` of them are in `weights_`.
    std::vector<ColourTiles> amplitudes_;
    std::size_t summed_ = 0;
    Subroutine<ColourTiles(ColourTiles)> convert_{[this](ColourTiles tiles) {
        for (Tile& tile : tiles) tile = converted(std::move(tile));
        return tiles;
    }};
    Subroutine<std::vector<Complex>(const Reals&, const ColourTiles&)> pick_{picked};
};

/// The number of a drawn helicity configuration, and its amplitudes in tiles of one state.
struct DrawnHelicities {
    Real number;
    ColourTiles amplitudes;
};

DrawnHelicities draw_helicities(DrawTools& tools, BerendsGieleRecursion& recursion, const std::vector<LegSet>& steps,
                                std::optional<LegIndex> negative_leg, ColumnRange random) {
    auto step = std::make_unique<HelicityStep>(tools, steps[0], negative_leg);
    for (const SpinState outer : tools.tiling.states_of(tools.tiling.outer_legs())) {
        throw_if_interrupted();
        step->add(recursion.amplitudes(outer));
    }
    Real number = 0;
    double digit_value = 1;
    for (std::size_t i = 0;; ++i) {
        const Real drawn = step->draw(random[i].read());
        number += digit_value * drawn;
        digit_value *= static_cast<double>(step->states());
        const Reals is_drawn = tools.choice.indicators(drawn, step->states());
        if (i + 1 == steps.size()) return {number, step->keep(is_drawn, 0, 1)};
        // The next step's legs are the first of the open ones, so their states run fastest.
        auto next = std::make_unique<HelicityStep>(tools, steps[i + 1], negative_leg);
        for (std::size_t first = 0; first < step->open_states(); first += next->states())
            next->add(step->keep(is_drawn, first, next->states()));
        step = std::move(next);
    }
}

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
    const std::vector<LegSet> steps = steps_of(tiling);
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
