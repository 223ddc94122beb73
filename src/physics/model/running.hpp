// Evolves a model's inputs with the strong coupling, by the renormalisation group equations of UFO 2.0's running.py
// (Darme et al., arXiv:2304.09883).
#pragma once

#include <complex>
#include <cstddef>
#include <functional>
#include <vector>

#include "physics/model/parameters.hpp"

namespace hemera {

/// Gives alpha_s at a scale in GeV.
using AlphaSAtScale = std::function<double(double)>;

/// Solves the equations from the scale of each input's block to the scale at which the strong coupling is `alpha_s`. As
/// in MadGraph, the two are related at one loop, d ln g / d ln mu = -beta_0 g^2 / (16 pi^2). `values` are the model's.
std::vector<ModelDefinition::Input> evolved_inputs(const ModelDefinition& model, const Parameters& values, int flavours,
                                                   const AlphaSAtScale& alpha_s_at, double alpha_s);

/// A smooth function of alpha_s, as a series of Chebyshev polynomials in its logarithm.
struct AlphaSSeries {
    static constexpr std::size_t length = 24;
    /// Beyond these values of alpha_s, the function is taken to be constant.
    static constexpr double least = 0.02;
    static constexpr double greatest = 1;

    /// The value of alpha_s at which the function is sampled for the index, which is below `length`.
    static double node(std::size_t index);
    static AlphaSSeries through(const std::vector<std::complex<double>>& values_at_nodes);

    std::vector<std::complex<double>> coefficients;
};

}  // namespace hemera
