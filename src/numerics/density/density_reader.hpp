// Builds a sample's density from the tables [densities] and [observables] of a fit's card.
#pragma once

#include "io/tables/table.hpp"
#include "io/toml/entry.hpp"
#include "numerics/density/density.hpp"
#include "numerics/density/weight_grid.hpp"

namespace hemera {

/// One number that a density needs of each event: an observable, or a field on which the density is conditional.
struct DataColumn {
    std::string name;
    /// The formula that computes the number from the fields of the data file. It is often just a field's name.
    UserFormula source;
    /// The range that [observables] gives. Events outside it are left out. A plain field has no range.
    std::optional<std::array<double, 2>> range{};
    /// The parts of the range that the sample's `select` leaves. Densities are normalised over these.
    Intervals selected{};
    /// The number of bins in a plot.
    std::size_t bins = 50;
    /// Whether the column holds the logarithm of its source, which is then taken only once, as the data are read.
    bool is_logarithm = false;
};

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

    /// Parses a formula, and adds the columns that it uses. It is refused if it uses one of the `forbidden` columns,
    /// which are the observables of the shape that it belongs to.
    ScopedFormula expression(const UserFormula& formula, const std::set<std::size_t>& forbidden = {});
    /// Whether the formula uses only constants and fixed parameters, and is zero.
    bool is_fixed_at_zero(const ScopedFormula& formula) const;
    /// The columns of the observables that a density's key `of` names. That key may be left out if the card has only
    /// one observable.
    std::vector<std::size_t> observables_of(const Entry& table);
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
    /// The names of the densities whose reading has begun but not ended, which reveal a density that contains itself.
    std::vector<std::string> being_read_;
    std::size_t densities_ = 0;
};

}  // namespace hemera
