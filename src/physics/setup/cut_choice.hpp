// Settles the cuts whose values or meanings depend on each other, and describes them to the user.
#pragma once

#include "core/support/reporter.hpp"
#include "physics/collider/card.hpp"

namespace hemera {

/// Gives each cut that is on the keys that shape it, such as dparameter for ktdurham, and removes them from one that is
/// off. As in MadGraph, the isolation of photons replaces pta and draj.
void settle_shaped_cuts(Card& card, Reporter& reporter);

/// Lists the cuts as a card would have them.
std::vector<std::string> listed_cuts(const CutSettings& settings);

}  // namespace hemera
