#include "device/compiler.hpp"

#include <cerrno>
#include <fstream>

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/ranges.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "device/cache.hpp"
#include "support/files.hpp"
#include "support/interrupt.hpp"

extern "C" double Sleef_log_u10(double);  // NOLINT(readability-identifier-naming): SLEEF's

namespace hemera {

namespace {

namespace fs = std::filesystem;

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

std::shared_ptr<Library> compile_and_load(const std::string& source, const std::vector<std::string>& flags) {
    std::vector<std::string> command{c_compiler(), "-shared", "-fPIC", "-nostdlib", "-pipe", "-w"};
    command.insert(command.end(), flags.begin(), flags.end());
    const CacheEntry entry(fmt::format("{}\n{}", command, source), ".so");
    entry.read_or([&] {
        // None of these is committed: they vanish with their objects.
        const PendingFile source_file(entry.path());
        const PendingFile log(entry.path());
        const PendingFile compiled(entry.path());
        if (!(std::ofstream(source_file.temporary_path()) << source << std::flush)) {
            throw std::runtime_error("cannot write a kernel's source to " + cache_folder().string());
        }
        command.insert(command.end(), {"-o", compiled.temporary_path(), "-x", "c", source_file.temporary_path(), "-x",
                                       "none", sleef_library()});
        run_compiler(command, log.temporary_path());
        return bytes_of(compiled.temporary_path());
    });
    // The loader ignores the digest at the end.
    auto library = Library::open(entry.path());
    if (!library) {
        throw std::runtime_error(
            fmt::format("cannot load a compiled kernel: {}. Try another HEMERA_CACHE.", dlerror()));
    }
    return library;
}

}  // namespace hemera
