// Peaks that have no Gaussian core. Their keys are those of RooFit's RooJohnson and RooLandau.

#include "numerics/density/faddeeva.hpp"
#include "numerics/density/landau.hpp"
#include "numerics/density/shape.hpp"
#include "numerics/density/shape_table.hpp"

namespace hemera {

namespace {

/// Johnson's S_U distribution (Biometrika 36 (1949) 149), in which z = gamma + delta asinh((x - mu) / lambda) is a unit
/// Gaussian.
class Johnson : public Shape {
  public:
    Johnson(const Entry& table, DensityReader& reader) : Shape(table, reader, {"mu", "lambda", "gamma", "delta"}) {}

    Scaled at(Scope& scope) const override {
        const Real t = reduced(scope, x(scope));
        return normalised({1 / sqrt(1 + square(t)), -square(z_of(scope, t)) / 2}, scope);
    }

    /// The peak lies near asinh(t) = -gamma delta / (1 + delta^2).
    void find_features(Scope& /*scope*/, NarrowFeatures& features) const override {
        const auto spread = [this](Scope& scope) { return 1 + square(argument("delta", scope)); };
        const auto growth = [this, spread](Scope& scope) {
            const Real gamma = argument("gamma", scope);
            const Real product = gamma * argument("delta", scope);
            return exp(-product / spread(scope));
        };
        const auto centre = [this, growth](Scope& scope) {
            const Real rising = growth(scope);
            const Real shift = argument("lambda", scope) * (rising - 1 / rising) / 2;
            return argument("mu", scope) + shift;
        };
        const auto width = [this, growth, spread](Scope& scope) {
            const Real rising = growth(scope);
            const Real length = argument("lambda", scope) * (rising + 1 / rising) / 2;
            return length / sqrt(spread(scope));
        };
        features.peaks.push_back({observable(), given, centre, width});
    }

  private:
    Real reduced(Scope& scope, Real place) const {
        const Real scale = scope.shared({this, "scale"}, [&] { return 1 / argument("lambda", scope); });
        return (place - argument("mu", scope)) * scale;
    }
    Real z_of(Scope& scope, Real t) const {
        const Real size = log(abs(t) + sqrt(1 + square(t)));
        const Real scaled = argument("delta", scope) * select(t < 0, -size, size);
        return argument("gamma", scope) + scaled;
    }

    Scaled integral(Scope& scope, Real from, Real to) const override {
        const Real lambda = argument("lambda", scope);
        const Real delta = argument("delta", scope);
        const Real low = z_of(scope, reduced(scope, from));
        const Scaled in_z = gaussian_area(low, z_of(scope, reduced(scope, to)));
        return Scaled{select(lambda > 0 && delta > 0, lambda / delta, NAN)} * in_z;
    }
};

/// The density is proportional to Landau's phi((x - mean) / sigma), so it peaks at mean - 0.2228 sigma.
class Landau : public Shape {
  public:
    Landau(const Entry& table, DensityReader& reader) : Shape(table, reader, {"mean", "sigma"}) {}

    Scaled at(Scope& scope) const override { return normalised(curve(scope, x(scope)), scope); }
    bool has_closed_integral() const override { return false; }

    void find_features(Scope& /*scope*/, NarrowFeatures& features) const override {
        features.peaks.push_back(long_tailed_peak("mean", "sigma"));
    }

  private:
    Scaled curve(Scope& scope, Real place) const {
        const Real scale = scope.shared({this, "scale"}, [&] {
            const Real sigma = argument("sigma", scope);
            return select(sigma > 0, 1 / sigma, NAN);
        });
        return {.exponent = log_landau((place - argument("mean", scope)) * scale)};
    }

    Scaled integral(Scope& scope, Real from, Real to) const override {
        constexpr std::size_t points = 48;
        return integral_around(landmarks(scope), from, to, points, [&](Real place) { return curve(scope, place); });
    }
};

}  // namespace

ShapeTable skewed_peak_shapes() {
    return {{"johnson", make_density<Johnson>}, {"landau", make_density<Landau>}};
}

}  // namespace hemera
