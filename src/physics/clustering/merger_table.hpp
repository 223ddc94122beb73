// Tabulates which clusters may be merged at each step, so that a kernel can follow the diagrams without knowing them.
#pragma once

#include "jit/ir/kernel.hpp"
#include "physics/clustering/cubic_diagrams.hpp"

namespace hemera {

/// The clusters of a step are ordered by their lowest objects, so the first two hold the incoming particles. This gives
/// the place of a pair among all that can be merged, which are those of an outgoing cluster with any before it.
constexpr std::size_t place_of_pair(std::size_t earlier, std::size_t later) {
    return later * (later - 1) / 2 + earlier - 1;
}

/// A state is a set of clusters that some diagram contains. Its row has an entry for each pair: 0 if no such diagram
/// merges the two, and otherwise the start of the next state's row times `line_kinds`, plus the LineKind of the merged
/// line. The table starts with the first row's place for each of CubicDiagrams::roots.
///
/// If the merged line can be of several kinds, a coloured one is taken. It is an InputError if there are too many
/// states.
jit::Table merger_table(const CubicDiagrams& diagrams);

}  // namespace hemera
