// The cuts that name their particles by PDG code, such as pt_min_pdg. A code stands for a particle and its
// antiparticle. As in MadGraph, they spare the products of written decays unless cut_decays is set.
#pragma once

#include "physics/phasespace/cuts.hpp"

namespace hemera {

/// The value of such a cut on a leg, unless there is none or it is off.
std::optional<double> cut_by_pdg(const Cuts& cuts, const std::string& name, LegIndex leg);
/// The value of mxx_min_pdg on a pair of legs. It is 0 if there is none.
double least_mass_by_pdg(const Cuts& cuts, LegIndex a, LegIndex b);

/// `momenta` are those of all legs, in the laboratory frame.
Mask passes_cuts_by_pdg(const Cuts& cuts, const Momenta& momenta);

}  // namespace hemera
