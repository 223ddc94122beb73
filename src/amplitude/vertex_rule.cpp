#include "amplitude/vertex_rule.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "amplitude/lorentz_tensor.hpp"
#include "support/error.hpp"

namespace hemera {

namespace {

template <class Value>
std::size_t place_in(std::vector<Value>& values, const Value& value) {
    const auto place = static_cast<std::size_t>(std::ranges::find(values, value) - values.begin());
    if (place == values.size()) values.push_back(value);
    return place;
}

bool is_momentum(const IndexedSymbol& symbol) {
    return symbol.name == "P";
}
bool is_dirac_matrix(const IndexedSymbol& symbol) {
    return !is_momentum(symbol) && symbol.name != "Metric";
}
int row_of(const IndexedSymbol& matrix) {
    return matrix.indices[matrix.indices.size() - 2];
}

}  // namespace

VertexRule::VertexRule(const Model& model, const Vertex& vertex, std::size_t open_slot) : open_slot_(open_slot) {
    std::vector<int> representations;
    for (const int pdg : vertex.particles) {
        spins_.push_back(model.particle(pdg).spin);
        representations.push_back(model.particle(pdg).colour);
    }
    std::vector<std::string> colours;
    for (const Vertex::Term& term : vertex.terms) {
        const auto [tensor, phase] = vertex_colour(term.colour, representations);
        const std::size_t colour = place_in(colours, term.colour);
        if (colour == colour_parts_.size()) colour_parts_.push_back({tensor, {}});
        std::vector<std::complex<double>>& coefficients = colour_parts_[colour].coefficients;
        for (const StructureTerm& part : with_momenta_merged(expand_structure(term.lorentz))) {
            const std::size_t monomial = place_in(monomials_, part.factors);
            coefficients.resize(monomials_.size());
            coefficients[monomial] += part.coefficient * phase * term.coupling;
        }
    }
    for (ColourPart& part : colour_parts_) part.coefficients.resize(monomials_.size());
    find_fermion_order();
}

/// Terms that differ only in whose momentum they hold become one, with a sum of momenta.
std::vector<StructureTerm> VertexRule::with_momenta_merged(const std::vector<StructureTerm>& terms) {
    const auto add_momentum = [&](std::vector<double>& weights, int leg, double weight) {
        weights.resize(spins_.size() - 1);
        const auto slot = static_cast<std::size_t>(leg - 1);
        if (slot != open_slot_) {
            weights[input_of(slot)] += weight;
        } else {
            for (double& other : weights) other -= weight;
        }
    };
    std::vector<StructureTerm> result;
    std::map<Monomial, std::vector<double>> merged;
    for (StructureTerm term : terms) {
        const bool mergeable = std::ranges::count_if(term.factors, is_momentum) == 1 && term.coefficient.imag() == 0;
        int merged_leg = 0;
        for (IndexedSymbol& factor : term.factors) {
            if (factor.name == "Metric") std::ranges::sort(factor.indices);
            if (!is_momentum(factor)) continue;
            if (mergeable) {
                merged_leg = std::exchange(factor.indices[1], 0);
            } else {
                std::vector<double> weights;
                add_momentum(weights, factor.indices[1], 1);
                factor.indices[1] = static_cast<int>(place_in(momenta_, weights));
            }
        }
        std::ranges::sort(term.factors);
        if (mergeable) {
            add_momentum(merged[term.factors], merged_leg, term.coefficient.real());
        } else {
            result.push_back(std::move(term));
        }
    }
    for (const auto& [factors, weights] : merged) {
        Monomial& monomial = result.emplace_back(StructureTerm{1, factors}).factors;
        std::ranges::find_if(monomial, is_momentum)->indices[1] = static_cast<int>(place_in(momenta_, weights));
    }
    return result;
}

void VertexRule::find_fermion_order() {
    for (const Monomial& monomial : monomials_) {
        std::map<int, int> column_of_row;
        for (const IndexedSymbol& factor : monomial) {
            if (is_dirac_matrix(factor)) column_of_row[row_of(factor)] = factor.indices.back();
        }
        std::vector<std::size_t> order;
        for (auto [row, column] : column_of_row) {
            if (row < 0) continue;
            while (column < 0) column = column_of_row.at(column);
            order.insert(order.end(), {static_cast<std::size_t>(row - 1), static_cast<std::size_t>(column - 1)});
        }
        if (&monomial != monomials_.data() && order != fermion_order_) {
            throw InputError("a vertex whose terms join its fermions in different ways is not supported.");
        }
        fermion_order_ = order;
    }
}

int VertexRule::fermion_sign(const std::vector<LegSet>& input_fermions) const {
    // The open leg moves to the front.
    int sign = 1;
    std::vector<LegSet> ordered;
    for (const std::size_t slot : fermion_order_) {
        if (slot != open_slot_) {
            ordered.push_back(input_fermions[input_of(slot)]);
        } else if (ordered.size() % 2 == 1) {
            sign = -1;
        }
    }
    for (const LegSet fermions : input_fermions) {
        if (std::popcount(fermions) % 2 == 0) ordered.push_back(fermions);
    }
    return sign * permutation_sign(ordered);
}

void VertexRule::add_to(Wave& sum, std::span<const Complex> coefficients, const std::vector<Wave>& inputs,
                        const Momenta& momenta) const {
    const auto is_barred = [&](std::size_t slot) {
        return spins_[slot] == 2 && (std::ranges::find(fermion_order_, slot) - fermion_order_.begin()) % 2 == 0;
    };
    // psi^T C and C^-1 psi both have the components of -C psi.
    const auto barred = [](Wave spinor) {
        spinor = times_c(spinor);
        for (Complex& component : spinor) component = -component;
        return spinor;
    };
    std::vector<LorentzTensor> waves;
    for (std::size_t slot = 0; slot < spins_.size(); ++slot) {
        if (slot == open_slot_) continue;
        const Wave& wave = inputs[input_of(slot)];
        waves.push_back({{}, is_barred(slot) ? barred(wave) : wave});
        if (spins_[slot] > 1) waves.back().indices = {{static_cast<int>(slot) + 1, spins_[slot] == 2}};
    }
    for (std::size_t i = 0; i < monomials_.size(); ++i) {
        if (coefficients[i].is_zero()) continue;
        std::vector<LorentzTensor> tensors = waves;
        for (const IndexedSymbol& factor : monomials_[i]) {
            if (is_momentum(factor)) {
                const Momentum& p = momenta[factor.indices[1]];
                tensors.push_back({{{factor.indices[0], false}}, {{p.e}, {p.x}, {p.y}, {p.z}}});
            } else {
                tensors.push_back(constant_tensor(factor));
            }
        }
        Wave term = contract(std::move(tensors), coefficients[i]);
        if (spins_[open_slot_] == 2 && !is_barred(open_slot_)) term = barred(term);
        for (std::size_t k = 0; k < sum.size(); ++k) sum[k] += term[k];
    }
}

int permutation_sign(const std::vector<LegSet>& sets) {
    int swaps = 0;
    LegSet earlier = 0;
    for (const LegSet set : sets) {
        for (const std::size_t leg : legs_in(set)) swaps += std::popcount(earlier >> leg);
        earlier |= set;
    }
    return swaps % 2 == 0 ? 1 : -1;
}

}  // namespace hemera
