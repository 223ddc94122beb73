// The JSON of a calibration, which both `calibrate` and a calibrated `fit` give.
#pragma once

#include "apps/commands/context.hpp"
#include "jobs/fit/calibration.hpp"

namespace hemera::commands {

Json calibration_json(const Calibration& calibration, const std::vector<std::string>& warnings);

}  // namespace hemera::commands
