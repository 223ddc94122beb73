#include "jobs/fit/sample_model.hpp"

#include <algorithm>
#include <utility>

#include "jobs/fit/selected_range.hpp"
#include "numerics/density/template.hpp"

namespace hemera {

SampleModel::SampleModel(const FitCard& fit, SampleCard sample, const TableReader* table, Device& cpu)
    : card(std::move(sample)), host(cpu) {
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
    for (const Entry& observable :
         density->observables.empty() ? std::vector<Entry>() : fit.all.required("observables").members()) {
        const std::size_t column = std::ranges::find(columns, observable.name(), &DataColumn::name) - columns.begin();
        if (density->observables.contains(column)) axes.push_back(column);
    }
    is_extended = density->is_extended;

    const auto body = [&](Scope& scope) {
        log_likelihood(scope);
        if (card.is_binned) {
            Bin bin{.sides = {}, .points = 1};
            for (const std::size_t column : axes)
                bin.sides[column] = {scope.columns[column], 2 * scope.columns[column]};
            density->share_in(scope, bin);
            uncertain_templates = density->simulated_in(scope, bin).size();
        }
        return Reals{is_extended ? expected(scope) : 0};
    };
    if (card.is_binned && (axes.empty() || axes.size() != columns.size() - (card.key ? 1 : 0)))
        card.density->fail("a density of its observables alone, for a binned fit: no field of the events may enter it");
    if (const Entry* ranges = fit.all.find("ranges"); ranges != nullptr && (axes.empty() || !density->given.empty()))
        ranges->fail(
            "left out if a density is conditional or has no observable, since its yields then depend on the events");
    varies = shared_.emplace(fit, columns.size(), body, host).varies;
    if (card.is_binned) check_for_bins();
}

void SampleModel::check_for_bins() const {
    const auto first = std::ranges::find_if(templates, &Template::has_errors);
    if (first == templates.end()) return;
    if (!is_extended ||
        std::cmp_not_equal(uncertain_templates, std::ranges::count_if(templates, &Template::has_errors))) {
        throw InputError(
            "{}: a template's statistical errors can only enter a fit through sums, of which the outermost has no "
            "`fractions`. Use `yields`, or set errors = false.",
            (*first)->place);
    }
}

void SampleModel::read_density(const FitCard& fit, const TableReader* table,
                               const std::map<std::string, Intervals>& selected) {
    std::vector<DensityReader::Parameter> parameters;
    parameters.reserve(fit.parameters.size());
    for (const FitParameter& given : fit.parameters)
        parameters.push_back({given.name, given.is_fixed ? std::optional(given.value) : std::nullopt});
    for (const DerivedParameter& given : fit.derived) parameters.push_back({given.name, std::nullopt});
    DensityReader reader(fit.all, parameters, table, selected);
    density = reader.density(*card.density);
    columns = reader.columns;
    weight_columns = reader.weight_columns;
    weight_grids = reader.weight_grids;
    hypotheses = reader.hypotheses;
    templates = reader.templates;
    uses_parameter = fit.with_sources(reader.uses_parameter);
    // A plain array has no name of its own, so it serves any one observable.
    const bool is_nameless = table != nullptr && table->format() == TableFormat::npy && table->fields().size() == 1;
    if (is_nameless && columns.size() == 1 && columns[0].source.text == columns[0].name)
        columns[0].source.text = table->fields()[0].name;
}

Matrix SampleModel::gradients_of_varying(const Numbers& parameters) const {
    const SharedValues::Point point = shared_->at(parameters);
    Matrix gradients;
    for (std::size_t k = 0; k < varies.size(); ++k) {
        if (varies[k]) gradients.push_back(shared_->gradient_of(point, k));
    }
    return gradients;
}

Scope SampleModel::scope_at(const Numbers& parameters) const {
    const Numbers values = shared_values(parameters);
    return scope({values.begin(), values.end()}, Reals(columns.size()));
}

Real SampleModel::expected(Scope& scope) const {
    return scope.shared({this, "expected"}, [&] { return density->expected(scope).value_or(1); });
}

Real SampleModel::log_likelihood(Scope& scope) const {
    const Real log_density = density->log_value(scope);
    return log_density + scope.shared({this, "log_expected"}, [&] { return log(expected(scope)); });
}

}  // namespace hemera
