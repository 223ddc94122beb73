// The Crystal Ball functions: a Gaussian core that joins power-law tails smoothly (Oreglia, SLAC-R-236 (1980); Gaiser,
// SLAC-R-255 (1982)). At the distance u from the mean, in units of sigma, a side with a tail is proportional to
//
//     exp(-u^2 / 2)                              for u < a,
//     exp(-a^2 / 2) (1 + (a / n) (u - a))^(-n)   for u >= a.

#include "numerics/density/faddeeva.hpp"
#include "numerics/density/gaussian_core.hpp"
#include "numerics/density/shape_table.hpp"

namespace hemera {

namespace {

/// A Gaussian whose tail at positive u is a power law.
struct PowerTail {
    /// The tail is exp(-a^2 / 2) exp(-n depth). The depth is zero within the core.
    Real depth(Real u) const { return log(1 + a_over_n * max(u - a, 0)); }
    Real log_value(Real u) const {
        const Real in_tail = n * depth(u);
        return -square(min(u, a)) / 2 - in_tail;
    }

    Scaled area(Real low, Real high) const {
        const Real low_depth = depth(low);
        const Real length = depth(high) - low_depth;
        const Real tail = length * mean_of_exp((1 - n) * length) / a_over_n;
        const Real core_start = min(low, a);
        const Scaled core = gaussian_area(core_start, min(high, a));
        // A part that lies outside the interval is set to zero outright. Its derivatives would cancel, but they may be
        // so large that their rounding swamps those of the other part.
        return sum_of({{select(low < a, core.factor, 0), core.exponent},
                       {select(high > a, tail, 0), (1 - n) * low_depth - square(a) / 2}});
    }

    Real a;
    Real n;
    Real a_over_n;
};

class TailedPeak : public GaussianCore {
  public:
    using GaussianCore::GaussianCore;

    void find_features(Scope& /*scope*/, NarrowFeatures& features) const override {
        features.peaks.push_back(gaussian_peak("mean", "sigma"));
        features.peaks.push_back(long_tailed_peak("mean", "sigma"));
    }

  protected:
    /// The start of a tail, where the curvature jumps. It is near enough to the peak to be its landmark too.
    Landmark joint(Scope& scope, Real signed_alpha, std::string_view sigma_key) const {
        constexpr double farthest = 3.5;
        const Real sigma = argument(sigma_key, scope);
        const Real shift = clamp(signed_alpha, -farthest, farthest) * sigma;
        return {argument("mean", scope) + shift, sigma};
    }

    /// The tail that two keys describe. It starts at the absolute value of the first.
    PowerTail tail(Scope& scope, std::string_view alpha_key, std::string_view n_key) const {
        const Real a = scope.shared({this, alpha_key}, [&] { return abs(argument(alpha_key, scope)); });
        const Real n = argument(n_key, scope);
        return {a, n, scope.shared({this, n_key}, [&] { return a / n; })};
    }
};

/// The tail is on the left for a positive alpha, and on the right for a negative one.
class CrystalBall : public TailedPeak {
  public:
    CrystalBall(const Entry& table, DensityReader& reader)
        : TailedPeak(table, reader, {"mean", "sigma", "alpha", "n"}) {}

    Scaled at(Scope& scope) const override {
        const Real u = distance(scope, x(scope));
        return normalised({.exponent = tail(scope, "alpha", "n").log_value(u)}, scope);
    }

    std::vector<Landmark> landmarks(Scope& scope) const override {
        return {joint(scope, -argument("alpha", scope), "sigma")};
    }

  private:
    Real distance(Scope& scope, Real place) const {
        const Real scale = scope.shared({this, "scale"}, [&] {
            const Real side = select(argument("alpha", scope) < 0, 1, -1);
            return side / argument("sigma", scope);
        });
        return (place - argument("mean", scope)) * scale;
    }

    Scaled integral(Scope& scope, Real from, Real to) const override {
        const std::array ends{distance(scope, from), distance(scope, to)};
        const Real low = min(ends[0], ends[1]);
        const Scaled in_sigmas = tail(scope, "alpha", "n").area(low, max(ends[0], ends[1]));
        return Scaled{argument("sigma", scope)} * in_sigmas;
    }
};

/// Each side has a tail of its own, and may have its own width.
class DoubleCrystalBall : public TailedPeak {
  public:
    DoubleCrystalBall(const Entry& table, DensityReader& reader)
        : TailedPeak(table, reader, {"mean", "sigma", "alpha_left", "n_left", "alpha_right", "n_right"},
                     {"sigma_right"}) {
        read_optional(table, reader, "sigma_right", table.required("sigma").formula());
    }

    /// Each event chooses its side first, so it needs only one logarithm.
    Scaled at(Scope& scope) const override {
        const Real offset = x(scope) - argument("mean", scope);
        const Mask is_left = offset < 0;
        const std::array scales{scale(scope, "sigma"), scale(scope, "sigma_right")};
        const PowerTail left = tail(scope, "alpha_left", "n_left");
        const PowerTail right = tail(scope, "alpha_right", "n_right");
        const PowerTail own{select(is_left, left.a, right.a), select(is_left, left.n, right.n),
                            select(is_left, left.a_over_n, right.a_over_n)};
        return normalised({.exponent = own.log_value(offset * select(is_left, -scales[0], scales[1]))}, scope);
    }

    std::vector<Landmark> landmarks(Scope& scope) const override {
        return {joint(scope, -abs(argument("alpha_left", scope)), "sigma"),
                joint(scope, abs(argument("alpha_right", scope)), "sigma_right")};
    }

  private:
    /// The inverse of a width, which is undefined unless that is positive.
    Real scale(Scope& scope, std::string_view key) const {
        return scope.shared({this, key}, [&] {
            const Real sigma = argument(key, scope);
            return select(sigma > 0, 1 / sigma, NAN);
        });
    }

    Scaled integral(Scope& scope, Real from, Real to) const override {
        const Real mean = argument("mean", scope);
        const auto side = [&](const PowerTail& own, std::string_view sigma_key, Real near, Real far) {
            const Real inverse = scale(scope, sigma_key);
            const Real low = max(near, 0) * inverse;
            const Scaled in_sigmas = own.area(low, max(far, 0) * inverse);
            return Scaled{select(far > 0, in_sigmas.factor / inverse, 0), in_sigmas.exponent};
        };
        const std::array ends{from - mean, to - mean};
        return sum_of({side(tail(scope, "alpha_left", "n_left"), "sigma", -ends[1], -ends[0]),
                       side(tail(scope, "alpha_right", "n_right"), "sigma_right", ends[0], ends[1])});
    }
};

}  // namespace

ShapeTable crystal_ball_shapes() {
    return {{"crystal_ball", make_density<CrystalBall>}, {"double_crystal_ball", make_density<DoubleCrystalBall>}};
}

}  // namespace hemera
