// The names and functions that a card's selection may use, such as `pt` of an object or `count(jet)` of an event.
// A vocabulary refers to the object or event that it was made from, and must not outlive it.
#pragma once

#include "physics/detector/detector.hpp"

namespace hemera {

jit::Vocabulary object_vocabulary(const RecoObject& object);
/// The names of an object, and the scope's parameters.
jit::Vocabulary object_vocabulary(const RecoObject& object, const FormulaScope& scope);

/// The names and functions of a condition on a whole event, whose objects must be sorted by falling pT. Any quantity of
/// an absent object is NaN, which fails every comparison but !=.
jit::Vocabulary event_vocabulary(const std::vector<ObjectKind>& kinds, const RecoEvent& reco);

/// The number of the objects that are present.
Real count_of(const std::vector<RecoObject>& objects);

}  // namespace hemera
