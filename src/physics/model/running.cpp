#include "physics/model/running.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <valarray>

#include "core/support/contracts.hpp"
#include "core/support/error.hpp"

namespace hemera {

namespace {

/// The term `factor` g^`power` c_source of d c_target / d ln g. The indices are those of the model's inputs.
struct MixingTerm {
    std::size_t target;
    std::size_t source;
    double factor;
    int power;
};

double scale_of(const ModelDefinition& model, const ModelDefinition::Input& input) {
    const auto scale = std::ranges::find_if(
        model.inputs, [&](const ModelDefinition::Input& own) { return own.is_scale && own.block == input.block; });
    HEMERA_EXPECT(scale != model.inputs.end());
    if (scale->value < 1)
        throw InputError("{} is {} GeV, where alpha_s is unknown. Give at least 1.", scale->name, scale->value);
    return scale->value;
}

MixingTerm mixing_term(const ModelDefinition& model, const Parameters& values, int flavours,
                       const ModelDefinition::Running& running) {
    const auto index_of = [&](const std::string& name) {
        const auto found = std::ranges::find(model.inputs, name, &ModelDefinition::Input::name);
        if (found == model.inputs.end())
            throw InputError("{} runs, but follows a mass in the complex-mass scheme. Do without that.", name);
        return static_cast<std::size_t>(found - model.inputs.begin());
    };
    const std::size_t target = index_of(running.target);
    const std::size_t source = index_of(running.source);
    const ModelDefinition::Input& changed = model.inputs[target];
    const ModelDefinition::Input& mixed = model.inputs[source];
    if (changed.is_fixed && !(mixed.is_fixed && mixed.value == 0))
        throw InputError("the restriction fixes {}, which runs with {}. Use one that leaves it free.", changed.name,
                         mixed.name);
    if (scale_of(model, changed) != scale_of(model, mixed))
        throw InputError("{} and {} mix, but their blocks have different scales. Give both blocks the same.",
                         changed.name, mixed.name);
    const std::complex<double> value = values.evaluate(running.formula);
    if (value.imag() != 0)
        throw InputError("the running of {} with {} is complex. Split it into real parts.", changed.name, mixed.name);
    const double beta_0 = 11 - 2.0 * flavours / 3;
    return {target, source, -16 * std::numbers::pi * std::numbers::pi / beta_0 * value.real(),
            running.strong_power - 2};
}

/// Takes Runge-Kutta steps of the fourth order in ln g. There are enough for an error near 1e-12.
std::valarray<double> solved(std::valarray<double> c, const std::vector<MixingTerm>& terms, double first_alpha_s,
                             double last_alpha_s) {
    constexpr int steps = 1000;
    const auto slope = [&](double log_g, const std::valarray<double>& at) {
        std::valarray<double> result(at.size());
        const double g = std::exp(log_g);
        for (const MixingTerm& term : terms)
            result[term.target] += term.factor * (term.power == 0 ? 1 : std::pow(g, term.power)) * at[term.source];
        return result;
    };
    const double first = std::log(4 * std::numbers::pi * first_alpha_s) / 2;
    const double h = std::log(last_alpha_s / first_alpha_s) / (2 * steps);
    for (int step = 0; step < steps; ++step) {
        const double log_g = first + step * h;
        const std::valarray<double> k1 = slope(log_g, c);
        const std::valarray<double> k2 = slope(log_g + h / 2, c + h / 2 * k1);
        const std::valarray<double> k3 = slope(log_g + h / 2, c + h / 2 * k2);
        const std::valarray<double> k4 = slope(log_g + h, c + h * k3);
        c += h / 6 * (k1 + 2.0 * k2 + 2.0 * k3 + k4);
    }
    return c;
}

double angle_of_node(std::size_t index) {
    return std::numbers::pi * (static_cast<double>(index) + 0.5) / AlphaSSeries::length;
}

}  // namespace

std::vector<ModelDefinition::Input> evolved_inputs(const ModelDefinition& model, const Parameters& values, int flavours,
                                                   const AlphaSAtScale& alpha_s_at, double alpha_s) {
    std::map<double, std::vector<MixingTerm>> terms_by_scale;
    for (const ModelDefinition::Running& running : model.running) {
        const MixingTerm term = at_place(running.place, [&] { return mixing_term(model, values, flavours, running); });
        terms_by_scale[scale_of(model, model.inputs[term.target])].push_back(term);
    }
    std::vector<ModelDefinition::Input> inputs = model.inputs;
    std::valarray<double> c(inputs.size());
    for (std::size_t i = 0; i < inputs.size(); ++i) c[i] = inputs[i].value;
    // Inputs at different scales do not mix, so they can be evolved one group after the other.
    for (const auto& [scale, terms] : terms_by_scale) {
        const double first_alpha_s = alpha_s_at(scale);
        if (!(first_alpha_s > 0)) throw InputError("the model's couplings run with aS, which is 0. Give it a value.");
        c = solved(std::move(c), terms, first_alpha_s, alpha_s);
    }
    for (std::size_t i = 0; i < inputs.size(); ++i) inputs[i].value = c[i];
    return inputs;
}

double AlphaSSeries::node(std::size_t index) {
    return least * std::pow(greatest / least, (1 + std::cos(angle_of_node(index))) / 2);
}

AlphaSSeries AlphaSSeries::through(const std::vector<std::complex<double>>& values_at_nodes) {
    HEMERA_EXPECT(values_at_nodes.size() == length);
    AlphaSSeries series{std::vector<std::complex<double>>(length)};
    for (std::size_t order = 0; order < length; ++order) {
        for (std::size_t i = 0; i < length; ++i) {
            series.coefficients[order] += values_at_nodes[i] * std::cos(static_cast<double>(order) * angle_of_node(i)) *
                                          ((order == 0 ? 1.0 : 2.0) / length);
        }
    }
    return series;
}

}  // namespace hemera
