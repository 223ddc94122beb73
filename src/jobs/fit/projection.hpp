// Projects a sample's density onto one observable, for plots, the goodness of fit and the search for hidden cuts.
#pragma once

#include "io/plots/figure.hpp"
#include "jobs/fit/proposal.hpp"
#include "jobs/fit/sample_data.hpp"

namespace hemera {

/// The density integrated over the other observables, and averaged over the data's values of any conditional columns.
struct Projection {
    /// The curve of the whole density, and then one for each part. The first has the area 1.
    std::vector<Figure::Curve> curves;
    /// The share of all events in each bin.
    Numbers shares;
};

struct ProjectionGrid {
    /// The edges of the bins, which span the observable's range.
    Numbers edges;
    /// The curves have at least this many points in each bin.
    std::size_t points_per_bin;
    /// The number of points at which the other columns are averaged.
    std::size_t points_of_average = 1024;
};

/// Whether the density can be projected. It must not use matrix-element weights, and a conditional one needs events.
bool has_projections(const SampleModel& model, const SampleData& data);

/// Projects onto the observable in the column `along`.
Projection projection_of(const SampleModel& model, const SampleData& data, const Numbers& parameters,
                         const Proposal& proposal, std::size_t along, const ProjectionGrid& grid);

}  // namespace hemera
