#include "support/files.hpp"

#include <array>
#include <cerrno>
#include <fstream>
#include <random>
#include <sstream>
#include <system_error>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "support/error.hpp"
#include "support/text.hpp"

namespace hemera {

namespace {

namespace fs = std::filesystem;

std::string last_error() {
    return std::generic_category().message(errno);
}

[[noreturn]] void fail(const std::string& action) {
    throw std::system_error(errno, std::generic_category(), action);
}

std::string temporary_prefix(const fs::path& destination) {
    return fmt::format(".hemera-{:016x}-", stable_hash(destination.filename().string()));
}

fs::path unique_path(const fs::path& destination) {
    std::random_device entropy;
    return destination.parent_path() /
           fmt::format("{}{:08x}{:08x}.part", temporary_prefix(destination), entropy(), entropy());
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

bool is_same_place(const fs::path& one, const fs::path& other) {
    if (one.empty() || other.empty()) return false;
    std::error_code unresolved;
    const fs::path place = fs::weakly_canonical(fs::absolute(one), unresolved);
    return !unresolved && place == fs::weakly_canonical(fs::absolute(other), unresolved);
}

void refuse_to_replace(const std::filesystem::path& output, const std::vector<std::filesystem::path>& inputs) {
    for (const std::filesystem::path& input : inputs) {
        if (is_same_place(input, output))
            throw InputError(
                "the output would replace '{}', which is an input or another output. Give it another name.",
                input.string());
    }
}

PendingFile::PendingFile(fs::path destination) : destination_(std::move(destination)) {
    std::error_code absent;
    const fs::file_status status = fs::status(destination_, absent);
    if (fs::is_directory(status) || !destination_.has_filename()) {
        throw InputError("cannot write '{}': it is a folder. Name a file.", destination_.string());
    }
    if (fs::is_regular_file(status)) destination_ = fs::canonical(destination_);
    if (!fs::is_other(status)) temporary_ = unique_path(destination_);
    stream_ = temporary_.empty() ? std::fopen(destination_.c_str(), "wbe") : std::fopen(temporary_.c_str(), "wbxe");
    if (stream_ == nullptr) {
        throw InputError("cannot write '{}': {}. Choose a folder that exists and is writable.", destination_.string(),
                         last_error());
    }
    if (!temporary_.empty()) flock(fileno(stream_), LOCK_EX | LOCK_NB);  // tells it from a leftover
}

PendingFile::~PendingFile() {
    if (stream_ != nullptr) static_cast<void>(std::fclose(stream_));
    std::error_code ignored;
    if (!temporary_.empty()) fs::remove(temporary_, ignored);
}

void PendingFile::remove_leftovers(const fs::path& destination) {
    std::error_code ignored;
    const fs::path target = fs::weakly_canonical(fs::absolute(destination), ignored);
    for (const fs::directory_entry& entry : fs::directory_iterator(target.parent_path(), ignored)) {
        if (!entry.path().filename().string().starts_with(temporary_prefix(target))) continue;
        const int file = open(entry.path().c_str(), O_WRONLY | O_CLOEXEC);
        if (flock(file, LOCK_EX | LOCK_NB) == 0) fs::remove(entry, ignored);
        close(file);
    }
}

void PendingFile::write(std::string_view bytes) {
    if (std::fwrite(bytes.data(), 1, bytes.size(), stream_) != bytes.size()) fail("writing " + destination_.string());
}

void PendingFile::commit(Durability durability) {
    if (durability == Durability::on_disk && !temporary_.empty() &&
        (std::fflush(stream_) != 0 || fsync(fileno(stream_)) != 0))
        fail("writing " + destination_.string());
    if (std::fclose(std::exchange(stream_, nullptr)) != 0) fail("writing " + destination_.string());
    if (temporary_.empty()) return;
    fs::rename(temporary_, destination_);
    temporary_.clear();
}

std::string bytes_of(const fs::path& path) {
    std::ostringstream bytes;
    bytes << std::ifstream(path, std::ios::binary).rdbuf();
    return std::move(bytes).str();
}

ScratchFolder::ScratchFolder() {
    std::string name = fs::temp_directory_path() / "hemera-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) fail("creating a folder in " + fs::temp_directory_path().string());
    path_ = name;
}

ScratchFolder::~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
}

ScratchFile::ScratchFile(const fs::path& folder) : stream_(nullptr, &std::fclose) {
    const fs::path path = unique_path(folder / "scratch");
    stream_.reset(std::fopen(path.c_str(), "w+bxe"));
    if (!stream_) fail("creating a scratch file in " + folder.string());
    unlink(path.c_str());
}

void ScratchFile::write(const void* data, std::size_t bytes) {
    if (std::fwrite(data, 1, bytes, stream_.get()) != bytes) fail("writing a scratch file");
}

void ScratchFile::rewind() {
    if (std::fseek(stream_.get(), 0, SEEK_SET) != 0) fail("writing a scratch file");
}

void ScratchFile::read(void* data, std::size_t bytes) {
    if (std::fread(data, 1, bytes, stream_.get()) != bytes) fail("reading a scratch file");
}

}  // namespace hemera
