// Divides a squared amplitude into the parts of all its helicity configurations and colour flows.
#pragma once

#include <cstddef>
#include <map>
#include <utility>
#include <vector>

#include "jit/ir/batch.hpp"
#include "physics/amplitude/helicity_basis.hpp"
#include "physics/amplitude/leading_flows.hpp"
#include "physics/amplitude/matrix_element.hpp"
#include "physics/amplitude/recursion.hpp"

namespace hemera {

/// A helicity configuration's place in AmplitudeParts::helicity_states().
using HelicityIndex = Index<struct HelicityTag>;

/// Weighs each helicity configuration by its exact |M|^2, and each colour flow by its weight at leading colour. To use
/// it, fill the inputs() of a batch, run the kernel on that batch, and ask for the weights of each point. EventLabels
/// draws from the same weights at less cost.
class AmplitudeParts {
  public:
    AmplitudeParts(const Model& model, const Subprocess& subprocess, const AmplitudeOptions& options);

    /// The kernel reads the `alpha_s` and `momenta` of these columns, which are those of AmplitudeColumns::alone().
    const AmplitudeColumns& inputs() const { return inputs_; }
    /// The number of columns that the batch needs.
    std::size_t columns() const { return layout_.size(); }
    /// Hands over the kernel, which can be done only once.
    jit::Kernel take_kernel() { return std::move(kernel_); }

    /// Lists the helicity configurations that do not vanish identically. Each holds one helicity for each leg.
    std::vector<std::vector<int>> helicity_states() const;
    const std::vector<LeadingFlow>& colour_flows() const { return flows_; }
    /// Each helicity configuration's share of |M|^2 at one point, up to a common factor.
    std::vector<double> helicity_weights(const Batch& batch, std::size_t point) const;
    /// The squared partial amplitude of each colour flow for one helicity configuration, up to a common factor.
    std::vector<double> flow_weights(const Batch& batch, std::size_t point, HelicityIndex helicities) const;

  private:
    /// The amplitudes of each spin state, with one entry for each element of the colour basis.
    using Amplitudes = std::map<SpinState, std::vector<Complex>>;

    /// A helicity configuration, and the columns in which the kernel leaves its results.
    struct Configuration {
        SpinState state;
        Column weight;
        /// These hold the real and the imaginary part of the amplitude for each element of the colour basis.
        ColumnRange amplitudes;
    };

    Amplitudes trace_amplitudes(const AmplitudeOptions& options) const;
    /// Applies HelicityBasis::circular() to a boson's linear polarisations, which are `first_state` and the next.
    void convert_to_helicities(Amplitudes& amplitudes, LegIndex leg, std::size_t first_state) const;
    void trace(const AmplitudeOptions& options);

    RecursionPlan plan_;
    Tiling tiling_;
    HelicityBasis basis_;
    AmplitudeColumns inputs_;
    Layout layout_;
    std::vector<LeadingFlow> flows_;
    std::vector<Configuration> configurations_;
    jit::Kernel kernel_;
};

}  // namespace hemera
