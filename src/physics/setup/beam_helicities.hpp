// Handles beams whose helicities are not equally likely: partly polarised ones, and effective bosons.
#pragma once

#include "physics/setup/setup.hpp"

namespace hemera {

/// Gives the set-up's classes once for each helicity of such beams. A class is left out if its beams never have that
/// helicity, or if its amplitude vanishes, as most do for massless leptons of equal helicity.
std::vector<AmplitudeClass> split_by_beam_helicity(const Setup& setup, Device& device);

/// The matrix element of a subprocess that leaves the helicity of a partly polarised beam open, as the weighted mean
/// over the helicities. It is null for any other subprocess. `pure` gives the matrix element of one helicity.
std::unique_ptr<MatrixElement> mean_over_beam_helicities(
    const Setup& setup, const Subprocess& subprocess,
    const std::function<std::unique_ptr<MatrixElement>(const Subprocess&)>& pure);

}  // namespace hemera
