#include "support/system.hpp"

#include <array>
#include <cstdlib>
#include <stdexcept>
#include <system_error>

#include <dlfcn.h>
#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/interrupt.hpp"

namespace hemera {

std::string environment(const char* name) {
    const char* value = std::getenv(name);
    return value == nullptr ? "" : value;
}

std::filesystem::path running_program() {
    return std::filesystem::canonical("/proc/self/exe");
}

std::filesystem::path installation_folder() {
    return running_program().parent_path().parent_path();
}

bool run_program(std::vector<std::string> command, const std::filesystem::path& output,
                 const std::filesystem::path& messages) {
    std::vector<char*> words;
    words.reserve(command.size() + 1);
    for (std::string& word : command) words.push_back(word.data());
    words.push_back(nullptr);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, messages.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
    pid_t child = 0;
    const int error = posix_spawnp(&child, words[0], &actions, nullptr, words.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) throw std::system_error(error, std::generic_category(), "cannot run '" + command[0] + "'");
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    throw_if_interrupted();
    return status == 0;
}

std::vector<int> allowed_cores() {
    std::array<cpu_set_t, 8> sets{};
    if (sched_getaffinity(0, sizeof sets, sets.data()) != 0)
        throw std::system_error(errno, std::generic_category(), "asking for the cores");
    std::vector<int> cores;
    for (int core = 0; core < CPU_SETSIZE * std::ssize(sets); ++core) {
        if (CPU_ISSET_S(core, sizeof sets, sets.data())) cores.push_back(core);
    }
    return cores;
}

std::string host_name() {
    std::array<char, 256> name{};
    gethostname(name.data(), name.size() - 1);
    return name.data();
}

std::shared_ptr<Library> Library::open(const std::filesystem::path& path) {
    void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    return handle == nullptr ? nullptr : std::make_shared<Library>(handle);
}

std::shared_ptr<Library> Library::open_for_good(const std::filesystem::path& path) {
    void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (handle == nullptr) throw std::runtime_error(dlerror());
    return std::make_shared<Library>(handle);
}

Library::~Library() {
    dlclose(handle_);
}

void* Library::symbol(const std::string& name) const {
    void* address = dlsym(handle_, name.c_str());
    if (address == nullptr) throw std::runtime_error(dlerror());
    return address;
}

}  // namespace hemera
