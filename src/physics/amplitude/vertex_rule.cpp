#include "physics/amplitude/vertex_rule.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "physics/amplitude/traced_structure.hpp"

namespace hemera {

namespace {

/// This last factor of a monomial keeps the terms of a running coupling apart from all others. It is no tensor.
constexpr const char* running_symbol = "Running";

/// Gives the value's place in the list, to which it is appended if it is new.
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
    return std::ranges::count(
               std::array<std::string_view, 7>{"Gamma", "Gamma5", "ProjM", "ProjP", "Identity", "Sigma", "C"},
               symbol.name) > 0;
}
int row_of(const IndexedSymbol& matrix) {
    return matrix.indices[matrix.indices.size() - 2];
}

}  // namespace

VertexRule::VertexRule(const Model& model, const std::vector<const Vertex*>& vertices, std::size_t open_slot)
    : model_(model), vertex_(*vertices[0]), place_("in the model's vertex"), open_slot_(open_slot) {
    HEMERA_EXPECT(open_slot < vertex_.particles.size());
    for (const int pdg : vertex_.particles) {
        Polarisation().helicities(model.particle(pdg));  // This throws if the spin is not supported.
        spins_.push_back(model.particle(pdg).spin);
        place_ += " " + model.particle(pdg).name;
    }
    at_place(place_, [&] {
        StructureExpander expander(model);
        std::vector<Monomial> colours;
        for (const Vertex* vertex : vertices) {
            if (!vertex->fault.empty()) throw InputError("{}", vertex->fault);
            for (const Vertex::Term& term : vertex->terms) add_term(term, expander, colours);
        }
        scalars_ = std::move(expander.scalars);
        for (std::size_t slot = 0; slot < spins_.size() && !scalars_.empty(); ++slot)
            slot_momenta_.push_back(place_in(momenta_, weights_of_slot(static_cast<int>(slot) + 1)));
        for (ColourPart& part : colour_parts_) part.coefficients.resize(monomials_.size());
        align_fermion_orders();
    });
}

void VertexRule::add_term(const Vertex::Term& term, StructureExpander& expander, std::vector<Monomial>& colours) {
    if (term.lorentz == "external")
        throw InputError("its Lorentz structure is in another language, which is not supported.");
    std::vector<int> representations;
    std::ranges::transform(vertex_.particles, std::back_inserter(representations),
                           [&](int pdg) { return model_.particle(pdg).colour; });
    std::vector<StructureTerm> parts =
        at_place(excerpt(term.lorentz), [&] { return with_momenta_merged(expander(term.lorentz)); });
    for (StructureTerm& part : parts) {
        if (term.running) part.factors.push_back({running_symbol, {static_cast<int>(*term.running)}});
    }
    for (const StructureTerm& colour_term : expander(term.colour)) {
        const auto [tensor, phase] =
            at_place(excerpt(term.colour), [&] { return vertex_colour(colour_term, representations); });
        const std::size_t colour = place_in(colours, colour_term.factors);
        if (colour == colour_parts_.size()) colour_parts_.push_back({tensor, {}});
        std::vector<std::complex<double>>& coefficients = colour_parts_[colour].coefficients;
        for (const StructureTerm& part : parts) {
            const std::size_t monomial = place_in(monomials_, part.factors);
            coefficients.resize(monomials_.size());
            coefficients[monomial] += part.coefficient * phase * term.coupling;
        }
    }
}

std::optional<std::size_t> VertexRule::running_of(std::size_t monomial) const {
    const Monomial& factors = monomials_[monomial];
    if (factors.empty() || factors.back().name != running_symbol) return std::nullopt;
    return factors.back().indices[0];
}

std::vector<double> VertexRule::weights_of_slot(int number) const {
    if (number < 1 || number > std::ssize(spins_)) throw InputError("there is no particle number {}.", number);
    const auto slot = static_cast<std::size_t>(number - 1);
    std::vector<double> weights(spins_.size() - 1, slot == open_slot_ ? -1 : 0);
    if (slot != open_slot_) weights[input_of(slot)] = 1;
    return weights;
}

Momenta VertexRule::momenta_from(const Momenta& of_inputs) const {
    HEMERA_EXPECT(of_inputs.size() + 1 == spins_.size());
    Momenta result;
    for (const std::vector<double>& weights : momenta_) {
        Momentum& total = result.emplace_back();
        for (std::size_t i = 0; i < weights.size(); ++i) total += of_inputs[i] * weights[i];
    }
    return result;
}

