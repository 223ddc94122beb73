// A distribution of one variable that a card gives as a formula or as a histogram, such as the pT of radiated jets.
#pragma once

#include <memory>

#include "physics/detector/formula_scope.hpp"

namespace hemera {

class Spectrum {
  public:
    /// Reads `density` and `range`, or `edges` and `contents`. The formula calls the variable by the given name.
    Spectrum(const Entry& table, std::string variable, const FormulaScope& scope);

    double low() const { return edges_->front(); }
    double high() const { return edges_->back(); }
    /// The density, which integrates to 1 and is 0 outside the range.
    Real density(Real x) const;
    /// The value below which this share of the distribution lies. A uniform number thus gives a draw.
    Real quantile(Real share) const;
    /// The next two functions give plain numbers, also while a kernel is traced.
    double share_below(double x) const;
    double median() const;

  private:
    std::vector<double> tabulate_formula(const Entry& table);
    std::vector<double> read_histogram(const Entry& table);
    Real formula_at(Real x) const;
    std::size_t bins() const { return edges_->size() - 1; }

    std::string variable_;
    FormulaScope scope_;
    std::optional<jit::ParsedFormula> formula_;
    /// The integral of the formula, or the sum of the contents.
    double area_ = 0;
    /// A formula is drawn from fine bins, in each of which the density counts as flat.
    jit::Table edges_;
    /// The share of the distribution below each edge.
    jit::Table cumulative_;
};

}  // namespace hemera
