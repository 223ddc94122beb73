#include "runtime/device/cache.hpp"

#include <unistd.h>

#include "core/support/checksum.hpp"
#include "core/support/error.hpp"
#include "core/support/files.hpp"
#include "core/support/system.hpp"
#include "core/support/text.hpp"

namespace hemera {

namespace {

namespace fs = std::filesystem;

/// A text of fixed length that joins two independent hashes of the bytes, FNV-1a and CRC-32.
std::string digest(std::string_view bytes) {
    return fmt::format("{:016x}{:08x}", stable_hash(bytes), crc32_of(bytes));
}

}  // namespace

fs::path cache_folder() {
    if (const std::string chosen = environment("HEMERA_CACHE"); !chosen.empty()) return fs::absolute(chosen);
    if (const std::string shared = environment("XDG_CACHE_HOME"); !shared.empty())
        return fs::absolute(shared) / "hemera";
    if (const std::string home = environment("HOME"); !home.empty()) return fs::absolute(home) / ".cache/hemera";
    throw InputError("there is no home folder for compiled kernels. Set HEMERA_CACHE to a writable folder.");
}

CacheEntry::CacheEntry(std::string_view key, std::string_view extension)
    : path_(cache_folder() / digest(key).append(extension)) {}

std::string CacheEntry::read_or(const std::function<std::string()>& make) const {
    const std::string stored = bytes_of(path_);
    std::string content = stored.substr(0, stored.size() - digest("").size());
    if (stored.substr(content.size()) == digest(content)) return content;

    std::error_code error;
    fs::create_directories(path_.parent_path(), error);
    if (access(path_.parent_path().c_str(), W_OK | X_OK) != 0) {
        throw InputError("cannot write compiled kernels to '{}'. Set HEMERA_CACHE to a writable folder.",
                         path_.parent_path().string());
    }
    content = make();
    PendingFile file(path_);
    file.write(content + digest(content));
    file.commit(PendingFile::Durability::dispensable);
    return content;
}

}  // namespace hemera
