// Fills histograms from the events of any generator's LHE file, with all of its weights.
#pragma once

#include <filesystem>

#include "physics/histograms/histogram.hpp"
#include "physics/model/model.hpp"

namespace hemera {

/// The histograms are normalised to the file's cross section, and a bin's variance is the sum of its squared weights.
/// The model gives the parameters in formulas. Quarks up to `heaviest_jet_flavour` are jets. If that is 0, a b quark is
/// a jet in an event in which it has no mass.
HistogramSet fill_from_lhe(const std::filesystem::path& events, const HistogramDefinitions& definitions,
                           const Model& model, int heaviest_jet_flavour, Reporter& reporter);

}  // namespace hemera
