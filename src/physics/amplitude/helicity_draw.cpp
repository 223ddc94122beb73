#include "physics/amplitude/helicity_draw.hpp"

#include <cmath>
#include <iterator>
#include <memory>

#include "core/support/interrupt.hpp"

namespace hemera {

namespace {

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

/// Turns the amplitudes of all states of these legs from linear polarisations into helicities, and keeps their norm.
Tile with_helicities(Tile tile, LegSet legs, const Tiling& tiling, const HelicityBasis& basis) {
    const std::vector<SpinState> states = tiling.states_of(legs);
    for (const LegIndex leg : legs) {
        for (std::size_t i = 0; i < states.size(); ++i) {
            if (!basis.starts_pair(leg, states[i][leg])) continue;
            Complex& partner = tile[tiling.place_of(states[i].with(leg, states[i][leg] + 1), legs)];
            const auto [negative, positive] = basis.circular(leg, tile[i], partner);
            tile[i] = negative;
            partner = positive;
        }
    }
    for (std::size_t i = 0; i < states.size(); ++i)
        tile[i] = Real(std::sqrt(basis.missing_factor(states[i], legs))) * tile[i];
    return tile;
}

}  // namespace

std::vector<LegSet> steps_of_draw(const Tiling& tiling) {
    constexpr std::size_t most_states = 4;
    std::vector<LegSet> steps{tiling.inner_legs()};
    for (const LegIndex leg : tiling.outer_legs()) {
        if (steps.size() == 1 || tiling.state_count(steps.back().with(leg)) > most_states) steps.emplace_back();
        steps.back().insert(leg);
    }
    return steps;
}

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

ColourTiles helicity_amplitudes(BerendsGieleRecursion& recursion, const Tiling& tiling, const HelicityBasis& basis) {
    const LegSet legs = tiling.inner_legs() | tiling.outer_legs();
    const std::vector<SpinState> inner = tiling.states_of(tiling.inner_legs());
    ColourTiles all;
    for (const SpinState outer : tiling.states_of(tiling.outer_legs())) {
        throw_if_interrupted();
        const ColourTiles tiles = recursion.amplitudes(outer);
        all.resize(tiles.size(), Tile(tiling.state_count(legs)));
        for (std::size_t element = 0; element < all.size(); ++element) {
            for (std::size_t i = 0; i < inner.size(); ++i)
                all[element][tiling.place_of(outer | inner[i], legs)] = tiles[element][i];
        }
    }
    for (Tile& tile : all) tile = with_helicities(std::move(tile), legs, tiling, basis);
    return all;
}

}  // namespace hemera
