// Translates the beams of a run card: lpp, ebeam, polbeam, and the pdlabel of beams that have no PDF set. The defaults
// are those of RunCardLO.create_default_for_process in madgraph/various/banner.py.
#pragma once

#include <functional>

#include "input/madgraph/run_card.hpp"

namespace hemera {

/// Fills in the card's beams, energies and polarisations, where it leaves them open. `set_of` gives the PDF set of the
/// first (0) or second (1) beam, and is only called for protons with partons.
void complete_beams(const RunCard& run, Card& card, const std::vector<Subprocess>& subprocesses,
                    const std::function<std::string(std::size_t)>& set_of);

/// Whether MadGraph's default for this beam is a fixed factorisation scale, as it is for an incoming W or Z.
bool has_weak_boson(const std::vector<Subprocess>& subprocesses, std::size_t beam);

}  // namespace hemera
