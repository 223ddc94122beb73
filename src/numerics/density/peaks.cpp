// The densities that usually describe a signal peak. They follow RooFit's conventions (Verkerke and Kirkby,
// arXiv:physics/0306116), so the key `width` is always the full width at half maximum, Gamma.

#include <numbers>

#include "numerics/density/faddeeva.hpp"
#include "numerics/density/gaussian_core.hpp"
#include "numerics/density/shape_table.hpp"

namespace hemera {

namespace {

/// The density is proportional to exp(-(x - mean)^2 / (2 sigma^2)).
class Gaussian : public GaussianCore {
  public:
    Gaussian(const Entry& table, DensityReader& reader, const std::vector<std::string>& keys = {"mean", "sigma"})
        : GaussianCore(table, reader, keys) {}

    Scaled at(Scope& scope) const override {
        const Real offset = x(scope) - argument("mean", scope);
        const Real curvature =
            scope.shared({this, "curvature"}, [&] { return 0.5 / square(argument("sigma", scope)); });
        return normalised({.exponent = -curvature * square(offset)}, scope);
    }

    void find_features(Scope& /*scope*/, NarrowFeatures& features) const override {
        features.peaks.push_back(gaussian_peak("mean", "sigma"));
    }

  protected:
    /// A negative sigma gives a negative area, so the likelihood is undefined there and the fit keeps away.
    Scaled integral(Scope& scope, Real from, Real to) const override {
        const Real mean = argument("mean", scope);
        const Real sigma = argument("sigma", scope);
        const Real low = (from - mean) / abs(sigma);
        return Scaled{sigma} * gaussian_area(low, (to - mean) / abs(sigma));
    }
};

/// The density is proportional to 1 / ((x - mean)^2 + width^2 / 4) (Breit and Wigner, Phys. Rev. 49 (1936) 519).
class BreitWigner : public Shape {
  public:
    BreitWigner(const Entry& table, DensityReader& reader) : Shape(table, reader, {"mean", "width"}) {}

    Scaled at(Scope& scope) const override {
        const Real half = argument("width", scope) / 2;
        const Real height = scope.shared({this, "height"}, [&] { return half / area(scope).value(); });
        return {height / (square(x(scope) - argument("mean", scope)) + square(half))};
    }

    void find_features(Scope& /*scope*/, NarrowFeatures& features) const override {
        features.peaks.push_back(long_tailed_peak("mean", "width"));
    }

  private:
    /// The curve is taken times |width| / 2. The difference of two arctangents is written as one angle, which keeps its
    /// digits far out in a tail.
    Scaled integral(Scope& scope, Real from, Real to) const override {
        const Real mean = argument("mean", scope);
        const Real half = abs(argument("width", scope)) / 2;
        return {atan2(half * (to - from), square(half) + (to - mean) * (from - mean))};
    }
};

/// The density is proportional to 1 / ((x^2 - M^2)^2 + M^2 Gamma^2), the squared propagator with a fixed width (see the
/// Particle Data Group's review "Resonances"). M is the key `mean`, and Gamma the key `width`.
///
/// With r^2 = M^2 + i M Gamma, the curve is Im[1 / (x^2 - r^2)] / (M Gamma). Its antiderivative is therefore
/// Im[log((x - r) / (x + r)) / (2 r)] / (M Gamma).
class RelativisticBreitWigner : public Shape {
  public:
    RelativisticBreitWigner(const Entry& table, DensityReader& reader) : Shape(table, reader, {"mean", "width"}) {}

    Scaled at(Scope& scope) const override {
        const Real mass = argument("mean", scope);
        const Real mass_width = mass * argument("width", scope);
        const Real height = scope.shared({this, "height"}, [&] { return mass_width / area(scope).value(); });
        return {height / (square((x(scope) - mass) * (x(scope) + mass)) + square(mass_width))};
    }

    /// The curve has a second peak at x = -M.
    void find_features(Scope& /*scope*/, NarrowFeatures& features) const override {
        features.peaks.insert(features.peaks.end(), 2, long_tailed_peak("mean", "width"));
        features.peaks.back().centre = [this](Scope& scope) { return -argument("mean", scope); };
    }

    std::vector<Landmark> landmarks(Scope& scope) const override {
        return {{argument("mean", scope), argument("width", scope)}};
    }

