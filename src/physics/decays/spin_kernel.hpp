// The kernel that gives the spin state of the decaying particles of one subprocess, and of its crossings. It takes the
// helicities of all other legs, and draws a component of colour (see joint_spins.hpp).
#pragma once

#include <vector>

#include "physics/amplitude/recursion.hpp"
#include "physics/decays/joint_spins.hpp"

namespace hemera {

class SpinKernel {
  public:
    struct Columns : Layout {
        explicit Columns(std::size_t legs) : momenta(columns(Momenta(legs))), helicities(range(legs)) {}

        /// Only a crossed leg has a negative energy.
        MomentaColumns momenta;
        /// Those of the parents are not read.
        ColumnRange helicities;
        Column alpha_s = column();
        /// A number that is uniform in (0, 1).
        Column random = column();
        /// The real and imaginary parts of the amplitudes of the parents' allowed states.
        ColumnRange amplitudes;
    };

    SpinKernel(const Model& model, const Subprocess& subprocess, LegSet parents, const WidthRules& widths);

    const Columns& columns() const { return columns_; }
    /// Hands over the kernel, which can be done only once.
    jit::Kernel take_kernel() { return std::move(kernel_); }

    /// The amplitude of each state of the parents, with the first one's helicity running fastest. The list is empty if
    /// they all vanish, or are not finite.
    SpinAmplitudes joint_state(const Batch& batch, std::size_t point) const;

  private:
    void find_places(const Skeleton& skeleton, const Tiling& tiling, LegSet parents);

    Columns columns_;
    /// For each of the parents' allowed states, its place among all `joint_states_`. A polarised parent lacks some.
    std::vector<std::size_t> places_;
    std::size_t joint_states_ = 1;
    jit::Kernel kernel_;
};

}  // namespace hemera
