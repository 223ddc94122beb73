// Separates a process by the helicities of its taus, so that each tau can decay by its own. Helicities are defined in
// the partons' centre-of-mass frame, as in generated events, and different ones do not interfere.
#pragma once

#include "physics/detector/detector.hpp"
#include "physics/setup/setup.hpp"

namespace hemera {

/// If the detector's taus are polarised, replaces each class of subprocesses by one for each choice of the helicities
/// of its decaying taus. Identical taus count in every order, and Setup::branching_ratios makes up for that.
void separate_tau_helicities(Setup& setup, const Detector& detector, const ParticleRoles& roles);

/// For each outgoing leg, its helicity if the subprocess allows just one of -1 and 1, and else 0.
std::vector<int> fixed_helicities(const Subprocess& subprocess);

/// The matrix element of a subprocess at momenta in the laboratory, whose total may have a pT. Helicities refer to the
/// partons' frame, as they do in a cross section. The last two arguments are those of Setup::matrix_element().
std::unique_ptr<MatrixElement> matrix_element_in_laboratory(const Setup& setup, const Subprocess& subprocess,
                                                            Setup::Beams beams = Setup::Beams::anywhere,
                                                            std::optional<int> always_on_peak = {});

}  // namespace hemera
