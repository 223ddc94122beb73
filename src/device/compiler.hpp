#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace hemera {

/// A loaded shared library.
class Library {
  public:
    /// Null if the file is absent or does not load.
    static std::shared_ptr<Library> open(const std::filesystem::path& path);
    explicit Library(void* handle) : handle_(handle) {}
    ~Library();
    Library(const Library&) = delete;
    Library& operator=(const Library&) = delete;

    void* symbol(const std::string& name) const;

  private:
    void* handle_;
};

/// HEMERA_CACHE, or else hemera/ under XDG_CACHE_HOME or ~/.cache.
std::filesystem::path cache_folder();

/// Compiles C source and loads it, through a cache that is keyed by content. An entry appears by one rename, so any
/// number of processes may share the cache without locks. A damaged entry is compiled again.
std::shared_ptr<Library> compile_and_load(const std::string& source, const std::vector<std::string>& flags);

}  // namespace hemera
