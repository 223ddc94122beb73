#include "numerics/density/shape.hpp"

#include <stdexcept>

#include <fmt/format.h>

namespace hemera {

namespace {

std::vector<std::string> keys_of_shape(std::vector<std::string> keys, const std::vector<std::string>& other_keys) {
    keys.insert(keys.end(), other_keys.begin(), other_keys.end());
    keys.emplace_back("of");
    return keys;
}

}  // namespace

Shape::Shape(const Entry& table, DensityReader& reader, const std::vector<std::string>& keys,
             const std::vector<std::string>& other_keys)
    : Density(table, keys_of_shape(keys, other_keys)) {
    const std::vector<std::size_t> own = reader.observables_of(table);
    if (own.size() != 1) table.required("of").fail("one observable; for several, make a product");
    observables = {own[0]};
    range = *reader.columns[own[0]].range;
    selected = reader.normalised_over(own[0]);
    for (const std::string& key : keys)
        formulas_.emplace(key, reader.expression(table.required(key).formula(), observables));
}

const ScopedFormula& Shape::formula(std::string_view key) const {
    const auto found = formulas_.find(key);
    if (found == formulas_.end())
        throw std::logic_error(fmt::format("a shape uses the key '{}', which its constructor does not list", key));
    return found->second;
}

void Shape::read_optional(const Entry& table, DensityReader& reader, const std::string& key, UserFormula otherwise) {
    if (const Entry* entry = table.find(key)) otherwise = entry->formula();
    formulas_.emplace(key, reader.expression(otherwise, observables));
}

Scaled Shape::area(Scope& scope) const {
    std::vector<Scaled> terms;
    for (const auto& [from, to] : selected) {
        const Real start = parameter(from);
        terms.push_back(integral(scope, start, parameter(to)));
    }
    return sum_of(terms);
}

Scaled Shape::normalised(const Scaled& curve, Scope& scope) const {
    const Real log_area = scope.shared({this, "log_area"}, [&] { return area(scope).log_value(); });
    return {curve.factor, curve.exponent - log_area};
}

/// The area's factor and exponent stay apart, since a polynomial that is negative everywhere is a density too.
Scaled Shape::share_in(Scope& scope, const Bin& bin) const {
    const auto [from, to] = bin.sides.at(observable());
    const Real factor = scope.shared({this, "inverse_factor"}, [&] { return 1 / area(scope).factor; });
    const Real exponent = scope.shared({this, "inverse_exponent"}, [&] { return -area(scope).exponent; });
    return Scaled{factor, exponent} * integral(scope, from, to);
}

std::vector<Landmark> Shape::landmarks(Scope& scope) const {
    NarrowFeatures features;
    find_features(scope, features);
    std::vector<Landmark> found;
    found.reserve(features.peaks.size());
    for (const NarrowFeatures::Peak& peak : features.peaks) found.push_back({peak.centre(scope), peak.width(scope)});
    return merged(found);
}

NarrowFeatures::Peak Shape::long_tailed_peak(std::string_view centre_key, std::string_view width_key) const {
    const ScopedFormula& centre = formula(centre_key);
    const ScopedFormula& width = formula(width_key);
    std::set<std::size_t> columns = centre.columns();
    columns.merge(width.columns());
    return {observable(), columns, std::cref(centre), std::cref(width)};
}

NarrowFeatures::Peak Shape::gaussian_peak(std::string_view centre_key, std::string_view width_key) const {
    NarrowFeatures::Peak peak = long_tailed_peak(centre_key, width_key);
    peak.has_gaussian_tails = true;
    return peak;
}

Real mean_of_exp(Real u) {
    Real series = 1;
    for (int order = 9; order > 1; --order) series = 1 + series * u * (1.0 / order);
    return select(abs(u) < 0.1, series, (exp(u) - 1) / u);
}

}  // namespace hemera
