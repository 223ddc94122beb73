// The kernel of one step of a decay chain, such as t > b w+. It makes the products' momenta, and the amplitudes of all
// helicities. The parent and the unstable products may have any masses.
#pragma once

#include <complex>
#include <memory>
#include <span>
#include <vector>

#include "physics/amplitude/leading_flows.hpp"
#include "physics/phasespace/cuts.hpp"
#include "runtime/device/device.hpp"

namespace hemera {

class DecayStep {
  public:
    static constexpr std::size_t most_products = 4;

    struct Columns : Layout {
        Columns() = default;

        /// The inputs are the parent's momentum, the mass of each leg, and numbers that are uniform in (0, 1).
        ColumnRange parent;
        ColumnRange masses;
        ColumnRange random;

        /// The momenta of all legs.
        ColumnRange momenta;
        /// The mean of this times |amplitude|^2, summed over the products' states, is m Gamma for the parent's state.
        Column weight = column();
        /// The real and imaginary parts of the amplitudes. The parent's helicity runs fastest, then the state of the
        /// unstable products, and then the outcome.
        ColumnRange amplitudes;
        /// The weight of each colour flow, if there are several.
        ColumnRange flows;
    };

    /// Traces and loads the kernel for a subprocess with one incoming particle and no further decays.
    DecayStep(const Subprocess& step, LegSet unstable, const Cuts& cuts, double alpha_s, Device& host);

    const Columns& columns() const { return columns_; }
    void run(Batch& batch) const { program_->run(batch, {}); }

    /// The number of the parent's helicities, which are in the order of Polarisation::helicities().
    std::size_t parent_states() const { return helicities_[0].size(); }
    /// The number of the unstable products' joint states. The first product's helicity runs fastest.
    std::size_t unstable_states() const { return unstable_states_; }
    /// An outcome is what an event keeps of the rest: the helicities of the stable products, and a component of colour.
    std::size_t outcomes() const { return columns_.amplitudes.size() / (2 * parent_states() * unstable_states_); }

    /// Copies the amplitudes of one point.
    void read_amplitudes(const Batch& batch, std::size_t point, std::vector<std::complex<double>>& amplitudes) const;
    /// Gives each leg the colours of a flow that is drawn for the point, and each stable one its helicity in the
    /// outcome.
    void label(const Batch& batch, std::size_t point, std::size_t outcome, double random,
               std::span<LegLabel> labels) const;

  private:
    class Tracer;

    Columns columns_;
    LegSet stable_;
    std::size_t unstable_states_ = 1;
    std::vector<std::vector<int>> helicities_;
    std::vector<LeadingFlow> flows_;
    std::shared_ptr<const Program> program_;
};

}  // namespace hemera
