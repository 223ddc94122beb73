// The integrand of a cross section, for one class of subprocesses that share an amplitude:
//
//     d sigma = sum_ab f_a(x1, Q^2) f_b(x2, Q^2) dx1 dx2 |M|^2 / (4 p sqrt(s_hat)) dPhi_n,
//
// where p is a parton's momentum in the partons' rest frame. For a decay it is d Gamma = |M|^2 / (2 M) dPhi_n.
#pragma once

#include <functional>
#include <vector>

#include "physics/collider/collision.hpp"
#include "physics/phasespace/channels.hpp"
#include "physics/setup/setup.hpp"

namespace hemera {

constexpr double picobarn_per_inverse_gev2 = 3.8937966e8;

/// Gives the factor by which a detector weighs an event, from its legs' momenta in the laboratory. It may use the
/// random numbers that would decide the unweighting, so an integrand with an acceptance cannot be unweighted.
using Acceptance = std::function<Real(const Subprocess&, const Momenta&)>;

/// The weights are in pb, or in GeV for a decay. Four steps compute them, each with its own kernels: the collision, the
/// matrix element, the luminosity and the weight. Only the first step sees the points that fail the cuts.
class CrossSection : public Integrand {
  public:
    /// The columns that follow those of the sampler. An unweighted point keeps them all, to become an event.
    struct Columns : Layout {
        Columns(const Layout& sampler, std::size_t legs);

        /// UnweightedPoints::Point::values holds these columns.
        ColumnRange recorded() const { return ColumnRange::through(passes, initial_state); }

        /// This is 0 if the point fails the cuts. Otherwise it is the acceptance, or 1 if there is none.
        Column passes = column();
        // CollisionSampler::Collision explains exp_rapidity, orientation and flavour_unit.
        Column exp_rapidity = column();
        Column orientation = column();
        Column scale = column();
        Column alpha_s = column();
        Column flavour_unit = column();
        /// The momenta of all legs in the partons' rest frame.
        MomentaColumns momenta;
        /// The squared matrix element.
        Column me2 = column();
        /// The pair of incoming flavours that was picked, as members_with() takes it.
        Column initial_state = column();
    };

    CrossSection(const Setup& setup, const AmplitudeClass& members);

    /// Traces the kernels of all steps in order. The caller loads them, and hands them back through set_programs().
    std::vector<jit::Kernel> trace_kernels(Precision precision, const Acceptance& acceptance);
    /// Traces the random numbers alone, so that a benchmark can time them. The kernel needs one more column.
    jit::Kernel trace_random_numbers() const;
    /// The number of arithmetic operations for a point that passes the cuts.
    std::size_t operations() const { return operations_; }
    void set_programs(Programs programs) { programs_ = std::move(programs); }

    Sampler& sampler() override { return collisions_.sampler(); }
    std::size_t columns() const override { return columns_with_scratch_; }
    std::size_t recorded_columns() const override { return columns_.size(); }
    double cost() const override { return cost_; }
    std::size_t alternatives(SamplerChannel channel) const override { return collisions_.alternatives(channel); }
    const Programs& programs() const override { return programs_; }
    void throw_fault() const override;

    const Columns& layout() const { return columns_; }
    const AmplitudeClass& members() const { return members_; }
    const FinalState& final_state() const { return cuts_.state(); }
    /// The first phase-space channel of the group that has this grid.
    const Channel& channel(SamplerChannel group) const { return channels_.at(group).at(0); }
    std::size_t initial_states() const { return by_initial_state_.size(); }
    /// The subprocesses of the class that have that initial state in that orientation of the beams.
    std::vector<const Subprocess*> members_with(std::size_t initial_state, bool swapped) const;

  private:
    void trace_collision(const Acceptance& acceptance) const;
    void trace_weight(Real luminosity) const;
    /// Sums the luminosities of all initial states. It also picks one state, with a probability that follows its share.
    Real trace_luminosity() const;

    const Setup& setup_;
    const AmplitudeClass& members_;
    Cuts cuts_;
    std::vector<ChannelGroup> channels_;
    CollisionSampler collisions_;
    Columns columns_;
    std::vector<std::vector<const Subprocess*>> by_initial_state_;
    std::size_t columns_with_scratch_ = 0;
    std::size_t operations_ = 0;
    double cost_ = 0;
    Programs programs_;
};

}  // namespace hemera
