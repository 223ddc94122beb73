// The densities that usually describe a background: an exponential, a power law, polynomials and the ARGUS function.

#include <algorithm>

#include <fmt/format.h>

#include "numerics/density/quadrature.hpp"
#include "numerics/density/shape.hpp"
#include "numerics/density/shape_table.hpp"

namespace hemera {

namespace {

/// The density is proportional to exp(slope x).
class Exponential : public Shape {
  public:
    Exponential(const Entry& table, DensityReader& reader) : Shape(table, reader, {"slope"}) {}

    Scaled at(Scope& scope) const override {
        const Real slope = argument("slope", scope);
        return normalised({.exponent = slope * (x(scope) - parameter(selected[0][0]))}, scope);
    }

    /// A steep exponential is a narrow peak at one end of the range.
    void find_features(Scope& /*scope*/, NarrowFeatures& features) const override {
        const auto higher_end = [this](Scope& scope) {
            return select(argument("slope", scope) < 0, selected.front()[0], selected.back()[1]);
        };
        const auto decay_length = [this](Scope& scope) { return 1 / argument("slope", scope); };
        features.peaks.push_back({observable(), formula("slope").columns(), higher_end, decay_length});
    }

  private:
    /// The integral is the curve's value at the higher end times a factor below the length, so nothing overflows.
    Scaled integral(Scope& scope, Real from, Real to) const override {
        const Real slope = argument("slope", scope);
        const Real origin = parameter(selected[0][0]);
        const Real at_higher_end = slope * (select(slope < 0, from, to) - origin);
        return {(to - from) * mean_of_exp(-abs(slope) * (to - from)), at_higher_end};
    }
};

/// The density is proportional to x^power, and is zero where x is not positive.
class PowerLaw : public Shape {
  public:
    PowerLaw(const Entry& table, DensityReader& reader) : Shape(table, reader, {"power"}) {
        if (range[0] < 0) table.fail("a shape of an observable whose range has no negative values");
    }

    Scaled at(Scope& scope) const override {
        const Real power = argument("power", scope);
        return normalised({select(x(scope) > 0, 1, 0), power * logarithm(x(scope))}, scope);
    }

    /// A steep power law is a narrow peak at the start of the range.
    void find_features(Scope& /*scope*/, NarrowFeatures& features) const override {
        const double start = std::max(selected[0][0], 1e-9 * range[1]);
        const auto width = [this, start](Scope& scope) { return start / max(-argument("power", scope), 1); };
        features.peaks.push_back({observable(), given, [start](Scope&) { return start; }, width});
    }

  private:
    static Real logarithm(Real place) { return log(max(1e-300, place)); }

    /// In ln x, this is the integral of an exponential with the slope power + 1.
    Scaled integral(Scope& scope, Real from, Real to) const override {
        const Real slope = argument("power", scope) + 1;
        const std::array ends{logarithm(from), logarithm(to)};
        const Real length = ends[1] - ends[0];
        const Real factor = length * mean_of_exp(-abs(slope) * length);
        const Mask diverges = from <= 0 && slope <= 0;
        return {select(diverges, NAN, factor), slope * select(slope < 0, ends[0], ends[1])};
    }
};

/// With u = 1 - (x / endpoint)^2, the density is proportional to x u^power exp(slope u) from 0 up to the endpoint, and
/// is zero elsewhere (Albrecht et al., Phys. Lett. B241 (1990) 278).
class Argus : public Shape {
  public:
    Argus(const Entry& table, DensityReader& reader) : Shape(table, reader, {"endpoint", "slope"}, {"power"}) {
        read_optional(table, reader, "power", {"0.5", table.place()});
    }

    Scaled at(Scope& scope) const override {
        const Real u = reduced(scope, x(scope));
        const Mask is_inside = u > 0 && x(scope) > 0;
        return normalised({select(is_inside, x(scope), 0), select(is_inside, exponent(scope, u), 0)}, scope);
    }

    bool has_closed_integral() const override { return false; }

    std::vector<Landmark> landmarks(Scope& scope) const override {
        return {{argument("endpoint", scope), 1e-4 * (range[1] - range[0])}};
    }

  private:
    Real reduced(Scope& scope, Real place) const {
        const Real end = argument("endpoint", scope);
        const Real scale = scope.shared({this, "scale"}, [&] { return 1 / square(end); });
        const Real below = end - place;
        return below * (end + place) * scale;
    }
    Real exponent(Scope& scope, Real u) const {
        const Real linear = argument("slope", scope) * u;
        return linear + argument("power", scope) * log(u);
    }

