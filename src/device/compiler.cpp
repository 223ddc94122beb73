#include "device/compiler.hpp"

#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/ranges.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zlib.h>

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/interrupt.hpp"
#include "support/text.hpp"

extern "C" double Sleef_log_u10(double);  // NOLINT(readability-identifier-naming): SLEEF's

namespace hemera {

namespace {

namespace fs = std::filesystem;

std::string environment(const char* name) {
    const char* value = std::getenv(name);
    return value == nullptr ? "" : value;
}

std::string c_compiler() {
    if (std::string chosen = environment("HEMERA_CC"); !chosen.empty()) return chosen;
    return fs::exists(HEMERA_BUILD_C_COMPILER) ? HEMERA_BUILD_C_COMPILER : "cc";
}

/// Kernels link to the copy of SLEEF that this program has loaded.
std::string sleef_library() {
    Dl_info info{};
    if (dladdr(reinterpret_cast<void*>(&Sleef_log_u10), &info) == 0) throw std::runtime_error("SLEEF is not loaded");
    return info.dli_fname;
}

std::string bytes_of(const fs::path& path) {
    std::ostringstream bytes;
    bytes << std::ifstream(path, std::ios::binary).rdbuf();
    return std::move(bytes).str();
}

std::string digest(std::string_view bytes) {
    const auto checksum = crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
    return fmt::format("{:016x}{:08x}", stable_hash(bytes), checksum);
}

/// An entry ends with the digest of all before it, which the loader ignores: mapping a cut-off library would crash.
bool is_whole(const fs::path& entry) {
    const std::string bytes = bytes_of(entry);
    const std::size_t length = digest("").size();
    return bytes.size() > length && bytes.ends_with(digest(std::string_view(bytes).substr(0, bytes.size() - length)));
}

void run_compiler(std::vector<std::string> command, const fs::path& log) {
    std::vector<char*> words;
    words.reserve(command.size() + 1);
    for (std::string& word : command) words.push_back(word.data());
    words.push_back(nullptr);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log.c_str(), O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    pid_t child = 0;
    const int error = posix_spawnp(&child, words[0], &actions, nullptr, words.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) {
        throw std::runtime_error(
            fmt::format("cannot run the C compiler '{}': {}. Install GCC or Clang, or name one in HEMERA_CC.",
                        command[0], std::generic_category().message(error)));
    }
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    throw_if_interrupted();
    if (status != 0) {
        throw std::runtime_error(
            fmt::format("the C compiler '{}' failed on a kernel:\n{}", command[0], bytes_of(log).substr(0, 2000)));
    }
}

}  // namespace

std::shared_ptr<Library> Library::open(const fs::path& path) {
    void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    return handle == nullptr ? nullptr : std::make_shared<Library>(handle);
}

Library::~Library() {
    dlclose(handle_);
}

void* Library::symbol(const std::string& name) const {
    void* address = dlsym(handle_, name.c_str());
    if (address == nullptr) throw std::runtime_error("a compiled kernel lacks " + name);
    return address;
}

fs::path cache_folder() {
    if (const std::string chosen = environment("HEMERA_CACHE"); !chosen.empty()) return fs::absolute(chosen);
    if (const std::string shared = environment("XDG_CACHE_HOME"); !shared.empty())
        return fs::absolute(shared) / "hemera";
    if (const std::string home = environment("HOME"); !home.empty()) return fs::absolute(home) / ".cache/hemera";
    throw InputError("there is no home folder for compiled kernels. Set HEMERA_CACHE to a writable folder.");
}

std::shared_ptr<Library> compile_and_load(const std::string& source, const std::vector<std::string>& flags) {
    std::vector<std::string> command{c_compiler(), "-shared", "-fPIC", "-nostdlib", "-pipe", "-w"};
    command.insert(command.end(), flags.begin(), flags.end());
    const fs::path folder = cache_folder();
    const fs::path entry = folder / (digest(fmt::format("{}\n{}", command, source)) + ".so");
    if (is_whole(entry)) {
        if (auto library = Library::open(entry)) return library;
    }

    std::error_code error;
    fs::create_directories(folder, error);
    if (access(folder.c_str(), W_OK | X_OK) != 0) {
        throw InputError("cannot write compiled kernels to '{}'. Set HEMERA_CACHE to a writable folder.",
                         folder.string());
    }
    // Only the finished library is committed; the other three files vanish with their objects.
    const PendingFile source_file(entry);
    const PendingFile log(entry);
    const PendingFile compiled(entry);
    if (!(std::ofstream(source_file.temporary_path()) << source << std::flush)) {
        throw std::runtime_error("cannot write a kernel's source to " + folder.string());
    }
    command.insert(command.end(), {"-o", compiled.temporary_path(), "-x", "c", source_file.temporary_path(), "-x",
                                   "none", sleef_library()});
    run_compiler(command, log.temporary_path());
    const std::string bytes = bytes_of(compiled.temporary_path());
    PendingFile finished(entry);
    finished.write(bytes + digest(bytes));
    finished.commit();
    auto library = Library::open(entry);
    if (!library) {
        throw std::runtime_error(
            fmt::format("cannot load a compiled kernel: {}. Try another HEMERA_CACHE.", dlerror()));
    }
    return library;
}

}  // namespace hemera
