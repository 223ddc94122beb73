// The densities that are histograms of simulated events. Morphing follows HistFactory (Cranmer et al.,
// CERN-OPEN-2012-016), with the interpolations that pyhf calls code4p for shapes and code4 for yields.
#pragma once

#include "io/tables/counts.hpp"
#include "numerics/density/shape.hpp"
#include "numerics/density/step_curve.hpp"

namespace hemera {

/// The card's `template` expects its contents times `scale`, and may have variations and statistical errors. The card's
/// `histogram` is only a shape.
class Template : public Shape {
  public:
    enum class Kind : std::uint8_t { shape_only, with_yield };

    /// What the template becomes where a parameter is +1 and -1. It has either factors or contents.
    struct Variation {
        /// The name of the parameter, and the formula that gives its value.
        std::string name;
        ScopedFormula value;
        std::optional<std::array<double, 2>> factors{};
        std::array<std::vector<double>, 2> contents{};
    };

    Template(const Entry& table, DensityReader& reader, Kind kind);

    Scaled at(Scope& scope) const override;
    Scaled share_in(Scope& scope, const Bin& bin) const override;
    std::optional<Real> expected(Scope& scope) const override;
    std::vector<Simulated> simulated_in(Scope& scope, const Bin& bin) const override;
    std::vector<Step> steps(Scope& scope) const override;
    std::vector<Landmark> landmarks(Scope& /*scope*/) const override { return {}; }
    void find_features(Scope& scope, NarrowFeatures& features) const override;

    /// Throws an InputError if anything would be lost by using only the template's normalised shape.
    void require_pure_shape() const;
    const std::vector<double>& edges() const { return nominal.edges[0]; }

    /// The name under [densities], and the place there.
    std::string name;
    std::string place;
    Counts nominal;
    std::vector<Variation> variations;
    /// Whether the statistical errors of the contents are to enter the fit.
    bool has_errors = false;

  private:
    Scaled integral(Scope& scope, Real from, Real to) const override;
    Variation read_variation(const Entry& entry, const Entry& table, DensityReader& reader) const;
    /// Morphs a quantity that is linear in the contents. `of` gives it for one of the curves.
    Real morphed(Scope& scope, const std::function<Real(const StepCurve&)>& of) const;
    /// The morphed content of the selected intervals, and its inverse.
    Real total(Scope& scope) const;
    Real inverse_total(Scope& scope) const;

    /// The nominal contents come first. Each variation with contents then has (up - down) / 2 and
    /// (up + down) / 2 - nominal.
    std::vector<StepCurve> curves_;
    std::optional<StepCurve> variances_;
    /// Whether the selected intervals hold nothing, as those of a control region may of a signal.
    bool is_empty_ = false;
};

}  // namespace hemera
