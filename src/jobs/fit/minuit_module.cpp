#include "jobs/fit/minuit_module.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include "core/support/system.hpp"

namespace hemera {

const MinuitModule& minuit_module() {
    static const MinuitModule* const loaded = [] {
        try {
            const std::filesystem::path path = installation_folder() / "lib/libhemera_minuit.so";
            // If ROOT has loaded its own Minuit2 for all to see, the module must prefer the one that it was built with.
            // That is not done otherwise, since it also bypasses a replacement of malloc. This is
            // MnPrint::GlobalLevel().
            if (dlsym(RTLD_DEFAULT, "_ZN4ROOT7Minuit27MnPrint11GlobalLevelEv") != nullptr)
                dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND);
            return Library::open_permanently(path)->function<OpenMinuitModule>("hemera_open_minuit")();
        } catch (const std::exception& error) {
            throw std::runtime_error(
                fmt::format("fits need the Minuit2 module, which does not load: {}. Install Minuit2 6.36 or later "
                            "(minuit2 on conda-forge) or NLopt (libnlopt-dev on Debian), and build Hemera with it.",
                            error.what()));
        }
    }();
    return *loaded;
}

}  // namespace hemera
