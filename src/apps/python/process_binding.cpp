// Binds the C++ class Process, which python/hemera/_process.py wraps.
#include "apps/python/bindings.hpp"
#include "hemera/process.hpp"
#include "physics/model/model_choice.hpp"

namespace hemera::python {

namespace {

using Values = std::map<std::string, double>;

/// Calls a method of Process on the events in NumPy arrays, with the GIL released.
template <class Result>
Result call_on_events(Result (Process::*method)(const Events&) const, const Process& process,
                      const Array<double>& momenta, const Array<int>& particles, const Array<double>& alpha_s) {
    Result result;
    Call().run([&] { result = (process.*method)({view_of(momenta), view_of(particles), view_of(alpha_s)}); });
    return result;
}

constexpr const char* process_init_doc = R"(Compiles a process.

Args:
    process: The process in MadGraph's syntax.
    model: "sm", "sm-full", "heft" or the path of a UFO folder.
    param_card: The path of an SLHA file, or "".
    widths: "all", "madevent" or "stable".
    parameters: Values of the model's inputs, which override the parameter card.
    hardware: The back end or "", the number of threads or 0, and the precision.

Raises:
    ValueError: The process, the model or an option is invalid.)";

constexpr const char* evaluate_doc = R"(Computes the squared matrix element of each event.

Args:
    momenta: E, px, py and pz in GeV, for each particle of each event.
    particles: PDG codes for all events or for each, or an empty array for the order of the process.
    alpha_s: The strong coupling of each event, or an empty array for the model's.

Returns:
    A flat array with one value for each event.

Raises:
    ValueError: An event is unphysical, or matches no subprocess.)";

constexpr const char* breakdown_doc = R"(Splits the squared matrix element into parts that add up to it.

The first three arguments and the errors are those of ``evaluate``. The fourth chooses colour flows if it is true,
and otherwise helicities.

Returns:
    The labels of each part, and a flat array with the parts of one event after another.)";

}  // namespace

void bind_process(nb::module_& module) {
    nb::class_<Process> bound(module, "Process", "The compiled amplitudes behind hemera.Process.");
    bound.def(
        "__init__",
        [](Process* self, const std::string& process, const std::string& model, const std::string& param_card,
           const std::string& widths, const Values& parameters, const HardwareChoice& hardware) {
            const auto& [backend, threads, precision] = hardware;
            const ProcessOptions options{model, param_card, widths, parameters, {backend, threads, precision}};
            std::optional<Process> made;
            Call().run([&] { made.emplace(process, options); });
            new (self) Process(std::move(made).value());
        },
        process_init_doc);
    bound.def("subprocesses", &Process::subprocesses, "Returns the PDG codes of the particles of each subprocess.");
    bound.def("parameters", &Process::parameters, "Returns the model's inputs by name. Masses and widths are in GeV.");
    bound.def(
        "set_parameters",
        [](Process& process, const Values& values) { Call().run([&] { process.set_parameters(values); }); },
        "Sets the inputs in a dictionary. If one is invalid, it raises ValueError and sets none.");
    bound.def(
        "evaluate",
        [](const Process& process, const Array<double>& momenta, const Array<int>& particles,
           const Array<double>& alpha_s) {
            return as_numpy(call_on_events(&Process::evaluate, process, momenta, particles, alpha_s));
        },
        evaluate_doc);
    bound.def(
        "breakdown",
        [](const Process& process, const Array<double>& momenta, const Array<int>& particles,
           const Array<double>& alpha_s, bool by_colour) {
            Breakdown parts = call_on_events(by_colour ? &Process::by_colour_flow : &Process::by_helicity, process,
                                             momenta, particles, alpha_s);
            return nb::make_tuple(parts.labels, as_numpy(std::move(parts.values)));
        },
        breakdown_doc);
    module.def(
        "find_model",
        [](const std::string& model) {
            ModelChoice choice;
            choice.choose(model, "");
            return nb::make_tuple(choice.is_built_in() ? nb::none() : nb::object(nb::bytes(choice.name.c_str())),
                                  choice.restriction);
        },
        "Returns the folder of a UFO model, or None for a built-in one; and the restriction in its name, or None.");
}

}  // namespace hemera::python
