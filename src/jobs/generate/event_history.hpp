// Adds the intermediate resonances to the particles of an event record, and gives each particle its mothers.
#pragma once

#include <span>
#include <vector>

#include "io/events/event.hpp"
#include "physics/phasespace/final_state.hpp"

namespace hemera {

/// Lists the incoming legs, then the resonances from the outermost in, and then the outgoing legs. Each gets as its
/// mother the innermost resonance that it comes from, or else the incoming legs. A resonance is left out if the colours
/// of its products do not add up to its own. The function reorders `resonances`.
std::vector<Event::Particle> with_history(std::span<const Event::Particle> legs,
                                          std::span<FinalState::Resonance> resonances);

}  // namespace hemera
