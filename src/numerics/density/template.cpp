#include "numerics/density/template.hpp"

#include <algorithm>
#include <numeric>

#include "jit/ir/exact_functions.hpp"
#include "numerics/density/counts_entry.hpp"
#include "numerics/density/shape_table.hpp"

namespace hemera {

namespace {

std::vector<std::string> template_keys(Template::Kind kind) {
    std::vector<std::string> keys = counts_keys();
    if (kind == Template::Kind::with_yield) keys.insert(keys.end(), {"scale", "errors", "variations"});
    return keys;
}

/// A bin that a table does not list is empty.
Counts template_counts(const Entry& table, const Entry* parent = nullptr) {
    Counts counts = counts_of(table, 1, parent);
    std::ranges::replace_if(counts.contents, [](double content) { return std::isnan(content); }, 0);
    return counts;
}

bool are_same_edges(const std::vector<double>& one, const std::vector<double>& other) {
    if (one.size() != other.size()) return false;
    for (std::size_t i = 0; i < one.size(); ++i) {
        const double width = i == 0 ? one[1] - one[0] : one[i] - one[i - 1];
        if (std::abs(one[i] - other[i]) > edge_tolerance * width) return false;
    }
    return true;
}

/// |alpha|, with the kink replaced by a polynomial that joins it at +-1 with two continuous derivatives.
Real rounded_size(Real alpha) {
    const Real squared = square(alpha);
    const Real inside = squared * jit::polynomial(std::array{15.0 / 8, -10.0 / 8, 3.0 / 8}, squared);
    return select(squared < 1, inside, abs(alpha));
}

/// up^alpha above 1 and down^(-alpha) below -1. Between them it is the polynomial of the sixth degree that is 1 at 0,
/// and joins both with two continuous derivatives.
Real interpolated_factor(Real alpha, double up, double down) {
    // These are the even and the odd parts, at alpha = 1, of the factor and of its first two derivatives.
    std::array<double, 3> even{};
    std::array<double, 3> odd{};
    for (int order = 0; order < 3; ++order) {
        const double above = up * std::pow(std::log(up), order);
        const double below = down * std::pow(std::log(down), order);
        even.at(order) = (above + below) / 2;
        odd.at(order) = (above - below) / 2;
    }
    const double rise = even[0] - 1;
    const std::array coefficients{1.0,
                                  (15 * odd[0] - 7 * odd[1] + odd[2]) / 8,
                                  (24 * rise - 9 * even[1] + even[2]) / 8,
                                  (-5 * odd[0] + 5 * odd[1] - odd[2]) / 4,
                                  (-12 * rise + 7 * even[1] - even[2]) / 4,
                                  (3 * odd[0] - 3 * odd[1] + odd[2]) / 8,
                                  (8 * rise - 5 * even[1] + even[2]) / 8};
    const Real outside = exp(alpha * select(alpha < 0, -std::log(down), std::log(up)));
    const Real inside = jit::polynomial(coefficients, alpha);
    return select(abs(alpha) < 1, inside, outside);
}

double content_in(const StepCurve& curve, const Intervals& intervals) {
    const std::vector<double> contents = curve.contents_in(intervals);
    return std::accumulate(contents.begin(), contents.end(), 0.0);
}

}  // namespace

Template::Template(const Entry& table, DensityReader& reader, Kind kind)
    : Shape(table, reader, {}, template_keys(kind)),
      name(table.name()),
      place(table.place()),
      nominal(template_counts(table)) {
    const auto shared_edges = std::make_shared<const std::vector<double>>(edges());
    const double content = content_in(curves_.emplace_back(shared_edges, nominal.contents), selected);
    const std::vector<double> inside = curves_[0].contents_in(selected);
    is_empty_ =
        std::ranges::count(inside, 0.0) == std::ssize(inside) && kind == Kind::with_yield && reader.is_inside("sum");
    if (!(content > 0) && std::ranges::min(inside) < 0)
        throw InputError(
            "{}: the histogram adds up to {:.3g} in the range. Give one whose sum is positive, and a negative `scale` "
            "if need be.",
            place, content);
    if (!(content > 0) && !is_empty_)
        throw InputError("{}: the histogram is empty from {} to {}{}.", place, range[0], range[1],
                         selected == Intervals{range} ? ". Check the range"
                                                      : ", in all that `select` leaves. Take it out of the fit");
    if (kind == Kind::shape_only) {
        if (const double least = std::ranges::min(nominal.contents); least < 0)
            throw InputError("{}: the content {} is negative. Give 0 or more, or use a `template`.", place, least);
        return;
    }
    is_extended = true;
    read_optional(table, reader, "scale", {"1", place});
    if (!formula("scale").columns().empty()) table.required("scale").fail("the same for all events");
    has_errors =
        (table.find("errors") == nullptr || table.find("errors")->flag()) && std::ranges::max(nominal.variances) > 0;
    variances_.emplace(shared_edges, nominal.variances);
    for (const Entry& entry :
         table.find("variations") != nullptr ? table.find("variations")->members() : std::vector<Entry>()) {
        const Variation& variation = variations.emplace_back(read_variation(entry, table, reader));
        if (variation.factors) continue;
        auto [odd, even] = variation.contents;
        for (std::size_t bin = 0; bin < odd.size(); ++bin) {
            const double down = std::exchange(even[bin], (odd[bin] + even[bin]) / 2 - nominal.contents[bin]);
            odd[bin] = (odd[bin] - down) / 2;
        }
        curves_.emplace_back(shared_edges, odd);
        curves_.emplace_back(shared_edges, even);
    }
    reader.templates.push_back(this);
}

Template::Variation Template::read_variation(const Entry& entry, const Entry& table, DensityReader& reader) const {
    entry.allow_only({"up", "down"});
    Variation found{entry.identifier(), reader.expression({entry.name(), entry.place()})};
    if (!found.value.columns().empty()) entry.fail("named after a parameter");
    const std::array sides{&entry.required("up"), &entry.required("down")};
    if (sides[0]->is_table() != sides[1]->is_table()) entry.fail("two factors or two histograms");
    if (!sides[0]->is_table()) found.factors = {sides[0]->between(1e-6, 1e6), sides[1]->between(1e-6, 1e6)};
    for (std::size_t i = 0; i < sides.size() && !found.factors; ++i) {
        sides.at(i)->allow_only(counts_keys());
        Counts counts = template_counts(*sides.at(i), &table);
        if (!are_same_edges(counts.edges[0], edges())) sides.at(i)->fail("a histogram with the bins of its template");
        found.contents.at(i) = std::move(counts.contents);
    }
    return found;
}

Real Template::morphed(Scope& scope, const std::function<Real(const StepCurve&)>& of) const {
    auto curve = curves_.begin();
    Real sum = of(*curve++);
    for (const Variation& variation : variations) {
        if (variation.factors) continue;
        const Real alpha = variation.value(scope);
        sum += alpha * of(*curve++);
        const Real size = scope.shared({&variation, "size"}, [&] { return rounded_size(alpha); });
        sum += size * of(*curve++);
    }
    return sum;
}

Real Template::total(Scope& scope) const {
    return morphed(scope, [&](const StepCurve& curve) { return parameter(content_in(curve, selected)); });
}

Real Template::inverse_total(Scope& scope) const {
    return scope.shared({this, "inverse_total"}, [&] {
        const Real events = total(scope);
        return select(equal(events, 0), 0, 1 / events);
    });
}

Scaled Template::at(Scope& scope) const {
    const Real height = morphed(scope, [&](const StepCurve& curve) { return curve.height(x(scope)); });
    return {height * inverse_total(scope)};
}

Scaled Template::share_in(Scope& scope, const Bin& bin) const {
    const auto [from, to] = bin.sides.at(observable());
    const Scaled content = integral(scope, from, to);
    return content * Scaled{inverse_total(scope)};
}

void Template::require_pure_shape() const {
    if (is_empty_)
        throw InputError(
            "{}: the template is empty in the range, so it can have no yield or fraction. Take it out of the sum.",
            place);
    if (!is_extended || (formula("scale").parameters().empty() &&
                         std::ranges::none_of(variations, [](const auto& each) { return each.factors.has_value(); })))
        return;
    throw InputError(
        "{}: the sum gives the template '{}' its yield or fraction, so its own `scale` and factors would have no "
        "effect. "
        "Leave `yields` and `fractions` out of the sum, or put the factors into those.",
        place, name);
}

Scaled Template::integral(Scope& scope, Real from, Real to) const {
    return {morphed(scope, [&](const StepCurve& curve) { return curve.content_between(from, to); })};
}

std::optional<Real> Template::expected(Scope& scope) const {
    if (!is_extended) return std::nullopt;
    Real events = argument("scale", scope);
    for (const Variation& variation : variations) {
        if (const auto& factors = variation.factors)
            events *= interpolated_factor(variation.value(scope), (*factors)[0], (*factors)[1]);
    }
    return events * total(scope);
}

std::vector<Density::Simulated> Template::simulated_in(Scope& scope, const Bin& bin) const {
    if (!has_errors) return {};
    const auto [from, to] = bin.sides.at(observable());
    const Real content = curves_[0].content_between(from, to);
    const Real variance = variances_->content_between(from, to);
    const Mask is_uncertain = min(content, variance) > 0;
    return {{share_in(scope, bin).value(), select(is_uncertain, square(content) / variance, 0)}};
}

std::vector<Density::Step> Template::steps(Scope& scope) const {
    std::vector<Step> found;
    for (std::size_t bin = 0; bin + 1 < edges().size(); ++bin) {
        const Interval interval{edges()[bin], edges()[bin + 1]};
        const Real height = morphed(
            scope, [&](const StepCurve& curve) { return parameter(curve.content(bin) / (interval[1] - interval[0])); });
        if (!height.is(0)) found.push_back({interval, height * inverse_total(scope)});
    }
    return found;
}

void Template::find_features(Scope& /*scope*/, NarrowFeatures& features) const {
    std::vector<double> contents = curves_[0].contents_in(selected);
    for (double& content : contents) content = std::abs(content);
    features.histograms.push_back({observable(), edges(), std::move(contents), true});
}

ShapeTable template_shapes() {
    return {{"histogram", make_density<Template, Template::Kind::shape_only>},
            {"template", make_density<Template, Template::Kind::with_yield>}};
}

}  // namespace hemera
