#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "kernel/four_vector.hpp"

namespace hemera {

/// The external particles of one event, incoming ones first.
struct ExternalPoint {
    /// Where it stands, for messages.
    std::string place;
    std::vector<FourVector<double>> momenta{};
    /// Empty if the file names no particles.
    std::vector<int> pdgs{};
    std::size_t incoming = 0;
};

/// Calls `visit` for each event of an LHE file, or each points[].momenta of a JSON file. Either may be compressed.
void read_points(const std::filesystem::path& path, const std::function<void(const ExternalPoint&)>& visit);

}  // namespace hemera
