#include "core/support/files.hpp"

#include <array>
#include <cerrno>
#include <fstream>
#include <sstream>
#include <system_error>

#include <unistd.h>

#include "core/support/error.hpp"
#include "core/support/temporaries.hpp"

namespace hemera {

namespace {

namespace fs = std::filesystem;

std::string last_error() {
    return std::generic_category().message(errno);
}

[[noreturn]] void fail(const std::string& action) {
    throw std::runtime_error(
        fmt::format("{} failed: {}. Check the room on the disk, the quota and the limit on a file's size (ulimit -f).",
                    action, last_error()));
}

}  // namespace

std::string read_text(const fs::path& path, std::string_view what, std::size_t limit_megabytes) {
    std::ifstream stream(path, std::ios::binary);
    if (!stream) throw InputError("cannot read the {} '{}': {}. Check the path.", what, path.string(), last_error());
    if (fs::is_directory(path)) throw InputError("the {} '{}' is a folder. Name a file.", what, path.string());
    std::string text;
    std::array<char, 1 << 16> chunk{};
    while (stream.read(chunk.data(), chunk.size()) || stream.gcount() > 0) {
        text.append(chunk.data(), static_cast<std::size_t>(stream.gcount()));
        if (text.size() > limit_megabytes << 20) {
            throw InputError("{}: a {} may hold at most {} MB. Is this the right file?", path.string(), what,
                             limit_megabytes);
        }
    }
    if (text.find('\0') != std::string::npos) {
        throw InputError("{}: this {} is not UTF-8 text. Save it as plain UTF-8.", path.string(), what);
    }
    if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
    return text;
}

bool is_same_file(const fs::path& one, const fs::path& other) {
    if (one.empty() || other.empty()) return false;
    std::error_code unresolved;
    const fs::path place = fs::weakly_canonical(fs::absolute(one), unresolved);
    return !unresolved && place == fs::weakly_canonical(fs::absolute(other), unresolved);
}

void refuse_to_replace(const std::filesystem::path& output, const std::vector<std::filesystem::path>& inputs) {
    for (const std::filesystem::path& input : inputs) {
        if (is_same_file(input, output))
            throw InputError(
                "the output would replace '{}', which is an input or another output. Give it another name.",
                input.string());
    }
}

FileDescriptor::~FileDescriptor() {
    if (is_open()) close(number_);
}

std::string bytes_of(const fs::path& path) {
    std::ostringstream bytes;
    bytes << std::ifstream(path, std::ios::binary).rdbuf();
    return std::move(bytes).str();
}

ScratchFolder::ScratchFolder(const fs::path& parent) {
    remove_leftovers(parent / "");
    Temporary made = create_temporary_folder(parent / "scratch");
    if (!made.file.is_open()) fail("creating a folder in " + parent.string());
    path_ = std::move(made.path);
    lock_ = std::move(made.file);
}

ScratchFolder::~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
}

ScratchFile::ScratchFile(const fs::path& folder) : stream_(nullptr, &std::fclose) {
    Temporary made = create_temporary_file(folder / "scratch", 0600);
    if (made.file.is_open()) stream_.reset(fdopen(made.file.number(), "w+b"));
    if (!stream_) fail("creating a scratch file in " + folder.string());
    made.file.release();
    std::setvbuf(stream_.get(), buffer_.data(), _IOFBF, buffer_.size());
    if (!made.path.empty()) unlink(made.path.c_str());
}

void ScratchFile::write(const void* data, std::size_t bytes) {
    if (std::fwrite(data, 1, bytes, stream_.get()) != bytes) fail("writing a scratch file");
}

void ScratchFile::rewind() {
    if (std::fseek(stream_.get(), 0, SEEK_SET) != 0) fail("writing a scratch file");
}

void ScratchFile::read(void* data, std::size_t bytes) {
    if (fread_unlocked(data, 1, bytes, stream_.get()) != bytes) fail("reading a scratch file");
}

}  // namespace hemera
