#include "physics/amplitude/recursion_plan.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "core/support/interrupt.hpp"
#include "physics/amplitude/nested_sums.hpp"
#include "physics/amplitude/propagator_rule.hpp"

namespace hemera {

namespace {

using Number = RecursionPlan::Number;

constexpr double rounding = 1e-13;

/// Divides the values by the first that is not zero, and returns that divisor. `sizes` holds the summed moduli of each
/// value's terms, and a value counts as zero if those have cancelled to within rounding.
Number normalise(std::vector<Number>& values, const std::vector<double>& sizes) {
    Number first = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
        if (std::abs(values[i]) <= rounding * sizes[i]) values[i] = 0;
        if (first == 0.0) first = values[i];
        if (first != 0.0) values[i] = RecursionPlan::snapped(values[i] / first);
    }
    return first;
}

void rescale(RecursionPlan::Coordinate& coordinate, Number scale) {
    coordinate.scale = scale;
    for (RecursionPlan::Term& term : coordinate.terms) term.weight = RecursionPlan::snapped(term.weight / scale);
}

}  // namespace

LegSet RecursionPlan::legs_of(const Product& product) const {
    LegSet legs;
    for (const Source& input : product.inputs) legs |= skeleton.currents[input.current].legs;
    return legs;
}

Number RecursionPlan::snapped(Number z) {
    const auto snap = [&](double x) {
        if (std::abs(x) <= rounding * std::abs(z)) return 0.0;
        return std::abs(std::abs(x) - 1) < rounding ? std::copysign(1.0, x) : x;
    };
    return {snap(z.real()), snap(z.imag())};
}

RecursionPlan::RecursionPlan(Skeleton from, SuppressedFlows suppressed)
    : skeleton(std::move(from)), suppressed_(suppressed) {
    for (const LegIndex leg : skeleton.all_legs()) {
        if (skeleton.leg_particle(leg).is_fermion()) fermions_.insert(leg);
    }
    for (const Current& current : skeleton.currents) {
        throw_if_interrupted();
        const Particle& particle = skeleton.model->particle(current.pdg);
        if (current.kind == Current::Kind::external) {
            const ColourTensor colour = external_colour(current.legs.first(), particle.colour);
            bases_.emplace_back(std::vector{colour});
            currents.push_back({{colour.begin()->second}});
            continue;
        }
        std::vector<Contribution> contributions;
        add_contributions(current, contributions);
        currents.push_back(reduce(contributions, bases_.emplace_back()));

        // Scaling makes each coordinate's first weight 1, and often the others 1 or -1.
        for (Coordinate& coordinate : currents.back()) {
            if (!coordinate.terms.empty()) rescale(coordinate, coordinate.terms[0].weight);
            if (current.kind != Current::Kind::amputated) coordinate.scale *= PropagatorRule::phase(particle.spin);
        }
    }
    std::vector<Contribution> contributions;
    for (const Closure& closure : skeleton.closures) add_contributions(closure, contributions);
    amplitudes = reduce(contributions, basis);
    const auto first = std::ranges::find_if(amplitudes, [](const Coordinate& known) { return !known.terms.empty(); });
    const Number scale = first == amplitudes.end() ? 1 : first->terms[0].weight;
    for (Coordinate& coordinate : amplitudes) rescale(coordinate, scale);
    bases_.clear();
}

void RecursionPlan::add_contributions(const Current& current, std::vector<Contribution>& contributions) {
    // Vertices that differ only in orders which the process does not limit are merged into one rule.
    const auto key_of = [](const Fusion& fusion) {
        return std::tie(fusion.inputs, fusion.open_slot, fusion.vertex->particles);
    };
    std::map<decltype(key_of({})), std::vector<const Vertex*>> alike;
    for (const Fusion& fusion : current.fusions) alike[key_of(fusion)].push_back(fusion.vertex);
    for (const Fusion& fusion : current.fusions) {
        const std::vector<const Vertex*>& vertices = alike.at(key_of(fusion));
        if (vertices[0] != fusion.vertex) continue;
        const auto rule =
            rules_.try_emplace({vertices, fusion.open_slot}, *skeleton.model, vertices, fusion.open_slot).first;
        add_contributions(fusion, rule->second, contributions);
    }
}

