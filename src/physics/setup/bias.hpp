// The bias of a run: a formula by which some events are drawn more often, and get smaller weights in return.
#pragma once

#include "physics/setup/setup.hpp"

namespace hemera {

/// The bias of an event with these momenta in the laboratory frame. It is 1 if the card has none, or if the formula
/// names an object that only other subprocesses have.
Real bias_of(const Setup& setup, const FinalState& state, const Momenta& momenta);

/// Throws an InputError if the bias applies to no subprocess, or does not go with the card's other settings.
void check_bias(const Setup& setup);

}  // namespace hemera