  private:
    /// The curve is taken times |M Gamma|.
    Scaled integral(Scope& scope, Real from, Real to) const override {
        const Real mass = argument("mean", scope);
        const Real mass_width = mass * argument("width", scope);
        // These are |r|^2, Re r and |Im r|.
        const Real norm = sqrt(square(square(mass)) + square(mass_width));
        const Real re = sqrt((norm + square(mass)) / 2);
        const Real im = abs(mass_width) / (2 * re);
        // The change of each phase is written as one angle, which keeps its digits far out in a tail.
        const auto angle = [&](Real pole) { return atan2(im * (to - from), square(im) + (to - pole) * (from - pole)); };
        const auto ratio = [&](Real end) { return (square(end - re) + square(im)) / (square(end + re) + square(im)); };
        const Real phase = angle(re) + angle(-re);
        const Real log_modulus = log(ratio(to) / ratio(from)) / 2;
        return {(phase * re - log_modulus * im) / (2 * norm)};
    }
};

/// A Breit-Wigner convolved with a Gaussian. The density is proportional to the real part of the Faddeeva function,
/// Re w((x - mean + i width / 2) / (sqrt(2) sigma)) (Armstrong, J. Quant. Spectrosc. Radiat. Transfer 7 (1967) 61).
///
/// The Faddeeva function is only accurate to 1e-16 of its peak, which would lose the tails of a pure Gaussian. So a
/// width that is fixed at zero gets the Gaussian itself.
class Voigtian : public Gaussian {
  public:
    Voigtian(const Entry& table, DensityReader& reader)
        : Gaussian(table, reader, {"mean", "width", "sigma"}),
          lacks_width_(reader.is_fixed_at_zero(formula("width"))) {}

    Scaled at(Scope& scope) const override {
        const Real height = scope.shared({this, "height"}, [&] { return 1 / area(scope).value(); });
        const Real convolved = height * voigt_profile((x(scope) - argument("mean", scope)) * scale(scope), y(scope));
        return lacks_width_ ? chosen(scope, Gaussian::at(scope), convolved) : Scaled{convolved};
    }

    bool has_closed_integral() const override { return false; }

    void find_features(Scope& /*scope*/, NarrowFeatures& features) const override {
        features.peaks.push_back(gaussian_peak("mean", "sigma"));
        NarrowFeatures::Peak& whole = features.peaks.emplace_back(long_tailed_peak("mean", "sigma"));
        whole.given.merge(formula("width").columns());
        whole.width = [this](Scope& scope) { return argument("width", scope) / 2 + argument("sigma", scope); };
    }

  private:
    Real scale(Scope& scope) const {
        return scope.shared({this, "scale"}, [&] { return 1 / (std::numbers::sqrt2 * argument("sigma", scope)); });
    }
    Real y(Scope& scope) const {
        return scope.shared({this, "y"}, [&] { return argument("width", scope) * scale(scope) / 2; });
    }
    /// Python's Likelihood may give a fixed width another value, so the choice is made at run time.
    Scaled chosen(Scope& scope, const Scaled& gaussian, Real convolved) const {
        const Mask is_gaussian = equal(argument("width", scope), 0);
        return {select(is_gaussian, gaussian.factor, convolved), select(is_gaussian, gaussian.exponent, 0)};
    }

    Scaled integral(Scope& scope, Real from, Real to) const override {
        const Real mean = argument("mean", scope);
        const Real upper = voigt_integral((to - mean) * scale(scope), y(scope));
        const Real difference = upper - voigt_integral((from - mean) * scale(scope), y(scope));
        const Mask is_defined = argument("width", scope) >= 0 && argument("sigma", scope) > 0;
        const Real convolved = select(is_defined, difference / scale(scope), NAN);
        return lacks_width_ ? chosen(scope, Gaussian::integral(scope, from, to), convolved) : Scaled{convolved};
    }

    bool lacks_width_;
};

}  // namespace

ShapeTable peak_shapes() {
    return {
        {"gaussian", make_density<Gaussian>},
        {"breit_wigner", make_density<BreitWigner>},
        {"relativistic_breit_wigner", make_density<RelativisticBreitWigner>},
        {"voigtian", make_density<Voigtian>},
    };
}

}  // namespace hemera
