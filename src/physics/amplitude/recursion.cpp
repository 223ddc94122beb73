#include "physics/amplitude/recursion.hpp"

#include <algorithm>
#include <utility>

#include "core/support/error.hpp"
#include "physics/amplitude/running_factor.hpp"
#include "physics/model/complex_masses.hpp"

namespace hemera {

namespace {

constexpr std::size_t shared_terms_per_call = 12;

/// Weights of 1 and -1 become constants, which cost nothing. Others become parameters, which stay out of the source.
Complex traced(RecursionPlan::Number z) {
    const auto part = [](double x) { return std::abs(x) == 1 ? Real(x) : parameter(x); };
    return {part(z.real()), part(z.imag())};
}

Tile unless_zero(Tile tile) {
    if (std::ranges::all_of(tile, &Complex::is_zero)) tile.clear();
    return tile;
}

Tile combined(const Tile& states, const std::vector<Complex>& coefficients) {
    Tile sum(states.size() / coefficients.size());
    for (std::size_t i = 0; i < states.size(); ++i) sum[i % sum.size()] += coefficients[i / sum.size()] * states[i];
    return sum;
}

void require_known_propagator(const Particle& particle, const Model& model) {
    if (particle.spin == 4 && (particle.mass == 0 || particle.propagator != nullptr)) {
        throw InputError(
            "an internal {0} of spin 3/2 needs a mass and the usual propagator. Change the model, or leave it out with "
            "'/ {0}'.",
            particle.name);
    }
    if (model.has_complex_masses() && particle.propagator != nullptr && particle.width != 0) {
        throw InputError(
            "the model's own propagator of {} cannot have a complex mass. Do without the complex-mass scheme, or set "
            "the width to 0.",
            particle.name);
    }
}

}  // namespace

/// The body of a product's routine. It adds the product of the currents to a tile, for each state of the inner legs.
class BerendsGieleRecursion::ProductOfTiles {
  public:
    struct Input {
        int spin;
        LegSet inner_legs;
    };

    /// If `rule` is null there is no vertex: the two inputs are contracted with each other, which gives whole diagrams.
    ProductOfTiles(const VertexRule* rule, std::vector<Input> inputs, const Tiling& tiling)
        : rule_(rule), inputs_(std::move(inputs)) {
        LegSet all_inner;
        for (const Input& input : inputs_) all_inner |= input.inner_legs;
        for (const SpinState state : tiling.states_of(all_inner)) {
            std::vector<std::size_t>& places = places_.emplace_back();
            for (const Input& input : inputs_) places.push_back(tiling.place_of(state, input.inner_legs));
        }
    }

    Tile operator()(const Tile& total, const Factors& factors) const {
        const std::size_t size = rule_ != nullptr ? component_count(rule_->open_spin()) : 1;
        HEMERA_EXPECT(total.size() == size * places_.size() && factors.currents.size() == inputs_.size());
        Tile result;
        result.reserve(total.size());
        for (std::size_t state = 0; state < places_.size(); ++state) {
            std::vector<Wavefunction> currents;
            currents.reserve(inputs_.size());
            for (std::size_t i = 0; i < inputs_.size(); ++i)
                currents.push_back(state_in(factors.currents[i], places_[state][i], component_count(inputs_[i].spin)));
            Wavefunction sum = state_in(total, state, size);
            if (rule_ != nullptr) {
                rule_->add_to(sum, factors.coefficients, currents, factors.momenta);
            } else {
                sum[0] += factors.coefficients[0] * invariant_product(inputs_[0].spin, currents[0], currents[1]);
            }
            append_state(result, sum);
        }
        return result;
    }

