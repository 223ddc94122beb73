// Reads the card's sections [readout] and [calibration], with the tables of cabling and of gains that go with them.
#pragma once

#include "input/tracking/conditions.hpp"
#include "physics/tracker/tracker.hpp"

namespace hemera {

/// `is_turned` says for each module whether its chips are turned by half a turn.
tracker::Readout read_readout(const Entry& section, const Conditions& conditions, const tracker::Tracker& tracker,
                              const std::vector<bool>& is_turned);

tracker::Calibration read_calibration(const Entry& section, const Conditions& conditions,
                                      const tracker::Tracker& tracker);

}  // namespace hemera
