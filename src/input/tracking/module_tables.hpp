// Reads a detector's modules from a table: modules.csv, or the detectors.csv of TrackML and ACTS.
#pragma once

#include "input/tracking/conditions.hpp"
#include "input/tracking/tracker_card.hpp"

namespace hemera {

/// Fills in the card's sensors, modules and their names, with the defaults of its section [modules]. Returns for each
/// module whether its chips are turned by half a turn.
std::vector<bool> read_modules(const Conditions& conditions, TrackerCard& card);

}  // namespace hemera
