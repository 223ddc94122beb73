// Expands parameter values such as "scan:[100, 200]", which is MadGraph's notation, into the points of a scan.
#pragma once

#include "physics/model/model_choice.hpp"

namespace hemera {

/// The names and values of the scanned inputs at one point.
using ScanPoint = std::vector<std::pair<std::string, double>>;

/// Gives every combination of the values in the lists after "scan:". Lists after the same "scanN:" advance together.
/// The result is empty if no parameter is scanned.
std::vector<ScanPoint> scan_points(const ModelChoice& choice);
/// Does the same for any named values.
std::vector<ScanPoint> scan_points(const std::vector<std::pair<std::string, ModelChoice::Value>>& named);

}  // namespace hemera
