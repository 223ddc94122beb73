#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

struct gzFile_s;  // NOLINT(readability-identifier-naming): zlib's

namespace hemera {

/// The lines of a plain or gzipped file, which may be a pipe.
class LineReader {
  public:
    explicit LineReader(std::filesystem::path path);

    /// With its line end. It is valid until the next call.
    std::optional<std::string_view> next();
    /// Makes next() give the last line again.
    void put_back() { repeat_ = true; }
    const std::filesystem::path& path() const { return path_; }
    /// "file:line" of the last line.
    std::string place() const;

  private:
    std::filesystem::path path_;
    std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
    std::string line_;
    std::size_t number_ = 0;
    bool repeat_ = false;
};

}  // namespace hemera
