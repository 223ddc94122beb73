// Splits a sample's likelihood into the values that all events share and the work that remains for each event.
#pragma once

#include "jobs/fit/fit_card.hpp"
#include "numerics/density/density_reader.hpp"

namespace hemera {

using Numbers = std::vector<double>;

/// The density of one sample. Its *shared values* depend on the parameters alone, as a normalisation does. The host
/// computes them once for each point of the fit, and the kernel over the events takes them as inputs. That kernel gives
/// derivatives by the shared values, and the chain rule turns those into the gradient by the parameters.
class SampleModel {
  public:
    SampleModel(const FitCard& fit, const SampleCard& sample, const TableReader* table);

    /// The shared values at a point. The parameters themselves come first, then the expected number of events (0 unless
    /// the density is extended), and then those that the density has declared with Scope::shared().
    Numbers shared_values(const Numbers& parameters) const;
    /// The index of the expected number of events among the shared values.
    std::size_t expected_slot() const { return parameters_; }
    /// The chain rule: the gradient, by the parameters, of the sum over k of factors[k] times the shared value k.
    Numbers gradient_of_sum(const Numbers& parameters, const Numbers& factors) const;
    /// The gradient, by the parameters, of each shared value that varies.
    std::vector<Numbers> gradients_of_varying(const Numbers& parameters) const;

    /// The scope of one event, in which the density finds its shared values ready.
    Scope scope(Reals shared, Reals event) const;
    /// One event's term of ln L: the logarithm of the density, times the expected number of events if it is extended.
    Real log_likelihood(Scope& scope) const;

    const SampleCard& card;
    std::unique_ptr<const Density> density;
    /// The columns of data that the density needs. DensityReader explains this and the next four members.
    std::vector<DataColumn> columns;
    std::vector<std::vector<std::size_t>> weight_columns;
    std::vector<WeightGrid> weight_grids;
    std::set<std::string> hypotheses;
    std::vector<bool> uses_parameter;
    /// A warning for each condition of `select` that the columns' selected intervals do not account for.
    std::vector<std::string> selection_warnings;
    bool is_extended = false;
    /// For each shared value, whether a free parameter changes it.
    std::vector<bool> varies;

  private:
    void read_density(const FitCard& fit, const TableReader* table, const std::map<std::string, Intervals>& selected);
    /// Traces the density once to find its shared values, and records the slot of each.
    Reals trace_shared(const Reals& parameters);

    std::size_t parameters_;
    std::map<Scope::Key, std::size_t> slots_;
    jit::Kernel values_kernel_;
    jit::Kernel chain_rule_kernel_;
};

}  // namespace hemera
