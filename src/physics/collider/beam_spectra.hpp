// The densities f(x, Q^2) of what a lepton or an intact proton gives to a collision. As in MadEvent, those of effective
// bosons take their couplings from the model, and the others have constants.
#pragma once

#include "jit/ir/traced.hpp"
#include "physics/collider/beam.hpp"

namespace hemera {

/// The exponent beta = alpha / pi (ln(Q^2 / m^2) - 1) of a lepton's radiation. Scales below 1 GeV count as 1 GeV.
Real radiation_exponent(int lepton, Real scale_squared);

/// The density of a lepton after initial-state radiation, in leading logarithms: soft photons to all orders, and hard
/// ones to beta^2 (Skrzypek and Jadach, Z. Phys. C49 (1991) 577).
///
/// It peaks as (1 - x)^(beta - 1), so that a tenth of it lies closer to 1 than a double can tell. Its variable is
/// therefore the logarithm of the depth t = -ln(x), and the result is t x f(x), the density in that variable.
Real radiating_lepton_density(int lepton, Real log_depth, Real scale_squared);

/// The model's values that the effective bosons need. The weak mixing angle follows from the two masses.
struct ElectroweakInputs {
    double w_mass = 0;
    double z_mass = 0;
    double alpha = 0;
};

/// x f(x) of a photon, Z or W of one helicity in a lepton, in the effective vector-boson approximation (Ruiz,
/// Costantini, Maltoni and Mattelaer, arXiv:2111.02442). The scale bounds the virtuality, or with `eva_pt` the pT.
Real effective_boson_density(const Beam& beam, const ElectroweakInputs& inputs, int boson, int helicity, Real x,
                             Real scale_squared);

/// x f(x) of the photons with a virtuality below the scale. For a lepton this is the improved Weizsaecker-Williams
/// formula (Frixione, Mangano, Nason and Ridolfi, hep-ph/9310350). For a proton it has the dipole form factors (Budnev,
/// Ginzburg, Meledin and Serbo, Phys. Rept. 15 (1975) 181).
Real equivalent_photon_density(int emitter, Real x, Real scale_squared);

}  // namespace hemera
