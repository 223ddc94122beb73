#include "python/bindings.hpp"
#include "support/system.hpp"

NB_MODULE(_engine, module) {  // NOLINT: nanobind's macro
    using namespace hemera::python;
    nb::set_leak_warnings(false);
    module.attr("version") = HEMERA_VERSION;
    module.attr("installation") = hemera::installation_folder().string();
    bind_process(module);
    bind_jobs(module);
    bind_reading(module);
}
