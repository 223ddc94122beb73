// Reads input files, and writes output files so that a run that fails or is killed never leaves half of one.
#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hemera {

/// Reads a whole text file, and drops any UTF-8 byte-order mark. Throws an InputError if the file is unreadable, too
/// large or binary. `what` names the file in such messages, as in "parameter card".
std::string read_text(const std::filesystem::path& path, std::string_view what, std::size_t limit_megabytes);

/// Reads a whole file that Hemera itself has written, without any checks. A missing file gives an empty string.
std::string bytes_of(const std::filesystem::path& path);

/// Returns whether both paths lead to the same file once links are followed. The file need not exist yet.
bool is_same_file(const std::filesystem::path& one, const std::filesystem::path& other);

/// Throws an InputError if the output is one of the inputs.
void refuse_to_replace(const std::filesystem::path& output, const std::vector<std::filesystem::path>& inputs);

/// Returns whether the output is a stream: a pipe, a device, or a descriptor such as /dev/stdout. Hemera appends to a
/// stream, and never replaces it.
bool is_stream(const std::filesystem::path& output);

/// Returns whether the output is the file or pipe to which standard output goes.
bool is_standard_output(const std::filesystem::path& output);

/// Throws an InputError if the output is read-only or cannot be created. The check neither opens nor creates a file.
void require_writable(const std::filesystem::path& output);

/// Returns the folder for the temporary files that lead to this output. That is the output's own folder if it has one,
/// and otherwise the system's temporary folder.
std::filesystem::path scratch_folder_for(const std::filesystem::path& output);

/// Owns a POSIX file descriptor, and closes it on destruction. A negative number means that no file is open.
class FileDescriptor {
  public:
    explicit FileDescriptor(int number = -1) : number_(number) {}
    ~FileDescriptor();
    FileDescriptor(FileDescriptor&& other) noexcept : number_(other.release()) {}
    FileDescriptor& operator=(FileDescriptor&& other) noexcept {
        std::swap(number_, other.number_);
        return *this;
    }

    int number() const { return number_; }
    bool is_open() const { return number_ >= 0; }
    /// Returns the descriptor, which the caller must then close.
    int release() { return std::exchange(number_, -1); }

  private:
    int number_;
};

/// An output file that appears whole when commit() is called, or else not at all. If it replaces a file, it takes over
/// that file's permissions.
///
/// Streams cannot be replaced. If a descriptor such as /dev/stdout leads to a plain file, commit() appends the whole
/// content to that file. A pipe or device receives each write at once.
class PendingFile {
  public:
    explicit PendingFile(std::filesystem::path output);
    ~PendingFile();
    PendingFile(const PendingFile&) = delete;
    PendingFile& operator=(const PendingFile&) = delete;

    /// Appends the bytes. Each call is a system call, so pass large blocks.
    void write(std::string_view bytes);
    /// Appends the whole content of another open file.
    void write_content_of(const FileDescriptor& source);
    /// A path by which a library can open the unfinished file and write it, in place of write(). A stream has none.
    std::filesystem::path path_for_library() const;
    /// A result should be `on_disk`: it is flushed before it gets its name, so that it survives a crash of the machine.
    /// A file that can be made again, such as a compiled kernel, is `dispensable` and skips that wait.
    enum class Durability : std::uint8_t { on_disk, dispensable };
    void commit(Durability durability = Durability::on_disk);

  private:
    void add_to_stream();
    void take_name(Durability durability);

    /// The output's path as the user gave it, which appears in messages.
    std::filesystem::path output_;
    /// The path that the file will get, with all links followed.
    std::filesystem::path destination_;
    /// The temporary file that holds the content so far. It is not open if the output is a pipe or device.
    FileDescriptor file_;
    /// The path of the temporary file, which is empty while that file has no name.
    std::filesystem::path temporary_;
    /// The output itself, which is open only if it is a stream.
    FileDescriptor stream_;
};

/// A new folder for temporary files. The destructor removes it with all its content. If the process is killed, a later
/// run removes it.
class ScratchFolder {
  public:
    explicit ScratchFolder(const std::filesystem::path& parent = std::filesystem::temp_directory_path());
    ~ScratchFolder();
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;

    const std::filesystem::path& path() const { return path_; }

  private:
    std::filesystem::path path_;
    FileDescriptor lock_;
};

/// A temporary file that is first written, then rewound and read. It has no name, so it vanishes however the program
/// ends. Only one thread at a time may use it.
class ScratchFile {
  public:
    explicit ScratchFile(const std::filesystem::path& folder);

    void write(const void* data, std::size_t bytes);
    void rewind();
    void read(void* data, std::size_t bytes);

  private:
    /// The stream's own buffer would cost a system call every 4 kB.
    std::vector<char> buffer_ = std::vector<char>(1 << 16);
    std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream_;
};

}  // namespace hemera
