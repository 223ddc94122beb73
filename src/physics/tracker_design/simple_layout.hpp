// Builds barrel layers and disks out of planar modules, from a few numbers each.
//
// Neighbours overlap, so that no track from the beam slips between them, and are staggered, so that they do not touch.
// A module's axis u runs around the beam.
#pragma once

#include "physics/tracker/tracker.hpp"

namespace hemera::tracker {

/// What all modules of a layer share.
struct ModuleDesign {
    Sensor sensor{};
    double thickness = 0;
    /// The errors of a hit's position.
    double error_u = 0;
    double error_v = 0;
    double radiation_lengths = 0;
};

struct BarrelDesign {
    double radius = 0;
    /// The layer covers at least this far on either side of z = 0.
    double half_length = 0;
};

struct DiskDesign {
    double z = 0;
    /// The disk covers at least the ring between these radii.
    double inner_radius = 0;
    double outer_radius = 0;
};

/// These add one layer and its modules to the tracker. They throw an InputError, without a place, if the modules do not
/// suit the layer, or if the tracker would get too many of either.
void add_barrel(Tracker& tracker, const BarrelDesign& barrel, const ModuleDesign& design);
void add_disk(Tracker& tracker, const DiskDesign& disk, const ModuleDesign& design);

}  // namespace hemera::tracker
