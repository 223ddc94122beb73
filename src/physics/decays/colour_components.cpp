#include "physics/decays/colour_components.hpp"

#include <cmath>

namespace hemera {

std::vector<ColourBasis::Coordinates> colour_components(const ColourBasis& basis) {
    // With three colours, the flows of many lines depend on each other. Their pivots then vanish up to rounding.
    constexpr double least_pivot = 1e-10;
    const std::vector<std::vector<double>> gram = basis.gram_matrix();
    std::vector<std::vector<double>> rest = gram;
    std::vector<ColourBasis::Coordinates> rows;
    for (std::size_t k = 0; k < rest.size(); ++k) {
        if (rest[k][k] <= least_pivot * gram[k][k]) continue;
        ColourBasis::Coordinates& row = rows.emplace_back();
        for (std::size_t i = k; i < rest.size(); ++i) {
            if (rest[k][i] == 0) continue;
            row.emplace_back(BasisIndex(i), rest[k][i] / std::sqrt(rest[k][k]));
            const double multiple = i == k ? 0 : rest[k][i] / rest[k][k];
            for (std::size_t j = i; j < rest.size(); ++j) rest[i][j] -= multiple * rest[k][j];
        }
    }
    return rows;
}

Tile draw_colour_component(const ColourBasis& basis, const ColourTiles& amplitudes, Real random) {
    struct Term {
        Real coefficient;
        Tile tile;
    };
    Subroutine add_terms([](Tile sum, const std::vector<Term>& terms) {
        for (const Term& term : terms) {
            for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += term.coefficient * term.tile[i];
        }
        return sum;
    });
    Subroutine norm_of([](const Tile& tile) {
        Real norm = 0;
        for (const Complex& amplitude : tile) norm += square(amplitude.re) + square(amplitude.im);
        return norm;
    });
    const auto sum_of = [&](const std::vector<Term>& terms) {
        constexpr std::size_t terms_in_one_call = 6;
        Tile sum(amplitudes[0].size());
        in_parts_of(terms_in_one_call, terms, [&](const std::vector<Term>& part) { sum = add_terms(sum, part); });
        return sum;
    };
    std::vector<Term> components;
    Reals norms;
    for (const ColourBasis::Coordinates& row : colour_components(basis)) {
        std::vector<Term> terms;
        for (const auto& [element, coefficient] : row) terms.push_back({parameter(coefficient), amplitudes[element]});
        norms.push_back(norm_of(components.emplace_back(Term{1, sum_of(terms)}).tile));
    }
    TracedChoice choice;
    const Reals is_drawn = choice.indicators(choice.draw(norms, random), norms.size());
    for (std::size_t i = 0; i < components.size(); ++i) components[i].coefficient = is_drawn[i];
    return sum_of(components);
}

}  // namespace hemera
