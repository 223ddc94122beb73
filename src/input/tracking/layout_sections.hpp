// Reads the barrel layers and disks that a card lists in place of a table of modules.
#pragma once

#include "input/tracking/tracker_card.hpp"

namespace hemera {

/// Adds the layers of [[barrel]] and then of [[disk]], if there are any. Their modules get the volume_id 0, their
/// layer's number as layer_id, and their place in the layer as module_id.
void add_listed_layers(TrackerCard& card);

}  // namespace hemera
