// Builds a sample's density from the tables [densities] and [observables] of a fit's card.
#pragma once

#include "io/tables/table.hpp"
#include "io/toml/entry.hpp"
#include "numerics/density/density.hpp"
#include "numerics/density/observables.hpp"
#include "numerics/density/scoped_formula.hpp"
#include "numerics/density/weight_grid.hpp"

namespace hemera {

class Template;

/// The range under [ranges] for these observables among the `columns`. One that it does not mention keeps its selected
/// intervals.
Region region_of(const Entry& range, const std::vector<DataColumn>& columns, const std::set<std::size_t>& observables);

/// Reads the density of one sample, and collects the columns of data that it needs.
class DensityReader {
  public:
    struct Parameter {
        std::string name;
        std::optional<double> fixed_value;
    };

    /// `table` is the data file, or null if there is none; the only columns are then the observables. `selected` gives,
    /// by name, the selected intervals of those observables whose range `select` cuts.
    DensityReader(const Entry& card, const std::vector<Parameter>& parameters, const TableReader* table,
                  std::map<std::string, Intervals> selected = {});

    /// Builds the density that [densities] lists under this name, with all those that it is made of.
    std::unique_ptr<const Density> density(const Entry& name);
    /// Builds a density that is normalised over this interval, in place of its observable's own.
    std::unique_ptr<const Density> density_over(const Entry& name, const Interval& interval);
    /// Whether the density that is being read is part of another that has this shape.
    bool is_inside(std::string_view shape) const;
    /// The range that [ranges] lists under this name, for these observables.
    Region region(const Entry& name, const std::set<std::size_t>& observables) const;
    /// A scope with arbitrary constants for the parameters and for the columns so far.
    Scope trial_scope() const { return {Reals(parameters_.size(), 0.5), Reals(columns.size(), 0.5)}; }

    /// Parses a formula, and adds the columns that it uses. It is refused if it uses one of the `forbidden` columns,
    /// which are the observables of the shape that it belongs to.
    ScopedFormula expression(const UserFormula& formula, const std::set<std::size_t>& forbidden = {});
    bool is_fixed(std::size_t parameter) const { return fixed_values_[parameter].has_value(); }
    /// Whether the formula uses only constants and fixed parameters, and is zero.
    bool is_fixed_at_zero(const ScopedFormula& formula) const;
    /// The columns of the observables that a density's key `of` names. That key may be left out if the card has only
    /// one observable.
    std::vector<std::size_t> observables_of(const Entry& table);
    /// The intervals over which a density of that observable is to be normalised.
    Intervals normalised_over(std::size_t column) const {
        return other_interval_ ? Intervals{*other_interval_} : columns[column].selected;
    }
    /// The column that holds this field of the data file. It is added if it is new.
    std::size_t field_column(const std::string& name);
    /// The column that holds the logarithm of this field. That is minus infinity where the field is not positive.
    std::size_t logarithm_column(const std::string& name);
    const TableReader* table() const { return table_; }

    std::vector<DataColumn> columns;
    /// For each density of matrix-element weights, the columns that hold its weights.
    std::vector<std::vector<std::size_t>> weight_columns;
    /// For each of those densities, the points at which it was weighed.
    std::vector<WeightGrid> weight_grids;
    /// The hypotheses of `hemera weigh` that those densities use.
    std::set<std::string> hypotheses;
    /// The densities whose shape is `template`, in the order in which they were read.
    std::vector<const Template*> templates;
    /// For each parameter of the card, whether some formula uses it.
    std::vector<bool> uses_parameter;

  private:
    std::optional<std::size_t> observable_named(const std::string& name);
    std::vector<std::string> names_under(const char* key) const;
    ScopedFormula::Meaning meaning_of(const std::string& name);

    const Entry& card_;
    std::vector<std::string> parameters_;
    std::vector<std::optional<double>> fixed_values_;
    const TableReader* table_;
    std::map<std::string, Intervals> selected_;
    /// The interval of density_over(), while that is at work.
    std::optional<Interval> other_interval_;
    /// The columns that the formulas of the present density have used so far.
    std::set<std::size_t> used_columns_;
    /// The names of the densities whose reading has begun but not ended, which reveal a density that contains itself.
    std::vector<std::string> being_read_;
    std::size_t densities_ = 0;
};

}  // namespace hemera
