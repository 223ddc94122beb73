#include "support/system.hpp"

#include <array>
#include <cstdlib>
#include <stdexcept>
#include <system_error>

#include <dlfcn.h>
#include <sched.h>
#include <unistd.h>

namespace hemera {

std::string environment(const char* name) {
    const char* value = std::getenv(name);
    return value == nullptr ? "" : value;
}

std::filesystem::path installation_folder() {
    return std::filesystem::canonical("/proc/self/exe").parent_path().parent_path();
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