std::vector<StructureTerm> VertexRule::with_momenta_merged(const std::vector<StructureTerm>& terms) {
    const auto add_momentum = [&](std::vector<double>& weights, int leg, double weight) {
        weights.resize(spins_.size() - 1);
        for (auto sum = weights.begin(); const double own : weights_of_slot(leg)) *sum++ += weight * own;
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
                factor.indices[1] = static_cast<int>(place_in(momenta_, weights_of_slot(factor.indices[1])));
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

std::vector<std::size_t> VertexRule::fermion_order_of(const Monomial& monomial) const {
    std::map<int, int> column_of_row;
    for (const IndexedSymbol& factor : monomial) {
        if (is_dirac_matrix(factor)) column_of_row[row_of(factor)] = factor.indices.back();
    }
    // Each chain of Dirac matrices is followed from its open row, through the summed indices, to its open column.
    std::vector<std::size_t> order;
    for (auto [row, column] : column_of_row) {
        if (row < 0) continue;
        for (std::size_t steps = 0; column < 0 && column_of_row.contains(column) && steps < monomial.size(); ++steps)
            column = column_of_row[column];
        order.insert(order.end(), {static_cast<std::size_t>(row - 1), static_cast<std::size_t>(column - 1)});
    }
    std::vector<std::size_t> fermions;
    for (std::size_t slot = 0; slot < spins_.size(); ++slot) {
        if (spins_[slot] % 2 == 0) fermions.push_back(slot);
    }
    if (!std::ranges::is_permutation(order, fermions))
        throw InputError("its Dirac matrices do not lead from one fermion to another.");
    return order;
}

void VertexRule::align_fermion_orders() {
    const auto sign_of = [](const std::vector<std::size_t>& order) {
        std::vector<LegSet> sets;
        std::ranges::transform(order, std::back_inserter(sets),
                               [](std::size_t slot) { return LegSet::of(LegIndex(slot)); });
        return permutation_sign(sets);
    };
    for (std::size_t i = 0; i < monomials_.size(); ++i) {
        fermion_orders_.push_back(fermion_order_of(monomials_[i]));
        for (ColourPart& part : colour_parts_)
            part.coefficients[i] *= sign_of(fermion_orders_[i]) * sign_of(fermion_orders_[0]);
    }
}

int VertexRule::fermion_sign(const std::vector<LegSet>& input_fermions) const {
    // The open slot is moved to the front, past the fermions before it. A bosonic input holds an even number of
    // fermions, so it may stand anywhere.
    int sign = 1;
    std::vector<LegSet> ordered;
    for (const std::size_t slot : fermion_orders_[0]) {
        if (slot != open_slot_) {
            ordered.push_back(input_fermions[input_of(slot)]);
        } else if (ordered.size() % 2 == 1) {
            sign = -1;
        }
    }
    for (const LegSet fermions : input_fermions) {
        if (fermions.size() % 2 == 0) ordered.push_back(fermions);
    }
    return sign * permutation_sign(ordered);
}

Wavefunction VertexRule::value_of(std::size_t monomial, Complex coefficient, const std::vector<Wavefunction>& inputs,
                                  const Momenta& momenta) const {
    const std::vector<std::size_t>& order = fermion_orders_[monomial];
    const auto is_barred = [&](std::size_t slot) {
        return spins_[slot] % 2 == 0 && (std::ranges::find(order, slot) - order.begin()) % 2 == 0;
    };
    // The barred spinor psi^T C has the components of -C psi. So has C^-1 psi, which turns a row back into a column.
    const auto barred = [](Wavefunction spinor) {
        spinor = times_c(spinor);
        for (Complex& component : spinor) component = -component;
        return spinor;
    };
    const auto indices_of = [&](std::size_t slot) {
        const int number = static_cast<int>(slot) + 1;
        return LorentzTensor::indices_of(spins_[slot], number, 1000 + number, 2000 + number);
    };
    std::vector<LorentzTensor> tensors;
    tensors.reserve(inputs.size() + monomials_[monomial].size());
    std::vector<StructureLeg> legs;
    for (std::size_t slot = 0; slot < spins_.size(); ++slot) {
        const Particle& particle = model_.particle(vertex_.particles[slot]);
        if (!scalars_.empty()) legs.push_back({momenta[slot_momenta_[slot]], particle.mass, particle.width});
        if (slot == open_slot_) continue;
        const Wavefunction& input = inputs[input_of(slot)];
        tensors.push_back({indices_of(slot), is_barred(slot) ? barred(input) : input});
    }
    for (const IndexedSymbol& factor : monomials_[monomial]) {
        if (factor.name == StructureExpander::scalar_symbol) {
            tensors.push_back({{}, trace_structure(scalars_[factor.indices[0]], model_, legs).in_order({})});
        } else if (factor.name != running_symbol) {
            tensors.push_back(is_momentum(factor) ? LorentzTensor::of(momenta[factor.indices[1]], factor.indices[0])
                                                  : constant_tensor(factor));
        }
    }
    const Wavefunction term = contract(std::move(tensors), coefficient).in_order(indices_of(open_slot_));
    return spins_[open_slot_] % 2 == 0 && !is_barred(open_slot_) ? barred(term) : term;
}

void VertexRule::add_to(Wavefunction& sum, std::span<const Complex> coefficients,
                        const std::vector<Wavefunction>& inputs, const Momenta& momenta) const {
    HEMERA_EXPECT(coefficients.size() == monomials_.size() && momenta.size() == momenta_.size());
    HEMERA_EXPECT(inputs.size() + 1 == spins_.size() && sum.size() == component_count(open_spin()));
    const auto vanishes = [](const Wavefunction& input) { return std::ranges::all_of(input, &Complex::is_zero); };
    if (std::ranges::any_of(inputs, vanishes)) return;
    for (std::size_t i = 0; i < monomials_.size(); ++i) {
        if (coefficients[i].is_zero()) continue;
        const Wavefunction term = at_place(place_, [&] { return value_of(i, coefficients[i], inputs, momenta); });
        for (std::size_t k = 0; k < sum.size(); ++k) sum[k] += term[k];
    }
}

int permutation_sign(const std::vector<LegSet>& sets) {
    std::size_t swaps = 0;
    LegSet earlier;
    for (const LegSet set : sets) {
        for (const LegIndex leg : set) swaps += (earlier - LegSet::below(leg)).size();
        earlier |= set;
    }
    return swaps % 2 == 0 ? 1 : -1;
}

}  // namespace hemera
