// Translates a run card's scales and its MLM merging. The defaults are those of RunCardLO.create_default_for_process in
// madgraph/various/banner.py.
#pragma once

#include "input/madgraph/run_card.hpp"

namespace hemera {

/// Fills in the card's scales and merging where it leaves them open. Its beams must have been chosen.
void complete_scales_and_merging(const RunCard& run, Card& card, const Model& model,
                                 const std::vector<Subprocess>& subprocesses);

}  // namespace hemera
