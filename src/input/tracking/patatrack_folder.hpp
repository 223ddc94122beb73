// Reads the conditions in the data folder of Patatrack's standalone program (github.com/cms-patatrack/
// pixeltrack-standalone). Its files are memory images of C++ structs, as a little-endian 64-bit machine lays them out.
#pragma once

#include <filesystem>
#include <vector>

#include "input/tracking/number_table.hpp"
#include "physics/tracker/tracker.hpp"

namespace hemera {

class PatatrackFolder {
  public:
    static bool is_one(const std::filesystem::path& folder);

    /// Adds the folder's files of conditions to `files`.
    PatatrackFolder(std::filesystem::path folder, std::vector<std::filesystem::path>& files);

    /// These two have the columns of modules.csv and cabling.csv.
    NumberTable modules() const;
    NumberTable cabling() const;
    /// Replaces the scales and codes of a calibration that has its numbers of columns and blocks.
    void fill(tracker::Calibration& calibration, std::size_t modules) const;
    tracker::Vector3 beam_spot() const;

  private:
    std::filesystem::path folder_;
};

}  // namespace hemera