  private:
    const VertexRule* rule_;
    std::vector<Input> inputs_;
    /// For each state of the result, the place of the matching state in each input's tile.
    std::vector<std::vector<std::size_t>> places_;
};

BerendsGieleRecursion::BerendsGieleRecursion(const RecursionPlan& plan, const Tiling& tiling, AmplitudeOptions options,
                                             Momenta momenta, Real alpha_s)
    : plan_(plan),
      skeleton_(plan.skeleton),
      tiling_(tiling),
      options_(std::move(options)),
      kinematics_(aligned(std::move(momenta)), skeleton_.incoming),
      alpha_s_(alpha_s),
      strong_ratio_(sqrt(alpha_s * parameter(skeleton_.model->alpha_s() > 0 ? 1 / skeleton_.model->alpha_s() : 0))),
      least_strong_power_(skeleton_.least_strong_power()),
      tiles_(plan.currents.size()),
      sum_routine_(add_weighted) {}

Tile BerendsGieleRecursion::add_weighted(Tile total, const std::vector<WeightedTile>& terms) {
    for (const WeightedTile& term : terms) {
        for (std::size_t i = 0; i < total.size(); ++i) total[i] += term.weight * term.tile[i];
    }
    return total;
}

int BerendsGieleRecursion::z_direction(LegIndex leg) const {
    if (!options_.has_beams_along_z || skeleton_.incoming != 2 || leg.value() >= 2) return 0;
    return leg.value() == 0 ? 1 : -1;
}

Momenta BerendsGieleRecursion::aligned(Momenta momenta) const {
    HEMERA_EXPECT(momenta.size() == skeleton_.legs.size());
    for (LegIndex leg; z_direction(leg) != 0; ++leg) momenta[leg].x = momenta[leg].y = 0;
    return momenta;
}

int BerendsGieleRecursion::strong_power(const Product& closure) const {
    int power = 0;
    for (const RecursionPlan::Source& input : closure.inputs) power += skeleton_.currents[input.current].strong_power;
    return power;
}

std::uint64_t BerendsGieleRecursion::key_of(std::size_t index, SpinState outer, LegSet legs) const {
    return index << 32 | tiling_.place_of(outer, legs);
}

Real BerendsGieleRecursion::common_factor() const {
    return parameter(std::abs(plan_.amplitudes.at(0).scale)) * pow(strong_ratio_, least_strong_power_);
}

std::vector<Tile> BerendsGieleRecursion::amplitudes(SpinState outer, const std::set<std::size_t>& groups) {
    HEMERA_EXPECT(tiling_.place_of(outer, tiling_.inner_legs()) == 0);
    const std::size_t size = tiling_.state_count(tiling_.inner_legs());
    shared_closures_.clear();
    std::vector<Tile> result;
    result.reserve(plan_.amplitudes.size());
    for (RecursionPlan::Coordinate coordinate : plan_.amplitudes) {
        std::erase_if(coordinate.terms, [&](const RecursionPlan::Term& term) {
            return !groups.empty() && !groups.contains(plan_.products[term.product].group);
        });
        result.emplace_back(sum(coordinate.terms, outer, size)).resize(size);
    }
    return result;
}

const Momenta& BerendsGieleRecursion::vertex_momenta(const Product& product) {
    const VertexRule* rule = product.rule;
    std::vector<LegSet> legs;
    legs.reserve(product.inputs.size());
    for (const RecursionPlan::Source& input : product.inputs) legs.push_back(legs_of(input));
    const auto [entry, is_new] = vertex_momenta_.try_emplace({rule, legs});
    if (!is_new) return entry->second;

    Momenta of_inputs;
    of_inputs.reserve(legs.size());
    for (const LegSet input : legs) of_inputs.push_back(kinematics_.momentum_of(input));
    const auto body = [rule](const Momenta& inputs) { return rule->momenta_from(inputs); };
    return entry->second = vertex_momentum_routines_.try_emplace(rule, body).first->second(of_inputs);
}

const InternalLine& BerendsGieleRecursion::line_of(CurrentIndex current) {
    if (const auto known = lines_.find(current); known != lines_.end()) return known->second;
    const Particle& particle = skeleton_.particle(current);
    const Denominator denominator = Denominator::of(skeleton_, current, options_.widths);
    const Momentum& momentum = kinematics_.momentum_of(denominator.legs);
    const auto custom_width = [&] { return parameter(particle.propagator != nullptr ? denominator.width : 0); };
    if (options_.always_on_peak == particle.pdg || options_.always_on_peak == particle.anti) {
        const Real own_mass = sqrt(momentum.mass_squared());
        return lines_[current] = {.momentum = momentum,
                                  .mass = {particle.mass < 0 ? -own_mass : own_mass},
                                  .inverse_mass_squared = {1 / momentum.mass_squared()},
                                  .inverse_denominator = {0, -1 / (own_mass * parameter(denominator.width))},
                                  .width = custom_width()};
    }
    const auto [inverse, is_new] = inverse_denominators_.try_emplace(denominator);
    if (is_new) {
        inverse->second = options_.inverse_denominator ? options_.inverse_denominator(denominator)
                                                       : kinematics_.inverse_of(denominator);
    }
    const Real width = custom_width();
    const std::complex<double> mass =
        complex_mass(particle.mass, skeleton_.model->has_complex_masses() ? particle.width / particle.widening : 0);
    const std::complex<double> over_mass_squared = mass == 0.0 ? 0 : 1.0 / (mass * mass);
    return lines_[current] = {
               .momentum = momentum,
               .mass = {parameter(mass.real()), parameter(mass.imag())},
               .inverse_mass_squared = {parameter(over_mass_squared.real()), parameter(over_mass_squared.imag())},
               .inverse_denominator = inverse->second,
               .width = width};
}

Complex BerendsGieleRecursion::coefficient_of(const Product& product, std::size_t monomial,
                                              RecursionPlan::Number weight) {
    const Complex constant = traced(weight * product.coefficients[monomial]);
    const std::optional<std::size_t> running = product.rule->running_of(monomial);
    if (!running || constant.is_zero()) return constant;
    const auto [factor, is_new] = running_factors_.try_emplace(*running);
    if (is_new) factor->second = running_factor(skeleton_.model->running_factor(*running), alpha_s_);
    return constant * factor->second;
}

const Tile& BerendsGieleRecursion::all_states_of(CurrentIndex current) {
    const LegIndex leg = skeleton_.currents[current].legs.first();
    const auto [entry, is_new] = external_states_.try_emplace(leg);
    Tile& states = entry->second;
    if (!is_new) return states;

    const Momentum& p = kinematics_.external(leg);
    if (options_.longitudinal_leg == std::optional(leg)) {
        const Momentum direction = p * (1 / p.e);
        return states = {{direction.e}, {direction.x}, {direction.y}, {direction.z}, {}, {}, {}, {}};
    }
    const Particle& particle = skeleton_.particle(current);
    const auto combination = options_.combined_states.find(leg);
    const bool is_combined = combination != options_.combined_states.end();
    const ExternalStates kind{
        .spin = particle.spin,
        .helicities = is_combined ? Polarisation().helicities(particle) : skeleton_.helicities(leg),
        .is_incoming = leg.value() < skeleton_.incoming,
        .z_direction = z_direction(leg)};
    const auto body = [kind, may_cross = options_.has_crossed_legs](const Momentum& momentum, Real mass, Real unit) {
        // The spinors u and v turn into each other if the mass changes its sign.
        const Real sign = may_cross ? select(momentum.e < 0, -1, 1) : 1;
        Tile all;
        for (const Wavefunction& state : kind.wavefunctions(momentum * sign, mass * sign)) append_state(all, state);
        for (Complex& component : all) component = unit * component;
        return all;
    };
    ExternalRoutine& routine = external_routines_.try_emplace(kind, body).first->second;
    const Real mass = options_.leg_masses.empty() ? parameter(particle.mass) : options_.leg_masses[leg];
    states = routine(p, mass, leg.value() < 4 ? 1 : options_.state_unit);
    return is_combined ? states = combined(states, combination->second) : states;
}

Tile BerendsGieleRecursion::external(CurrentIndex current, SpinState outer) {
    const Tile& states = all_states_of(current);
    const LegIndex leg = skeleton_.currents[current].legs.first();
    if (tiling_.inner_legs().contains(leg)) return states;
    return unless_zero(state_in(states, outer[leg], component_count(skeleton_.particle(current).spin)));
}

const Tile& BerendsGieleRecursion::tile(RecursionPlan::Source source, SpinState outer) {
    const Current& current = skeleton_.currents[source.current];
    const auto [entry, is_new] = tiles_[source.current].try_emplace(key_of(source.coordinate, outer, current.legs));
    Tile& result = entry->second;
    if (!is_new) return result;
    if (current.kind == Current::Kind::external) return result = external(source.current, outer);
    const std::size_t states = tiling_.state_count(current.legs & tiling_.inner_legs());
    result = sum(plan_.currents[source.current][source.coordinate].terms, outer,
                 component_count(skeleton_.particle(source.current).spin) * states);
    if (current.kind != Current::Kind::amputated && !result.empty()) result = propagated(source.current, result);
    return result;
}

Tile BerendsGieleRecursion::propagated(CurrentIndex current, const Tile& amputated) {
    const Particle& particle = skeleton_.particle(current);
    require_known_propagator(particle, *skeleton_.model);
    PropagatorRule rule{.spin = particle.spin};
    if (const Polarisation& polarisation = skeleton_.currents[current].polarisation; polarisation.is_set()) {
        rule.helicities = polarisation.helicities(particle);
    } else if (particle.propagator != nullptr) {
        rule.model = skeleton_.model;
        rule.custom = particle.propagator;
        rule.is_particle = particle.spin == 2 && particle.pdg > particle.anti;
    }
    const auto body = [rule](const InternalLine& line, const Tile& input) { return rule.apply(line, input); };
    return propagator_routines_.try_emplace(rule, body).first->second(line_of(current), amputated);
}

Tile BerendsGieleRecursion::sum(std::span<const RecursionPlan::Term> terms, SpinState outer, std::size_t size) {
    // A product with several uses is computed once and then added. Any other goes straight into the sum.
    Tile total = sum_of_shared_terms(terms, outer, size);
    for (const RecursionPlan::Term& term : terms) {
        const Product& product = plan_.products[term.product];
        if (product.is_added_in_place()) total = add_product(std::move(total), product, term.weight, outer, size);
    }
    return total;
}

Tile BerendsGieleRecursion::sum_of_shared_terms(std::span<const RecursionPlan::Term> terms, SpinState outer,
                                                std::size_t size) {
    struct SharedTerm {
        RecursionPlan::Number weight;
        const Tile* tile;
    };
    std::vector<SharedTerm> shared;
    shared.reserve(terms.size());
    for (const RecursionPlan::Term& term : terms) {
        const Product& product = plan_.products[term.product];
        if (product.is_added_in_place()) continue;
        auto& known = product.is_closure() ? shared_closures_ : shared_fusions_;
        const auto [entry, is_new] = known.try_emplace(key_of(term.product, outer, plan_.legs_of(product)));
        Tile& value = entry->second;
        if (is_new) value = add_product(sum(product.carried, outer, size), product, 1, outer, size);
        if (!value.empty()) shared.push_back({term.weight, &value});
    }
    // Each pattern of signs needs a routine of its own, and sorting leaves fewer patterns.
    std::ranges::stable_sort(shared, {},
                             [](const SharedTerm& term) { return std::pair(term.weight != 1.0, term.weight != -1.0); });
    Tile total;
    for (std::size_t first = 0; first < shared.size(); first += shared_terms_per_call) {
        std::vector<WeightedTile> part;
        part.reserve(std::min(shared_terms_per_call, shared.size() - first));
        for (std::size_t i = first; i < std::min(first + shared_terms_per_call, shared.size()); ++i)
            part.push_back({traced(shared[i].weight), *shared[i].tile});
        total.resize(size);
        total = unless_zero(sum_routine_(total, part));
    }
    return total;
}

Tile BerendsGieleRecursion::add_product(Tile total, const Product& product, RecursionPlan::Number weight,
                                        SpinState outer, std::size_t size) {
    Factors factors;
    factors.currents.reserve(product.inputs.size());
    for (const RecursionPlan::Source& input : product.inputs) {
        if (factors.currents.emplace_back(tile(input, outer)).empty()) return total;
    }
    if (product.is_closure()) {
        factors.coefficients = {pow(strong_ratio_, strong_power(product) - least_strong_power_) * traced(weight)};
    } else {
        for (std::size_t monomial = 0; monomial < product.coefficients.size(); ++monomial)
            factors.coefficients.push_back(coefficient_of(product, monomial, weight));
        if (product.rule->has_momenta()) factors.momenta = vertex_momenta(product);
    }
    total.resize(size);
    return unless_zero(product_routine(product)(total, factors));
}

BerendsGieleRecursion::ProductRoutine& BerendsGieleRecursion::product_routine(const Product& product) {
    std::vector<LegSet> inner;
    inner.reserve(product.inputs.size());
    for (const RecursionPlan::Source& input : product.inputs) inner.push_back(legs_of(input) & tiling_.inner_legs());
    const auto spin_of = [&](std::size_t input) { return skeleton_.particle(product.inputs[input].current).spin; };
    const std::tuple key(product.rule, product.is_closure() ? spin_of(0) : product.rule->open_spin(), inner);
    if (const auto known = product_routines_.find(key); known != product_routines_.end()) return known->second;

    std::vector<ProductOfTiles::Input> inputs;
    inputs.reserve(inner.size());
    for (std::size_t i = 0; i < inner.size(); ++i) inputs.push_back({spin_of(i), inner[i]});
    return product_routines_.try_emplace(key, ProductOfTiles(product.rule, std::move(inputs), tiling_)).first->second;
}

}  // namespace hemera
