#include <algorithm>

#include "density/quadrature.hpp"
#include "density/shape.hpp"
#include "support/text.hpp"

namespace hemera {

namespace {

class Exponential : public Shape {
  public:
    Exponential(const Entry& table, DensityReader& reader) : Shape(table, reader, {"slope"}) {}

    /// It is measured from its higher end, so nothing overflows.
    Real log_value(Scope& scope) const override {
        const Real slope = expressions[0](scope);
        const Real log_area = scope.shared({this, 0}, [&] {
            const Real length = high() - low();
            const Real at_higher_end = slope * select(slope < 0, 0, length);
            return at_higher_end + log(length * mean_of_exp(-abs(slope) * length));
        });
        return slope * (x(scope) - low()) - log_area;
    }
};

/// 1 + c1 x + c2 x^2 + ...; or 1 + c1 T1(t) + c2 T2(t) + ..., where t runs from -1 to 1 over the range.
class Polynomial : public Shape {
  public:
    Polynomial(const Entry& table, DensityReader& reader)
        : Shape(table, reader, {}, {"coefficients"}),
          is_chebyshev_(lower_case(table.required("shape").text()) == "chebyshev") {
        constexpr std::size_t max_order = 30;
        const Entry* given = table.find("coefficients");
        if (given == nullptr) return;
        if (given->elements().size() > max_order) given->fail(fmt::format("a list of at most {}", max_order));
        for (const UserFormula& formula : given->formulas())
            expressions.push_back(reader.expression(formula, observables));
    }

    Real value(Scope& scope) const override {
        const Reals coefficients = arguments(scope);
        const Real height = scope.shared({this, 0}, [&] {
            Real mean = 0;
            for (const auto& [place, weight] : gauss_legendre(coefficients.size() / 2 + 1))
                mean += weight * at(low() + place * (high() - low()), coefficients);
            return 1 / (mean * (high() - low()));
        });
        return height * at(x(scope), coefficients);
    }

  private:
    Real at(Real place, const Reals& coefficients) const {
        const Real t = is_chebyshev_ ? (place - low()) * parameter(2 / (range[1] - range[0])) - 1 : place;
        Real sum = 1;
        Real last = 1;
        for (Real term = t; const Real& coefficient : coefficients) {
            sum += coefficient * term;
            last = std::exchange(term, is_chebyshev_ ? 2 * t * term - last : t * term);
        }
        return sum;
    }

    bool is_chebyshev_;
};

/// Flat within each bin.
class Template : public Shape {
  public:
    Template(const Entry& table, DensityReader& reader) : Shape(table, reader, {}, {"file", "name"}) {
        const std::filesystem::path file = table.required("file").path();
        const std::string name = table.find("name") != nullptr ? table.find("name")->text() : "";
        auto [edges, unused, heights] = at_place(table.place(), [&] { return read_histogram(file, name, 1); });
        double area = 0;
        for (std::size_t bin = 0; bin < heights.size(); ++bin) {
            heights[bin] /= edges[bin + 1] - edges[bin];
            area += heights[bin] * std::max(std::min(edges[bin + 1], range[1]) - std::max(edges[bin], range[0]), 0.0);
        }
        if (area == 0)
            throw InputError("{}: the histogram is empty from {} to {}. Check the range.", table.place(), range[0],
                             range[1]);
        for (double& height : heights) height /= area;
        edges_ = std::make_shared<const std::vector<double>>(std::move(edges));
        heights_ = std::make_shared<const std::vector<double>>(std::move(heights));
    }

    Real value(Scope& scope) const override {
        const Real height = look_up(heights_, kernel::interval_of(edges_, 0, heights_->size(), x(scope)));
        const Mask is_from_first = x(scope) >= parameter(edges_->front());
        return select(is_from_first && x(scope) <= parameter(edges_->back()), height, 0);
    }

  private:
    kernel::Table edges_;
    kernel::Table heights_;
};

}  // namespace

std::unique_ptr<const Density> read_exponential(const Entry& table, DensityReader& reader) {
    return std::make_unique<Exponential>(table, reader);
}

std::unique_ptr<const Density> read_polynomial(const Entry& table, DensityReader& reader) {
    return std::make_unique<Polynomial>(table, reader);
}

std::unique_ptr<const Density> read_template(const Entry& table, DensityReader& reader) {
    return std::make_unique<Template>(table, reader);
}

}  // namespace hemera
