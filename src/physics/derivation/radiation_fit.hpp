// Derives the Poisson process of the objects that belong to no parton.
//
// An extra object counts if its event would be selected without it. The expected number is the density's integral over
// all places at which one more object would leave the event selected. That is Besag's pseudo-likelihood of a point
// process, and it has no bias from the selection.
#pragma once

#include "physics/derivation/tag_fit.hpp"

namespace hemera::derivation {

/// `tags` is null for a kind without tags. There is no result if too few extra objects count.
std::optional<Piece> fit_radiation(const Simulation& simulation, std::size_t kind, const TagFit* tags,
                                   Reporter& reporter);

/// The least pT at which a central object passes its kind's `select`, or 0 if there is no such limit.
double least_accepted_pt(const Detector& detector, std::size_t kind);

}  // namespace hemera::derivation
