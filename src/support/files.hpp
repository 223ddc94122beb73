#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace hemera {

/// A whole text file, less any UTF-8 byte-order mark. `what` names it in messages, as in "parameter card".
std::string read_text(const std::filesystem::path& path, std::string_view what, std::size_t limit_megabytes);

/// Of a file that the program made. Empty if there is none.
std::string bytes_of(const std::filesystem::path& path);

/// Whether both paths lead to one file, which need not exist yet.
bool is_same_place(const std::filesystem::path& one, const std::filesystem::path& other);

/// Throws an InputError if the output is one of the inputs.
void refuse_to_replace(const std::filesystem::path& output, const std::vector<std::filesystem::path>& inputs);

/// A file that appears whole or not at all: it has a temporary name until commit(), and is removed without one.
/// A device or pipe, such as /dev/null, is written directly.
class PendingFile {
  public:
    explicit PendingFile(std::filesystem::path destination);
    ~PendingFile();
    PendingFile(const PendingFile&) = delete;
    PendingFile& operator=(const PendingFile&) = delete;

    /// Removes what killed runs left for that destination.
    static void remove_leftovers(const std::filesystem::path& destination);

    const std::filesystem::path& temporary_path() const { return temporary_; }
    void write(std::string_view bytes);
    /// A result is on the disk before it gets its name. What can be made again need not be.
    enum class Durability : std::uint8_t { on_disk, dispensable };
    void commit(Durability durability = Durability::on_disk);

  private:
    std::filesystem::path destination_;
    std::filesystem::path temporary_;
    std::FILE* stream_ = nullptr;
};

/// A new folder for temporary files, which is removed with all that it holds.
class ScratchFolder {
  public:
    ScratchFolder();
    ~ScratchFolder();
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;

    const std::filesystem::path& path() const { return path_; }

  private:
    std::filesystem::path path_;
};

/// A nameless file that is written, rewound and read. It vanishes however the program ends.
class ScratchFile {
  public:
    explicit ScratchFile(const std::filesystem::path& folder);

    void write(const void* data, std::size_t bytes);
    void rewind();
    void read(void* data, std::size_t bytes);

  private:
    std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream_;
};

}  // namespace hemera
