#pragma once

#include "density/density_reader.hpp"

namespace hemera {

/// A density of one observable, with a formula for each of its keys.
class Shape : public Density {
  public:
    /// It also allows the `other_keys`, and leaves them to the derived class.
    Shape(const Entry& table, DensityReader& reader, std::vector<std::string> keys,
          const std::vector<std::string>& other_keys = {});

  protected:
    Real x(const Scope& scope) const { return scope.columns[*observables.begin()]; }
    Real low() const { return parameter(range[0]); }
    Real high() const { return parameter(range[1]); }
    /// In the order of the keys.
    Reals arguments(Scope& scope) const;

    std::array<double, 2> range{};
    std::vector<ScopedFormula> expressions;
};

/// (exp(u) - 1) / u, also near 0.
Real mean_of_exp(Real u);

}  // namespace hemera
