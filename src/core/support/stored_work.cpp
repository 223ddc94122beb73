#include "core/support/stored_work.hpp"

#include <fstream>
#include <utility>
#include <vector>

namespace hemera {

namespace {

/// The file is read only by the build that wrote it, so the library's hash serves, which is quick.
std::size_t checksum_of_results(std::string_view bytes) {
    return std::hash<std::string_view>()(bytes);
}

}  // namespace

bool StoredWork::read(const std::filesystem::path& path, const std::string& identity) {
    std::error_code missing;
    const std::uintmax_t size = std::filesystem::file_size(path, missing);
    Bytes content(missing ? 0 : size, '\0');
    std::ifstream(path, std::ios::binary).read(content.data(), std::ssize(content));
    const Bytes start = pack(identity);
    if (!content.starts_with(start) || content.size() < start.size() + sizeof(std::size_t)) return false;
    std::string_view rest = std::string_view(content).substr(start.size());
    std::size_t checksum = 0;
    get(rest, checksum);
    if (checksum != checksum_of_results(rest)) return false;
    for (auto& [step, result] : unpack<std::vector<std::pair<std::string, Bytes>>>(rest))
        results_.emplace(step, std::move(result));
    return true;
}

Bytes StoredWork::file_content(const std::string& identity) const {
    const Bytes results = pack(results_);
    return pack(identity, checksum_of_results(results)) + results;
}

const Bytes& StoredWork::recall(const std::string& step, const std::function<Bytes()>& make) {
    std::unique_lock lock(mutex_);
    if (const auto known = results_.find(step); known != results_.end()) return known->second;
    lock.unlock();
    Bytes result = make();
    lock.lock();
    return results_.try_emplace(step, std::move(result)).first->second;
}

void check_once(StoredWork* stored, const std::string& step, const std::function<void()>& check) {
    if (stored == nullptr) return check();
    stored->recall(step, [&] {
        check();
        return Bytes();
    });
}

}  // namespace hemera
