// The integrand of a cross section, for one class of subprocesses that share an amplitude:
//
//     d sigma = sum_ab f_a(x1, Q^2) f_b(x2, Q^2) dx1 dx2 |M|^2 / (4 p sqrt(s_hat)) dPhi_n,
//
// where p is a parton's momentum in the partons' rest frame. For a decay it is d Gamma = |M|^2 / (2 M) dPhi_n.
#pragma once

#include <functional>
#include <vector>

#include "physics/collider/collision.hpp"
#include "physics/cross_section/scale_columns.hpp"
#include "physics/phasespace/channels.hpp"
#include "physics/setup/setup.hpp"

namespace hemera {

constexpr double picobarn_per_inverse_gev2 = 3.8937966e8;

/// Gives the factor by which a detector weighs an event, from its legs' momenta in the laboratory. It may use the
/// random numbers that would decide the unweighting, so an integrand with an acceptance cannot be unweighted.
using Acceptance = std::function<Real(const Subprocess&, const Momenta&)>;

/// The divisor of |M|^2 in the formulas above. It gives a cross section in pb, and a width in GeV.
Real flux_of(const Collider& collider, const Momenta& partonic);

/// The weights are in pb, or in GeV for a decay. Four steps compute them, each with its own kernels: the collision, the
/// matrix element, the luminosity and the weight. Only the first step sees the points that fail the cuts.
/// If the scales or the merging need it, a clustering follows the collision.
/// The derived classes differ in how they sample collisions.
class CrossSection : public Integrand {
  public:
    using Collision = CollisionSampler::Collision;

    /// The columns that follow those of the sampler. An unweighted point keeps them all, to become an event.
    struct Columns : Layout {
        Columns(const Layout& sampler, const Setup& setup, const FinalState& state);

        /// UnweightedPoints::Point::values holds these columns.
        ColumnRange recorded() const { return ColumnRange::through(passes, initial_state); }
        /// Writes all that is known of a point before its matrix element and its luminosity.
        void write(const Setup& setup, const FinalState& state, const Collision& point, Real acceptance) const;

        /// This is 0 if the point fails the cuts or loses a roulette. Otherwise it is a factor of the weight: the
        /// acceptance, or the inverse of the probability to win.
        Column passes = column();
        // CollisionSampler::Collision explains exp_rapidity, orientation and flavour_unit.
        Column exp_rapidity = column();
        Column orientation = column();
        /// The renormalisation scale. It is the factorisation scale too, unless `scales` has those.
        Column scale = column();
        Column alpha_s = column();
        Column flavour_unit = column();
        /// The momenta of all legs in the partons' rest frame.
        MomentaColumns momenta;
        ScaleColumns scales;
        /// There are none unless the beams sample the energy.
        jit::Columns<std::vector<BeamState>> beams;
        /// The squared matrix element.
        Column me2 = column();
        /// The pair of incoming flavours that was picked, as members_with() takes it.
        Column initial_state = column();
    };

    /// Traces the class's own kernels. The caller loads them, and hands them back in order through set_programs().
    virtual std::vector<jit::Kernel> trace_kernels(Precision precision) = 0;
    virtual void set_programs(Programs programs) = 0;
    /// The place of the luminosity among programs(). The collision comes first there, and the weight last.
    virtual std::size_t place_of_luminosity() const = 0;
    /// Traces the random numbers alone, so that a benchmark can time them. The kernel needs one more column.
    jit::Kernel trace_random_numbers() const;
    /// The number of arithmetic operations for a point that gets an exact weight.
    virtual std::size_t operations() const = 0;

    std::size_t recorded_columns() const override { return layout().size(); }
    void throw_fault() const override;

    virtual const Columns& layout() const = 0;
    const AmplitudeClass& members() const { return members_; }
    const FinalState& final_state() const { return cuts_.state(); }
    /// The first phase-space channel of the group that has this grid. It is null if the sampling follows no diagram.
    virtual const Channel* channel(SamplerChannel group) const = 0;
    std::size_t initial_states() const { return by_initial_state_.size(); }
    /// The subprocesses of the class that have that initial state in that orientation of the beams.
    std::vector<const Subprocess*> members_with(std::size_t initial_state, bool swapped) const;

  protected:
    /// A logarithm or a gather takes about as long as this many multiply-adds, averaged over a kernel's operations.
    static constexpr double relative_cost_outside_amplitude = 3;

    CrossSection(const Setup& setup, const AmplitudeClass& members);

    const Setup& setup() const { return setup_; }
    const Cuts& cuts() const { return cuts_; }
    bool is_mirrored() const;
    /// Traces the matrix element for the points that pass. Its scratch columns follow those `in_use`.
    MatrixElement::Kernels trace_amplitude(Precision precision, const Layout& in_use) const;
    /// Sums the luminosities of all initial states. It also picks one state, with a probability that follows its share.
    Real trace_luminosity() const;

  private:
    virtual Reals random_numbers() const = 0;
    /// The luminosity of each initial state. The fractions are those of the first and the second parton.
    Reals parton_luminosities(std::array<Real, 2> fractions, double factor) const;
    Reals beam_luminosities(std::array<Real, 2> fractions, double factor) const;
    /// The squares of the scales at which the PDFs of the two incoming partons are taken.
    std::array<Real, 2> squared_pdf_scales() const;

    const Setup& setup_;
    const AmplitudeClass& members_;
    Cuts cuts_;
    std::vector<std::vector<const Subprocess*>> by_initial_state_;
};

}  // namespace hemera
