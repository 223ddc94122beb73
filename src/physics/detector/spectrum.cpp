#include "physics/detector/spectrum.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace hemera {

namespace {

constexpr std::size_t bins_of_formula = 1024;
constexpr std::size_t max_spectrum_bins = 10000;

std::vector<double> rising_numbers(const Entry& list) {
    std::vector<double> numbers;
    for (const Entry& element : list.elements()) numbers.push_back(element.between(-1e9, 1e9));
    if (numbers.size() < 2 || numbers.size() > max_spectrum_bins + 1 ||
        std::ranges::adjacent_find(numbers, std::greater_equal()) != numbers.end())
        list.fail(fmt::format("a list of 2 to {} numbers in rising order", max_spectrum_bins + 1));
    return numbers;
}

/// The broken line through the points (xs, ys), which is level beyond its ends.
double interpolated(const std::vector<double>& xs, const std::vector<double>& ys, double x) {
    const auto next = static_cast<std::size_t>(std::ranges::upper_bound(xs, x) - xs.begin());
    if (next == 0 || next == xs.size()) return next == 0 ? ys.front() : ys.back();
    return std::lerp(ys[next - 1], ys[next], (x - xs[next - 1]) / (xs[next] - xs[next - 1]));
}

/// The difference between the table's entries at index + 1 and at index.
Real rise_at(const jit::Table& table, Real index) {
    const Real before = look_up(table, index);
    return look_up(table, index, 1) - before;
}

}  // namespace

Spectrum::Spectrum(const Entry& table, std::string variable, const FormulaScope& scope)
    : variable_(std::move(variable)), scope_{scope.parameters} {
    if (!table.is_table() || (table.find("density") == nullptr && table.find("contents") == nullptr))
        table.fail("a table with `density` and `range`, or with `edges` and `contents`");
    const std::vector<double> contents =
        table.find("density") != nullptr ? tabulate_formula(table) : read_histogram(table);
    std::vector<double> cumulative{0};
    std::partial_sum(contents.begin(), contents.end(), std::back_inserter(cumulative));
    area_ = cumulative.back();
    if (!(area_ > 0) || std::isinf(area_)) table.fail("a distribution with a positive and finite area");
    for (double& share : cumulative) share /= area_;
    cumulative_ = std::make_shared<const std::vector<double>>(std::move(cumulative));
}

/// The bins are equally wide in asinh(x), so that they follow a spectrum which falls over decades. Each is integrated
/// by the Gauss-Legendre rule of two points.
std::vector<double> Spectrum::tabulate_formula(const Entry& table) {
    table.allow_only({"density", "range"});
    formula_.emplace(table.required("density").formula());
    const std::vector<double> range = rising_numbers(table.required("range"));
    if (range.size() != 2) table.required("range").fail("the lower and the upper end");
    std::vector<double> edges{range[0]};
    std::vector<double> contents(bins_of_formula);
    for (double& content : contents) {
        const double share = static_cast<double>(edges.size()) / bins_of_formula;
        const double start = edges.back();
        edges.push_back(share < 1 ? std::sinh(std::lerp(std::asinh(range[0]), std::asinh(range[1]), share)) : range[1]);
        for (const double side : {-1, 1}) {
            const double x = std::lerp(start, edges.back(), 0.5 + side / std::sqrt(12));
            const double value = formula_at(x).constant();
            if (!(value >= 0) || std::isinf(value)) {
                throw InputError("{}: the density is {} at {} = {:.4g}. Keep it finite and not negative in its range.",
                                 formula_->source().place, value, variable_, x);
            }
            content += value * (edges.back() - start) / 2;
        }
    }
    edges_ = std::make_shared<const std::vector<double>>(std::move(edges));
    return contents;
}

std::vector<double> Spectrum::read_histogram(const Entry& table) {
    table.allow_only({"edges", "contents"});
    edges_ = std::make_shared<const std::vector<double>>(rising_numbers(table.required("edges")));
    std::vector<double> contents;
    for (const Entry& content : table.required("contents").elements()) contents.push_back(content.between(0, 1e300));
    if (contents.size() != bins())
        table.required("contents").fail(fmt::format("a list of {} numbers, one for each bin", bins()));
    return contents;
}

Real Spectrum::formula_at(Real x) const {
    return formula_->number([&](const jit::Formula& part) {
        if (part.kind == jit::Formula::Kind::name && lower_case(part.name) == variable_) return x;
        if (const std::optional<Real> value = scope_.parameter_of(part)) return *value;
        throw InputError("unknown name '{}'. This density may use '{}' and the card's [parameters].",
                         excerpt(part.name), variable_);
    });
}

Real Spectrum::density(Real x) const {
    const Mask is_inside = x >= parameter(low()) && x <= parameter(high());
    if (formula_) return select(is_inside, formula_at(x) * parameter(1 / area_), 0);
    const Real bin = jit::interval_of(edges_, 0, bins(), x);
    return select(is_inside, rise_at(cumulative_, bin) / rise_at(edges_, bin), 0);
}

Real Spectrum::quantile(Real share) const {
    const Real bin = jit::interval_of(cumulative_, 0, bins(), share);
    const Real within = (share - look_up(cumulative_, bin)) / max(rise_at(cumulative_, bin), 1e-300);
    return look_up(edges_, bin) + within * rise_at(edges_, bin);
}

double Spectrum::share_below(double x) const {
    return interpolated(*edges_, *cumulative_, x);
}

double Spectrum::median() const {
    return interpolated(*cumulative_, *edges_, 0.5);
}

}  // namespace hemera
