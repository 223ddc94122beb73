#include "jobs/fit/sample_model.hpp"

#include <algorithm>

#include "jit/ir/derivative.hpp"
#include "jit/ir/interpreter.hpp"
#include "jit/ir/layout.hpp"
#include "jobs/fit/selected_range.hpp"

namespace hemera {

namespace {

/// The columns of a kernel that runs on the host for a single point of the fit.
struct HostColumns : Layout {
    HostColumns(std::size_t parameter_count, std::size_t factor_count, std::size_t result_count)
        : parameters(columns(Reals(parameter_count))),
          factors(columns(Reals(factor_count))),
          results(columns(Reals(result_count))) {}

    Columns<Reals> parameters;
    Columns<Reals> factors;
    Columns<Reals> results;
};

Numbers run_once(const jit::Kernel& kernel, const Numbers& parameters, const Numbers& factors,
                 std::size_t result_count) {
    const HostColumns columns(parameters.size(), factors.size(), result_count);
    Batch batch(columns.size(), 1);
    for (std::size_t i = 0; i < parameters.size(); ++i) batch[columns.parameters[i]][0] = parameters[i];
    for (std::size_t i = 0; i < factors.size(); ++i) batch[columns.factors[i]][0] = factors[i];
    jit::interpret(kernel, batch, {});
    Numbers results(result_count);
    for (std::size_t i = 0; i < result_count; ++i) results[i] = batch[columns.results[i]][0];
    return results;
}

}  // namespace

SampleModel::SampleModel(const FitCard& fit, const SampleCard& sample, const TableReader* table)
    : card(sample), parameters_(fit.parameters.size()) {
    // The density is read twice if `select` narrows a range, since only a first reading tells which observables it has.
    read_density(fit, table, {});
    std::map<std::string, Intervals> selected;
    for (const std::size_t index : density->observables) {
        const auto [intervals, warnings] = selected_range(card.selection, columns, index, table);
        if (intervals != columns[index].selected) selected[columns[index].name] = intervals;
        selection_warnings.insert(selection_warnings.end(), warnings.begin(), warnings.end());
    }
    if (!selected.empty()) read_density(fit, table, selected);
    if (card.key) columns.push_back({"the key", *card.key});

    // The parameters come first in both kernels, so their columns are known before the number of shared values is.
    const Columns<Reals> parameter_columns = HostColumns(parameters_, 0, 0).parameters;
    values_kernel_ = jit::trace([&] {
        const Reals parameters = parameter_columns.read();
        Reals free;
        for (std::size_t i = 0; i < parameters_; ++i) {
            if (!fit.parameters[i].is_fixed) free.push_back(parameters[i]);
        }
        const Reals shared = trace_shared(parameters);
        HostColumns(parameters_, 0, shared.size()).results.write(shared);
        varies.clear();
        for (const Real& value : shared) varies.push_back(jit::depends_on(value, free));
    });
    chain_rule_kernel_ = jit::trace([&] {
        const Reals parameters = parameter_columns.read();
        const Reals shared = trace_shared(parameters);
        const HostColumns host(parameters_, shared.size(), parameters_);
        Real sum = 0;
        for (std::size_t k = 0; k < shared.size(); ++k) sum += varies[k] ? host.factors[k].read() * shared[k] : 0;
        host.results.write(jit::gradient(sum, parameters));
    });
}

void SampleModel::read_density(const FitCard& fit, const TableReader* table,
                               const std::map<std::string, Intervals>& selected) {
    std::vector<DensityReader::Parameter> parameters;
    parameters.reserve(fit.parameters.size());
    for (const FitParameter& given : fit.parameters)
        parameters.push_back({given.name, given.is_fixed ? std::optional(given.value) : std::nullopt});
    DensityReader reader(fit.all, parameters, table, selected);
    density = reader.density(*card.density);
    columns = reader.columns;
    weight_columns = reader.weight_columns;
    weight_grids = reader.weight_grids;
    hypotheses = reader.hypotheses;
    uses_parameter = reader.uses_parameter;
    // A plain array has no name of its own, so it serves any one observable.
    const bool is_nameless = table != nullptr && table->format() == TableFormat::npy && table->fields().size() == 1;
    if (is_nameless && columns.size() == 1 && columns[0].source.text == columns[0].name)
        columns[0].source.text = table->fields()[0].name;
}

Reals SampleModel::trace_shared(const Reals& parameters) {
    // No shared value depends on the event, so its columns are never loaded. They need only differ from the kernel's
    // own.
    constexpr std::size_t first_event_column = 1 << 30;
    Scope finder{parameters, Layout(first_event_column).columns(Reals(columns.size())).read()};
    const std::optional<Real> expected = density->expected(finder);
    is_extended = expected.has_value();
    Reals shared = parameters;
    shared.push_back(expected.value_or(0));
    slots_.clear();
    finder.sharer = [&](Scope::Key key, const Scope::Compute& compute) {
        const Real value = compute();
        if (value.is_constant() || jit::depends_on(value, finder.columns)) return value;
        slots_[key] = std::ranges::find(shared, value.ref(), &Real::ref) - shared.begin();
        if (slots_[key] == shared.size()) shared.push_back(value);
        return value;
    };
    log_likelihood(finder);
    return shared;
}

Numbers SampleModel::shared_values(const Numbers& parameters) const {
    HEMERA_EXPECT(parameters.size() == parameters_);
    return run_once(values_kernel_, parameters, {}, varies.size());
}

Numbers SampleModel::gradient_of_sum(const Numbers& parameters, const Numbers& factors) const {
    HEMERA_EXPECT(parameters.size() == parameters_ && factors.size() == varies.size());
    return run_once(chain_rule_kernel_, parameters, factors, parameters_);
}

std::vector<Numbers> SampleModel::gradients_of_varying(const Numbers& parameters) const {
    std::vector<Numbers> gradients;
    for (std::size_t k = 0; k < varies.size(); ++k) {
        Numbers unit(varies.size());
        unit[k] = 1;
        if (varies[k]) gradients.push_back(gradient_of_sum(parameters, unit));
    }
    return gradients;
}

Scope SampleModel::scope(Reals shared, Reals event) const {
    Reals parameters(shared.begin(), shared.begin() + static_cast<std::ptrdiff_t>(parameters_));
    return {std::move(parameters), std::move(event),
            [this, shared = std::move(shared)](Scope::Key key, const Scope::Compute& compute) {
                const auto slot = slots_.find(key);
                return slot != slots_.end() ? shared[slot->second] : compute();
            }};
}

Real SampleModel::log_likelihood(Scope& scope) const {
    const Real log_density = density->log_value(scope);
    return log_density +
           scope.shared({this, "log_expected"}, [&] { return log(density->expected(scope).value_or(1)); });
}

}  // namespace hemera
