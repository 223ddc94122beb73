#include <numbers>

#include "density/faddeeva.hpp"
#include "density/shape.hpp"
#include "support/text.hpp"

// With RooFit's conventions: a width is the full one.
namespace hemera {

namespace {

/// Of exp(-t^2 / 2). It takes the side on which nothing cancels.
Real gaussian_area(Real low, Real high) {
    const Mask is_left = low + high < 0;
    const Real scale = 1 / std::numbers::sqrt2;
    const Real from_near = erfc(scale * select(is_left, -high, low));
    return std::sqrt(std::numbers::pi / 2) * (from_near - erfc(scale * select(is_left, -low, high)));
}

class Gaussian : public Shape {
  public:
    Gaussian(const Entry& table, DensityReader& reader) : Shape(table, reader, {"mean", "sigma"}) {}

    Real log_value(Scope& scope) const override {
        const Real offset = x(scope) - expressions[0](scope);
        const Real curvature = scope.shared({this, 0}, [&] { return 0.5 / square(expressions[1](scope)); });
        const Real log_area = scope.shared({this, 1}, [&] {
            const Reals p = arguments(scope);
            const Real sigma = abs(p[1]);
            return log(p[1] * gaussian_area((low() - p[0]) / sigma, (high() - p[0]) / sigma));
        });
        return -log_area - curvature * square(offset);
    }
};

class BreitWigner : public Shape {
  public:
    BreitWigner(const Entry& table, DensityReader& reader) : Shape(table, reader, {"mean", "width"}) {}

    Real value(Scope& scope) const override {
        const Reals p = arguments(scope);
        const Real height = scope.shared({this, 0}, [&] {
            const Real half = abs(p[1]) / 2;
            return p[1] / 2 / atan2(half * (high() - low()), square(half) + (high() - p[0]) * (low() - p[0]));
        });
        return height / (square(x(scope) - p[0]) + square(p[1] / 2));
    }
};

/// 1 / ((x^2 - M^2)^2 + M^2 Gamma^2) = Im 1 / (x^2 - r^2) / (M Gamma), with r^2 = M^2 + i M Gamma.
class RelativisticBreitWigner : public Shape {
  public:
    RelativisticBreitWigner(const Entry& table, DensityReader& reader) : Shape(table, reader, {"mean", "width"}) {}

    Real value(Scope& scope) const override {
        const Reals p = arguments(scope);
        const Real product = p[0] * p[1];
        const Real height = scope.shared({this, 0}, [&] {
            const Real size = sqrt(square(square(p[0])) + square(product));
            const Real re = sqrt((size + square(p[0])) / 2);
            const Real im = abs(product) / (2 * re);
            // Im of log((x - r) / (x + r)) / 2r.
            const auto primitive = [&](Real at) {
                const Real modulus = log((square(at - re) + square(im)) / (square(at + re) + square(im))) / 2;
                const Real below = atan2(im, at - re);
                return (-(below + atan2(im, at + re)) * re - modulus * im) / (2 * size);
            };
            const Real upper = primitive(high());
            return product / (upper - primitive(low()));
        });
        return height / (square((x(scope) - p[0]) * (x(scope) + p[0])) + square(product));
    }
};

class Voigtian : public Shape {
  public:
    Voigtian(const Entry& table, DensityReader& reader) : Shape(table, reader, {"mean", "width", "sigma"}) {}

    Real value(Scope& scope) const override {
        const Reals p = arguments(scope);
        const Real scale = scope.shared({this, 0}, [&] { return 1 / (std::numbers::sqrt2 * p[2]); });
        const Real y = scope.shared({this, 1}, [&] { return p[1] / (2 * std::numbers::sqrt2 * p[2]); });
        const Real height = scope.shared({this, 2}, [&] {
            const Real upper = voigt_integral((high() - p[0]) * scale, y);
            const Real area = upper - voigt_integral((low() - p[0]) * scale, y);
            return select(p[1] >= 0 && p[2] > 0, scale / area, NAN);
        });
        return height * voigt_profile((x(scope) - p[0]) * scale, y);
    }
};

/// The tail is on the left for a positive alpha.
class CrystalBall : public Shape {
  public:
    CrystalBall(const Entry& table, DensityReader& reader) : Shape(table, reader, {"mean", "sigma", "alpha", "n"}) {}

    Real log_value(Scope& scope) const override {
        const Reals p = arguments(scope);
        const Real n = p[3];
        const Real scale = scope.shared({this, 0}, [&] { return select(p[2] < 0, -1, 1) / p[1]; });
        const Real joint = scope.shared({this, 1}, [&] { return abs(p[2]); });
        const Real fall = scope.shared({this, 2}, [&] { return joint / n; });
        // The tail is its value at the joint, times exp(-n depth).
        const auto depth = [&](Real t) { return log(1 + fall * max(-joint - t, 0)); };
        const Real log_area = scope.shared({this, 3}, [&] {
            const Reals ends{(low() - p[0]) * scale, (high() - p[0]) * scale};
            const Reals t{min(ends[0], ends[1]), max(ends[0], ends[1])};
            const Reals d{depth(t[0]), depth(t[1])};
            const Real tail = (d[0] - d[1]) * mean_of_exp((1 - n) * (d[0] - d[1])) / fall;
            const Reals core{max(t[0], -joint), max(t[1], -joint)};
            const Real area = gaussian_area(core[0], core[1]);
            return log(p[1] * (area + tail * exp((1 - n) * d[1] - square(joint) / 2)));
        });
        const Real t = (x(scope) - p[0]) * scale;
        const Real in_tail = n * depth(t);
        return -log_area - square(max(t, -joint)) / 2 - in_tail;
    }
};

}  // namespace

std::unique_ptr<const Density> read_peak(const Entry& table, DensityReader& reader) {
    const std::string shape = lower_case(table.required("shape").text());
    if (shape == "gaussian") return std::make_unique<Gaussian>(table, reader);
    if (shape == "breit_wigner") return std::make_unique<BreitWigner>(table, reader);
    if (shape == "voigtian") return std::make_unique<Voigtian>(table, reader);
    if (shape == "crystal_ball") return std::make_unique<CrystalBall>(table, reader);
    return std::make_unique<RelativisticBreitWigner>(table, reader);
}

}  // namespace hemera
