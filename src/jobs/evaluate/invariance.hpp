// Checks that a matrix element is Lorentz invariant and obeys the Ward identity, which needs no reference values.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "physics/process/subprocess.hpp"
#include "runtime/device/device.hpp"

namespace hemera {

/// The greatest violations among some random points. Widths break gauge invariance, so only the parents of written
/// decays have one here. In the complex-mass scheme all lines keep theirs.
struct Invariance {
    static constexpr double tolerance = 1e-8;

    /// The relative change of |M|^2 under a rotation and a boost.
    double lorentz = 0;
    /// The ratio to |M| of the amplitude in which a photon's or gluon's polarisation is replaced by its momentum over
    /// its energy. It is not set if the subprocess has no such particle.
    std::optional<double> gauge;

    bool holds() const { return lorentz <= tolerance && gauge.value_or(0) <= tolerance; }
};

/// It is an InputError if the subprocess is polarised, since a helicity depends on the frame.
Invariance check_invariance(const Model& model, const Subprocess& subprocess, std::size_t points, std::uint64_t seed,
                            Device& device);

}  // namespace hemera
