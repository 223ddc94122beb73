// Splits a sample's likelihood into the values that all events share and the work that remains for each event.
#pragma once

#include "jobs/fit/shared_values.hpp"
#include "numerics/density/density_reader.hpp"

namespace hemera {

/// The density of one sample. The host computes its shared values once for each point of the fit, and the kernel over
/// the events takes them as inputs. That kernel gives derivatives by the shared values, and the chain rule turns those
/// into the gradient by the parameters.
class SampleModel {
  public:
    /// `table` holds the events. It is null if there are none, or if the data are a histogram.
    SampleModel(const FitCard& fit, SampleCard sample, const TableReader* table, Device& cpu);

    const SharedValues& shared() const { return *shared_; }
    Numbers shared_values(const Numbers& parameters) const { return shared_->at(parameters).values; }
    /// The index among the shared values of the expected number of events, which is 0 unless the density is extended.
    std::size_t expected_slot() const { return shared_->result_slots[0]; }
    double expected_events(const Numbers& parameters) const { return shared_values(parameters)[expected_slot()]; }
    /// The gradient, by the parameters, of each shared value that varies.
    Matrix gradients_of_varying(const Numbers& parameters) const;

    Scope scope(Reals values, Reals event) const { return shared_->scope(std::move(values), std::move(event)); }
    /// A scope of constants, in which the density computes plain numbers. Its columns are 0.
    Scope scope_at(const Numbers& parameters) const;
    /// One event's term of ln L: the logarithm of the density, times the expected number of events if it is extended.
    Real log_likelihood(Scope& scope) const;
    /// The expected number of events of an extended density.
    Real expected(Scope& scope) const;

    SampleCard card;
    Device& host;
    std::unique_ptr<const Density> density;
    /// The columns of data that the density needs. DensityReader explains this and the next five members.
    std::vector<DataColumn> columns;
    std::vector<std::vector<std::size_t>> weight_columns;
    std::vector<WeightGrid> weight_grids;
    std::set<std::string> hypotheses;
    std::vector<const Template*> templates;
    std::vector<bool> uses_parameter;
    /// The columns of the density's observables in the order of [observables], which is that of a histogram's axes.
    std::vector<std::size_t> axes;
    /// A warning for each condition of `select` that the columns' selected intervals do not account for.
    std::vector<std::string> selection_warnings;
    bool is_extended = false;
    /// In a binned sample, the number of templates whose statistical errors enter the likelihood.
    std::size_t uncertain_templates = 0;
    /// For each shared value, whether a free parameter may change it.
    std::vector<bool> varies;

  private:
    void read_density(const FitCard& fit, const TableReader* table, const std::map<std::string, Intervals>& selected);
    void check_for_bins() const;

    std::optional<SharedValues> shared_;
};

}  // namespace hemera
