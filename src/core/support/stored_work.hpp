// Keeps the results of costly steps of a set-up, so that the jobs of a gridpack need not repeat them.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <string>

#include "core/support/bytes.hpp"

namespace hemera {

/// Results by the names of their steps. They hold only for one build of Hemera and one card, which an `identity` names.
/// Many threads may call recall() at once.
class StoredWork {
  public:
    /// Without a file, there are no results yet.
    StoredWork() = default;

    /// Takes the results from a file. It returns false, and takes none, if the file is missing or damaged, or has
    /// another identity.
    bool read(const std::filesystem::path& path, const std::string& identity);
    Bytes file_content(const std::string& identity) const;

    /// Returns the step's result. If there is none yet, `make` computes it, and it is kept.
    const Bytes& recall(const std::string& step, const std::function<Bytes()>& make);

    /// Whether a run is to take every step that any later run might need.
    bool is_being_filled = false;

  private:
    std::mutex mutex_;
    std::map<std::string, Bytes> results_;
};

/// Calls `check` unless it has been passed before. `stored` may be null.
void check_once(StoredWork* stored, const std::string& step, const std::function<void()>& check);

}  // namespace hemera
