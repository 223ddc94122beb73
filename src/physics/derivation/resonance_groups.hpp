// Finds which partons come from one resonance, by their charge and their invariant mass. Few files store the mothers.
#pragma once

#include "physics/derivation/truth_event.hpp"

namespace hemera::derivation {

/// Disjoint sets of two or three partons, each of which looks like the decay of an unstable particle of the model.
/// A set is given by the partons' indices. The sets cover as many partons as they can.
std::vector<std::vector<std::size_t>> resonance_groups(const std::vector<Parton>& partons, const Model& model);

}  // namespace hemera::derivation
