// The columns of a point that has more scales than one. Each kind is absent from a run that does not need it.
#pragma once

#include "physics/clustering/clustered_event.hpp"
#include "physics/setup/setup.hpp"

namespace hemera {

/// What a point of an MLM sample keeps of its clustering. ClusteredEvent explains the lists.
struct MergedScales {
    /// The arguments of alpha_s, which include the factor `alpsfact`.
    Reals emissions;
    Reals shower_scales;
    /// The last three are empty unless the PDFs follow the emissions.
    Reals first_emissions;
    std::vector<PdfStep> pdf_steps;
    /// This holds a uniform random number, which picks one of the subprocesses that have the point's initial state.
    Reals member_unit;
};

struct ScaleColumns {
    /// Takes its columns from `layout`.
    ScaleColumns(Layout& layout, const Setup& setup, const FinalState& state);

    /// The factorisation scales of the first and the second incoming parton, in GeV.
    ColumnRange factorisation;
    /// One column for the factor that the clustering gives to the weight, apart from the PDFs.
    ColumnRange clustering_weight;
    /// This has the lengths of the lists in `merged`.
    MergedScales merged_shape;
    Columns<MergedScales> merged;
};

}  // namespace hemera
