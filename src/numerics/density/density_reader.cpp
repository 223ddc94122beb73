#include "numerics/density/density_reader.hpp"

#include <algorithm>
#include <cmath>

#include "core/support/contracts.hpp"
#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "numerics/density/shape_table.hpp"

namespace hemera {

namespace {

constexpr std::size_t max_densities = 500;

ShapeTable all_shapes() {
    ShapeTable all;
    for (ShapeTable shapes :
         {peak_shapes(), crystal_ball_shapes(), skewed_peak_shapes(), background_shapes(), template_shapes(),
          convolution_shapes(), combination_shapes(), formula_shapes(), weight_shapes()}) {
        all.merge(shapes);
        // A merge leaves behind the names that were there already.
        HEMERA_EXPECT(shapes.empty());
    }
    return all;
}

}  // namespace

Region region_of(const Entry& range, const std::vector<DataColumn>& columns, const std::set<std::size_t>& observables) {
    Region region;
    for (const std::size_t column : observables) {
        const Entry* intervals = range.find(columns[column].name);
        region[column] = intervals != nullptr ? finite_ranges(*intervals) : columns[column].selected;
    }
    return region;
}

DensityReader::DensityReader(const Entry& card, const std::vector<Parameter>& parameters, const TableReader* table,
                             std::map<std::string, Intervals> selected)
    : uses_parameter(parameters.size()), card_(card), table_(table), selected_(std::move(selected)) {
    std::ranges::transform(parameters, std::back_inserter(parameters_), &Parameter::name);
    std::ranges::transform(parameters, std::back_inserter(fixed_values_), &Parameter::fixed_value);
    for (const std::string& name : names_under("observables")) {
        const Entry& entry = *card.find("observables")->find(name);
        read_observable(entry);
        if (std::ranges::count(parameters_, name) > 0) entry.fail("named otherwise than a parameter");
    }
    for (const std::string& name : names_under("ranges")) {
        const Entry& range = card.required("ranges").required(name);
        if (!range.is_table()) range.fail("a table with the range of an observable, as { x = [0, 10] }");
        range.allow_only(names_under("observables"));
        for (const Entry& intervals : range.members()) finite_ranges(intervals);
    }
}

std::vector<std::string> DensityReader::names_under(const char* key) const {
    std::vector<std::string> names;
    if (const Entry* table = card_.find(key))
        std::ranges::transform(table->members(), std::back_inserter(names), &Entry::name);
    return names;
}

std::unique_ptr<const Density> DensityReader::density(const Entry& name) {
    static const ShapeTable shapes = all_shapes();
    const Entry* table = card_.required("densities").find(name.text());
    if (table == nullptr) {
        throw InputError("{}: there is no density '{}'. {}", name.place(), excerpt(name.text()),
                         suggestion(name.text(), names_under("densities")));
    }
    if (std::ranges::count(being_read_, table->identifier()) > 0)
        throw InputError("{}: the density '{}' holds itself. Break the circle.", name.place(), table->name());
    if (++densities_ > max_densities)
        throw InputError("{}: a sample may have at most {} densities in all. Use fewer.", name.place(), max_densities);
    std::vector<std::string> known;
    known.reserve(shapes.size());
    for (const auto& [shape, make] : shapes) known.push_back(shape);
    being_read_.push_back(table->name());
    std::set<std::size_t> used_before = std::exchange(used_columns_, {});
    std::unique_ptr<Density> found = shapes.at(table->required("shape").choice(known))(*table, *this);
    std::ranges::set_difference(used_columns_, found->observables, std::inserter(found->given, found->given.end()));
    used_columns_.merge(used_before);
    being_read_.pop_back();
    return found;
}

std::unique_ptr<const Density> DensityReader::density_over(const Entry& name, const Interval& interval) {
    const std::optional<Interval> before = std::exchange(other_interval_, interval);
    std::unique_ptr<const Density> found = density(name);
    other_interval_ = before;
    return found;
}

bool DensityReader::is_inside(std::string_view shape) const {
    return std::any_of(being_read_.begin(), being_read_.end() - 1, [&](const std::string& name) {
        return lower_case(card_.required("densities").required(name).required("shape").text()) == shape;
    });
}

Region DensityReader::region(const Entry& name, const std::set<std::size_t>& observables) const {
    const std::vector<std::string> known = names_under("ranges");
    if (std::ranges::count(known, name.text()) == 0) {
        throw InputError("{}: there is no range '{}' under [ranges]. {}", name.place(), excerpt(name.text()),
                         suggestion(name.text(), known));
    }
    return region_of(card_.required("ranges").required(name.text()), columns, observables);
}

std::optional<std::size_t> DensityReader::observable_named(const std::string& name) {
    if (std::ranges::count(names_under("observables"), name) == 0) return std::nullopt;
    const auto place = static_cast<std::size_t>(std::ranges::find(columns, name, &DataColumn::name) - columns.begin());
    if (place == columns.size()) columns.push_back(read_observable(*card_.find("observables")->find(name)));
    if (selected_.contains(name)) columns[place].selected = selected_.at(name);
    return place;
}

std::size_t DensityReader::field_column(const std::string& name) {
    const auto place = static_cast<std::size_t>(std::ranges::find(columns, name, &DataColumn::name) - columns.begin());
    if (place == columns.size()) columns.push_back({name, {name, ""}});
    return place;
}

std::size_t DensityReader::logarithm_column(const std::string& name) {
    const std::size_t place = field_column(fmt::format("log({})", name));
    columns[place].source.text = name;
    columns[place].is_logarithm = true;
    return place;
}

std::vector<std::size_t> DensityReader::observables_of(const Entry& table) {
    const std::vector<std::string> known = names_under("observables");
    if (known.empty())
        throw InputError("{}: the card has no observable. Add [observables], with a range as x = [0, 10].",
                         table.place());
    if (known.size() == 1 && table.find("of") == nullptr) return {*observable_named(known[0])};
    std::vector<std::size_t> found;
    for (const Entry& name : table.required("of").elements()) {
        const std::optional<std::size_t> column = observable_named(name.text());
        if (!column)
            throw InputError("{}: there is no observable '{}'. {}", name.place(), excerpt(name.text()),
                             suggestion(name.text(), known));
        if (std::ranges::count(found, *column) > 0) name.fail("a list of different observables");
        found.push_back(*column);
    }
    if (found.empty()) table.required("of").fail("an observable");
    return found;
}

ScopedFormula::Meaning DensityReader::meaning_of(const std::string& name) {
    if (const auto found = std::ranges::find(parameters_, name); found != parameters_.end()) {
        const auto index = static_cast<std::size_t>(found - parameters_.begin());
        uses_parameter[index] = true;
        return {.is_parameter = true, .index = index};
    }
    if (const std::optional<std::size_t> column = observable_named(name))
        return {.is_parameter = false, .index = *column};
    if (table_ != nullptr && find_field(*table_, name)) return {.is_parameter = false, .index = field_column(name)};
    std::vector<std::string> known = names_under("observables");
    known.insert(known.end(), parameters_.begin(), parameters_.end());
    if (table_ != nullptr) std::ranges::transform(table_->fields(), std::back_inserter(known), &Field::name);
    throw InputError("'{}' is no parameter, observable or field of the data. {}", excerpt(name),
                     suggestion(name, known));
}

ScopedFormula DensityReader::expression(const UserFormula& formula, const std::set<std::size_t>& forbidden) {
    ScopedFormula found(formula, [this](const std::string& name) { return meaning_of(name); });
    for (const std::size_t column : found.columns()) {
        used_columns_.insert(column);
        if (!forbidden.contains(column)) continue;
        throw InputError("{}: this may not depend on '{}', over which it is normalised. Use shape = \"formula\".",
                         formula.place, columns[column].name);
    }
    return found;
}

bool DensityReader::is_fixed_at_zero(const ScopedFormula& formula) const {
    const auto is_free = [&](std::size_t parameter) { return !fixed_values_[parameter]; };
    if (!formula.columns().empty() || std::ranges::any_of(formula.parameters(), is_free)) return false;
    Scope scope;
    for (const std::optional<double>& value : fixed_values_) scope.parameters.emplace_back(value.value_or(0));
    return formula(scope).is(0);
}

}  // namespace hemera
