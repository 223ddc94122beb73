// The base class of the densities of one observable whose integral has a closed form.
//
// To add such a density, derive a class from Shape in peaks.cpp or backgrounds.cpp, and list it in the table at the end
// of that file. The constructor names the card's keys, at() gives the normalised density, and integral() the area under
// its curve. Gradients, binned fits, toys, plots and GPU code all follow from those two.
#pragma once

#include <string_view>

#include "numerics/density/density_reader.hpp"

namespace hemera {

class Shape : public Density {
  public:
    /// The card must give a number or a formula for each of the `keys`. It may also have the `other_keys`, which the
    /// derived class reads itself.
    Shape(const Entry& table, DensityReader& reader, const std::vector<std::string>& keys,
          const std::vector<std::string>& other_keys = {});

    Scaled share_in(Scope& scope, const Bin& bin) const override;
    bool has_closed_integral() const override { return true; }
    /// By default these are the peaks of find_features().
    std::vector<Landmark> landmarks(Scope& scope) const override;

  protected:
    /// The integral of the unnormalised curve between two values of the observable.
    virtual Scaled integral(Scope& scope, Real from, Real to) const = 0;

    /// The column of the observable, and the observable's value in the event.
    std::size_t observable() const { return *observables.begin(); }
    Real x(const Scope& scope) const { return scope.columns[observable()]; }
    /// The card's formula for one of the constructor's keys, and its value.
    const ScopedFormula& formula(std::string_view key) const;
    Real argument(std::string_view key, Scope& scope) const { return formula(key)(scope); }

    /// Lets the card leave a key out, which then has the formula `otherwise`. The key must be among the `other_keys`.
    void read_optional(const Entry& table, DensityReader& reader, const std::string& key, UserFormula otherwise);

    /// The area under the curve, which is the sum of its integrals over the selected intervals.
    Scaled area(Scope& scope) const;
    /// Normalises the curve: `curve` is its value at the event, and the result is that value over the curve's area.
    /// The area is computed once for all events, unless it depends on them.
    Scaled normalised(const Scaled& curve, Scope& scope) const;

    /// Describes a peak whose centre and width are the values of two keys. The tails of a gaussian_peak() fall like a
    /// Gaussian's, and those of a long_tailed_peak() more slowly.
    NarrowFeatures::Peak gaussian_peak(std::string_view centre_key, std::string_view width_key) const;
    NarrowFeatures::Peak long_tailed_peak(std::string_view centre_key, std::string_view width_key) const;

    /// The observable's whole range, and the parts of it that the sample's `select` leaves.
    Interval range{};
    Intervals selected;

  private:
    std::map<std::string, ScopedFormula, std::less<>> formulas_;
};

/// The mean of exp(t) for t from 0 to u, which is (exp(u) - 1) / u. A series keeps it accurate near u = 0.
Real mean_of_exp(Real u);

}  // namespace hemera