void RecursionPlan::add_contributions(const Fusion& fusion, const VertexRule& rule,
                                      std::vector<Contribution>& contributions) {
    std::vector<LegSet> fermions;
    fermions.reserve(fusion.inputs.size());
    for (const CurrentIndex input : fusion.inputs) fermions.push_back(fermions_of(input));

    // This contracts the vertex with one input after the other, and branches on each input's colour coordinates.
    const auto extend = [&](const auto& self, Contribution partial, Number factor) -> void {
        const std::size_t position = partial.inputs.size();
        if (position == fusion.inputs.size()) {
            for (VertexRule::ColourPart& part : partial.parts) {
                part.tensor = with_swapped(part.tensor, ColourFlow::of_slot(fusion.open_slot), ColourFlow::open);
                for (Number& coefficient : part.coefficients) coefficient *= factor;
            }
            contributions.push_back(std::move(partial));
            return;
        }
        const CurrentIndex input = fusion.inputs[position];
        const ColourFlow::Label slot = ColourFlow::of_slot(position < fusion.open_slot ? position : position + 1);
        for (const BasisIndex i : BasisIndex::below(currents[input].size())) {
            Contribution longer = partial;
            longer.inputs.push_back({input, i});
            for (VertexRule::ColourPart& part : longer.parts) {
                part.tensor = contract(part.tensor, slot, bases_[input].elements()[i], suppressed_);
            }
            self(self, std::move(longer), factor * currents[input][i].scale);
        }
    };
    extend(extend, {&rule, {}, rule.colour_parts()}, rule.fermion_sign(fermions));
}

void RecursionPlan::add_contributions(const Closure& closure, std::vector<Contribution>& contributions) const {
    const double sign = permutation_sign({fermions_of(closure.current), fermions_of(closure.rest)});
    const ColourFlow::Label slot = ColourFlow::of_slot(0);
    for (const BasisIndex j : BasisIndex::below(currents[closure.rest].size())) {
        const ColourTensor rest = with_swapped(bases_[closure.rest].elements()[j], ColourFlow::open, slot);
        for (const BasisIndex i : BasisIndex::below(currents[closure.current].size())) {
            const Number factor = sign * currents[closure.current][i].scale * currents[closure.rest][j].scale;
            contributions.push_back(
                {nullptr,
                 {{closure.current, i}, {closure.rest, j}},
                 {{contract(rest, slot, bases_[closure.current].elements()[i], suppressed_), {factor}}},
                 closure.group});
        }
    }
}

std::vector<RecursionPlan::Coordinate> RecursionPlan::reduce(const std::vector<Contribution>& contributions,
                                                             ColourBasis& reduced) {
    std::vector<ColourTensor> tensors;
    for (const Contribution& contribution : contributions) {
        for (const VertexRule::ColourPart& part : contribution.parts) tensors.push_back(part.tensor);
    }
    reduced = ColourBasis(tensors);

    std::vector<Coordinate> coordinates(reduced.size());
    const ProductIndex first_of_all(products.size());
    for (const Contribution& contribution : contributions) {
        const std::size_t monomials = contribution.parts[0].coefficients.size();
        // A coordinate's row holds the coefficient of each monomial, with the sizes that normalise() needs.
        std::map<BasisIndex, std::pair<std::vector<Number>, std::vector<double>>> rows;
        for (const VertexRule::ColourPart& part : contribution.parts) {
            for (const auto& [coordinate, factor] : reduced.coordinates(part.tensor)) {
                auto& [row, sizes] = rows[coordinate];
                row.resize(monomials);
                sizes.resize(monomials);
                for (std::size_t i = 0; i < monomials; ++i) {
                    row[i] += factor * part.coefficients[i];
                    sizes[i] += std::abs(factor * part.coefficients[i]);
                }
            }
        }
        // Coordinates whose rows are proportional share a product.
        const auto first_product = std::ssize(products);
        for (auto& [coordinate, entry] : rows) {
            std::vector<Number>& row = entry.first;
            const Number weight = normalise(row, entry.second);
            if (weight == 0.0) continue;
            auto product = std::find_if(products.begin() + first_product, products.end(), [&](const Product& known) {
                return std::ranges::equal(known.coefficients, row,
                                          [](Number a, Number b) { return std::abs(a - b) <= rounding * std::abs(a); });
            });
            if (product == products.end())
                product =
                    products.insert(product, {contribution.rule, contribution.inputs, row, 0, contribution.group});
            ++product->uses;
            coordinates[coordinate].terms.push_back({ProductIndex(product - products.begin()), weight});
        }
    }
    nest_sums(coordinates, products, first_of_all);
    return coordinates;
}

}  // namespace hemera
