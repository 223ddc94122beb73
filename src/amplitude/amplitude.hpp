#pragma once

#include "amplitude/colour_sum.hpp"
#include "amplitude/recursion.hpp"
#include "kernel/batch.hpp"

namespace hemera {

/// Where an amplitude's kernel finds its inputs and leaves its results.
struct AmplitudeColumns {
    std::size_t alpha_s;
    /// The first of four for each leg, with the physical sign.
    std::size_t momenta;
    std::size_t result;

    /// For a batch that holds nothing else.
    static AmplitudeColumns alone(std::size_t legs) { return {0, 1, 1 + 4 * legs}; }
};

/// Straight-line code is about 1.4 times as fast as calls from a table, but its compile time grows faster than its size
/// and no two amplitudes share it. This many operations each keep that to a few seconds in all.
constexpr std::size_t inline_limit_among(std::size_t amplitudes) {
    return amplitudes <= 4 ? 3000 : 12000 / amplitudes;
}

/// |M|^2 of a subprocess: summed over helicities and colours, averaged over the incoming ones, and divided by the
/// symmetry factor.
class SquaredAmplitude {
  public:
    SquaredAmplitude(const Model& model, const Subprocess& subprocess, const AmplitudeOptions& options);

    Real trace(const Momenta& momenta, Real alpha_s) const;
    kernel::Kernel kernel(const AmplitudeColumns& columns, std::size_t inline_limit = inline_limit_among(1)) const;

  private:
    AmplitudeOptions options_;
    Plan plan_;
    Tiling tiling_;
    ColourSum colour_sum_;
    double averaging_;
};

}  // namespace hemera
