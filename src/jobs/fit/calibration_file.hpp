// Stores a calibration as TOML that people can read, and reads it back.
#pragma once

#include "jobs/fit/calibration.hpp"

namespace hemera {

/// The file appears whole or not at all.
void write_calibration(const Calibration& calibration, const std::filesystem::path& path);

/// It is an InputError if the file is no calibration, is of a later version, or has numbers that cannot be applied.
Calibration read_calibration(const std::filesystem::path& path);

}  // namespace hemera
