// Finds the tables of a detector's conditions: its modules, cabling and calibration.
#pragma once

#include <optional>

#include "input/tracking/number_table.hpp"
#include "input/tracking/patatrack_folder.hpp"
#include "io/toml/entry.hpp"

namespace hemera {

/// The folder that the card's key `conditions` names, or else the card's own folder.
class Conditions {
  public:
    /// Each file that is read is added to `files`.
    Conditions(const Entry& card, const std::filesystem::path& card_path, std::vector<std::filesystem::path>& files);

    /// Finds the file that `section` names in its key `file`, or else the first of the usual names that exists.
    std::optional<std::filesystem::path> find(const Entry& section, const std::vector<std::string>& usual) const;
    /// Does the same, and throws an InputError if there is no such file.
    std::filesystem::path require(const Entry& section, const std::vector<std::string>& usual) const;

    /// The folder's content, if it is in the layout of Patatrack's standalone program.
    const std::optional<PatatrackFolder>& patatrack() const { return patatrack_; }

  private:
    std::filesystem::path folder_;
    std::string place_;
    std::vector<std::filesystem::path>& files_;
    std::optional<PatatrackFolder> patatrack_;
};

}  // namespace hemera
