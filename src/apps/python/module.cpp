// Defines the Python extension module hemera._engine.
#include "apps/python/bindings.hpp"
#include "apps/python/wording.hpp"
#include "core/support/memory.hpp"
#include "core/support/progress_log.hpp"
#include "core/support/system.hpp"

namespace hemera::python {

namespace {

/// Makes a lack of memory raise OutOfMemoryError. That is a MemoryError, and like every other failure of the engine it
/// is also a RuntimeError.
void translate_lack_of_memory(nb::module_& module) {
    const nb::tuple bases = nb::make_tuple(nb::handle(PyExc_RuntimeError), nb::handle(PyExc_MemoryError));
    PyObject* type = PyErr_NewExceptionWithDoc("hemera._engine.OutOfMemoryError",
                                               "The engine has run out of memory, or cannot start another thread.",
                                               bases.ptr(), nullptr);
    if (type == nullptr) throw nb::python_error();
    module.attr("OutOfMemoryError") = nb::handle(type);
    const auto translate = [](const std::exception_ptr& failure, void* own_type) {
        try {
            std::rethrow_exception(failure);
        } catch (const std::exception& error) {
            if (!is_lack_of_memory(error)) throw;
            PyErr_SetString(static_cast<PyObject*>(own_type), MemoryExhausted::message);
        }
    };
    nb::register_exception_translator(translate, type);
}

}  // namespace

}  // namespace hemera::python

NB_MODULE(_engine, module) {  // NOLINT: the findings are in nanobind's macro.
    using namespace hemera::python;
    nb::set_leak_warnings(false);
    module.doc() = "The compiled engine of Hemera. It is private: use the functions and classes of the package hemera.";
    module.attr("version") = HEMERA_VERSION;
    module.attr("installation") = hemera::installation_folder().string();
    nb::module_::import_("atexit").attr("register")(nb::cpp_function(stop_calls_at_exit));
    translate_lack_of_memory(module);
    nb::class_<hemera::ProgressLog>(module, "ProgressLog", "Words the lines of progress in a batch log.")
        .def(nb::init<>())
        .def(
            "line",
            [](hemera::ProgressLog& log, const std::string& stage, double fraction, double seconds) {
                return log.line(stage, fraction, seconds);
            },
            "Takes a stage, its fraction done and the job's seconds so far. Returns a line if one is due, or else ''.");
    module.def("in_python_terms", in_python_terms, "Rewords a message of the engine, as all that reach Python are.");
    bind_process(module);
    bind_jobs(module);
    bind_likelihood(module);
    bind_tracks(module);
    bind_reading(module);
}