    /// The integral is taken in u. Its nodes crowd towards the endpoint as a fourth power, which smooths the root
    /// there.
    Scaled integral(Scope& scope, Real from, Real to) const override {
        static const std::vector<QuadratureNode> nodes = gauss_legendre(40);
        const Real least = max(reduced(scope, max(to, 0)), 0);
        const Real length = reduced(scope, max(from, 0)) - least;
        std::vector<Scaled> terms;
        terms.reserve(nodes.size());
        for (const auto& [place, weight] : nodes)
            terms.push_back({4 * std::pow(place, 3) * weight, exponent(scope, least + length * std::pow(place, 4))});
        const Scaled mean = sum_of(terms);
        const Real factor = square(argument("endpoint", scope)) * length * mean.factor / 2;
        return {select(length > 0, factor, 0), select(length > 0, mean.exponent, 0)};
    }
};

/// The density is proportional to 1 + c1 x + c2 x^2 + ..., or to the Chebyshev series 1 + c1 T1(t) + c2 T2(t) + ...
/// There t runs from -1 to 1 over the whole range, and T(n+1) = 2 t T(n) - T(n-1) (Abramowitz and Stegun, chapter 22).
/// A Bernstein polynomial of the degree n is sum_k c_k (n over k) s^k (1 - s)^(n - k), where s runs from 0 to 1.
class Polynomial : public Shape {
  public:
    enum class Basis : std::uint8_t { powers, chebyshev, bernstein };

    Polynomial(const Entry& table, DensityReader& reader, Basis basis)
        : Shape(table, reader, {}, {"coefficients"}), basis_(basis) {
        constexpr std::size_t max_order = 30;
        if (basis == Basis::bernstein && table.required("coefficients").elements().empty())
            table.required("coefficients").fail("a list of one more than the degree");
        const Entry* listed = table.find("coefficients");
        if (listed == nullptr) return;
        if (listed->elements().size() > max_order) listed->fail(fmt::format("a list of at most {}", max_order));
        for (const UserFormula& coefficient : listed->formulas())
            coefficients_.push_back(reader.expression(coefficient, observables));
    }

    Scaled at(Scope& scope) const override {
        const Real height = scope.shared({this, "height"}, [&] { return 1 / area(scope).value(); });
        return {height * series(scope, x(scope))};
    }

  private:
    /// A Gauss-Legendre rule of this order is exact for the polynomial.
    Scaled integral(Scope& scope, Real from, Real to) const override {
        Real mean = 0;
        for (const auto& [place, weight] : gauss_legendre(coefficients_.size() / 2 + 1))
            mean += weight * series(scope, from + place * (to - from));
        return {mean * (to - from)};
    }

    Real series(Scope& scope, Real place) const {
        const Real offset = place - parameter(range[0]);
        if (basis_ == Basis::bernstein) return bernstein_series(scope, offset * parameter(1 / (range[1] - range[0])));
        const bool is_chebyshev = basis_ == Basis::chebyshev;
        const Real t = is_chebyshev ? offset * parameter(2 / (range[1] - range[0])) - 1 : place;
        Real sum = 1;
        Real last = 1;
        for (Real term = t; const ScopedFormula& coefficient : coefficients_) {
            sum += coefficient(scope) * term;
            last = std::exchange(term, is_chebyshev ? 2 * t * term - last : t * term);
        }
        return sum;
    }

    Real bernstein_series(Scope& scope, Real s) const {
        const auto count = static_cast<double>(coefficients_.size());
        Real sum = 0;
        Real power = 1;
        double binomial = 1;
        for (double k = 1; const ScopedFormula& coefficient : coefficients_) {
            const Real term = coefficient(scope) * (binomial * power);
            sum = sum * (1 - s) + term;
            power *= s;
            binomial = binomial * (count - k) / k;
            ++k;
        }
        return sum;
    }

    Basis basis_;
    std::vector<ScopedFormula> coefficients_;
};

}  // namespace

ShapeTable background_shapes() {
    return {
        {"exponential", make_density<Exponential>},
        {"power_law", make_density<PowerLaw>},
        {"argus", make_density<Argus>},
        {"polynomial", make_density<Polynomial, Polynomial::Basis::powers>},
        {"chebyshev", make_density<Polynomial, Polynomial::Basis::chebyshev>},
        {"bernstein", make_density<Polynomial, Polynomial::Basis::bernstein>},
    };
}

}  // namespace hemera
