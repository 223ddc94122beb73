// The complex-mass scheme, in which every mass m of an unstable particle becomes sqrt(m^2 - i m Gamma), in propagators
// and couplings alike (Denner, Dittmaier, Roth and Wackeroth, hep-ph/9904472).
#pragma once

#include <complex>

#include "physics/model/parameters.hpp"

namespace hemera {

/// The complex mass has the sign of the real one, which may be negative for a Majorana fermion.
std::complex<double> complex_mass(double mass, double width);

/// Gives the model the inputs that gauge invariance needs, as MadGraph does (Model.change_mass_to_complex_scheme in
/// madgraph/core/base_objects.py). The W mass replaces the Fermi constant, and each Yukawa mass is its particle's mass.
void take_inputs_for_complex_masses(ModelDefinition& model);

/// The value of each parameter that is a particle's mass. The result is empty if no particle has a width.
Parameters::Values complex_masses_of(const ModelDefinition& model, const Parameters& real);

}  // namespace hemera
