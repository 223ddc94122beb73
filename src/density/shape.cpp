#include "density/shape.hpp"

namespace hemera {

Shape::Shape(const Entry& table, DensityReader& reader, std::vector<std::string> keys,
             const std::vector<std::string>& other_keys) {
    const std::size_t formulas = keys.size();
    keys.insert(keys.end(), other_keys.begin(), other_keys.end());
    keys.emplace_back("of");
    allow_only(table, keys);
    const std::vector<std::size_t> own = reader.observables_of(table);
    if (own.size() != 1) table.required("of").fail("one observable; for several, make a product");
    observables = {own[0]};
    range = *reader.columns[own[0]].range;
    for (const std::string& key : std::span(keys).first(formulas))
        expressions.push_back(reader.expression(table.required(key.c_str()).formula(), observables));
}

Reals Shape::arguments(Scope& scope) const {
    Reals values;
    for (const ScopedFormula& expression : expressions) values.push_back(expression(scope));
    return values;
}

Real mean_of_exp(Real u) {
    Real series = 1;
    for (int order = 9; order > 1; --order) series = 1 + series * u * (1.0 / order);
    return select(abs(u) < 0.1, series, (exp(u) - 1) / u);
}

}  // namespace hemera
