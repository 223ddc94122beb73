// Binds the commands, and the integration of formulas.
#include "apps/python/job_arguments.hpp"
#include "apps/python/wording.hpp"
#include "jobs/pulses/amplitude_table.hpp"
#include "numerics/integrate/formula_integral.hpp"

namespace hemera::python {

namespace {

/// Runs a command, and returns its JSON and the reason why it did not succeed, which is empty if it did.
std::pair<std::string, std::string> outcome_of(commands::Command command, const commands::Options& options,
                                               nb::handle listener) {
    commands::Outcome outcome;
    Call call(listener);
    call.run([&] {
        Ranks alone;
        outcome = command(options, alone, call);
    });
    return {outcome.json, in_python_terms(outcome.failure)};
}

nb::tuple integrate(const std::string& formula, const std::vector<std::tuple<std::string, double, double>>& limits,
                    const std::map<std::string, double>& constants, double accuracy, std::uint64_t seed,
                    const HardwareChoice& hardware, nb::handle listener) {
    FormulaIntegral problem{{formula, "the formula"}, {}, constants};
    for (const auto& [name, low, high] : limits) problem.variables.push_back({name, low, high});
    Integral integral;
    std::string backend;
    Call call(listener);
    call.run([&] {
        Machine machine({std::get<0>(hardware), std::get<1>(hardware)}, nullptr, &call);
        integral = integrate_formula(problem, {seed, accuracy}, machine.dispatcher(), call);
        backend = machine.backend();
    });
    return nb::make_tuple(integral.total().value, integral.total().error(), integral.chi_square_per_degree(),
                          static_cast<std::uint64_t>(integral.evaluations), backend);
}

nb::tuple fit_pulses(const std::string& card, const Entries& entries, const std::string& file,
                     const GivenColumns& columns, const HardwareChoice& hardware, nb::handle listener) {
    pulses::AmplitudeArrays arrays;
    commands::Options options = options_for(card, entries, file, columns, hardware);
    options.pulses.arrays = &arrays;
    outcome_of(commands::run_pulses, options, listener);
    nb::dict results;
    for (auto& [name, values] : arrays) results[name.c_str()] = as_numpy(std::move(values));
    std::vector<std::string> statuses;
    while (statuses.size() < pulses::pulse_statuses)
        statuses.emplace_back(name_of(static_cast<pulses::PulseStatus>(statuses.size())));
    return nb::make_tuple(results, statuses);
}

constexpr const char* pulses_doc = R"(Fits the amplitudes of pulses to waveforms.

The arguments card, entries, hardware and listener are those of ``run``. The waveforms are a file, or "" and arrays.

Returns:
    An array of doubles for each column of the results, and the names of the numbers in the column status.

Raises:
    ValueError: The card is invalid, or the waveforms do not suit it.)";

constexpr const char* run_doc = R"(Runs a command.

Args:
    command: "generate", "histogram", "decay", "smear", "weigh", "fit" or "calibrate".
    card: The path of a card, a process, or "".
    entries: Pairs of a key and a value in TOML, which override the card.
    source: The paths and patterns of the events or data; arrays that take their place, or None; and the range of
        entries as "FIRST:END", or "".
    outputs: The paths of the outputs that are asked for, under the keys "output", "plot", "sweights", "workspace"
        and "histogram_file".
    hardware: The back end or "", the number of threads or 0, and the precision.
    restart: Whether to discard the journal of an earlier run.
    listener: An object with the methods note(message) and progress(stage, fraction).

Returns:
    The command's JSON, and the reason why it did not succeed, which is "" if it did.

Raises:
    ValueError: The card or an input is invalid.
    RuntimeError: Anything else has failed.)";

constexpr const char* report_doc = R"(Writes an HTML report.

Args:
    files: The paths of events, of weights, or of the JSON of commands.
    discriminants: Formulas for the ROC curves.
    output: The path of the HTML file.
    listener: As for ``run``.

Raises:
    ValueError: A file or formula is invalid.)";

constexpr const char* integrate_doc = R"(Integrates a formula with VEGAS.

Args:
    formula: The integrand, written as in a card.
    limits: A tuple (name, low, high) for each variable.
    constants: The values of the formula's other names.
    accuracy: The relative error to reach.
    seed: The seed of the random numbers.
    hardware: As for ``run``.
    listener: As for ``run``.

Returns:
    The integral, its error, the chi-square per degree of freedom, the number of evaluations, and the back end.

Raises:
    ValueError: The formula or its limits are invalid, or the integral diverges.)";

}  // namespace

void bind_jobs(nb::module_& module) {
    module.def(
        "run",
        [](const std::string& name, const std::string& card, const Entries& entries, const GivenSource& source,
           const std::map<std::string, std::string>& outputs, const HardwareChoice& hardware, bool restart,
           nb::handle listener) {
            const std::map<std::string, commands::Command> known{{"generate", commands::run_generate},
                                                                 {"decay", commands::run_decay},
                                                                 {"smear", commands::run_smear},
                                                                 {"weigh", commands::run_weigh},
                                                                 {"fit", commands::run_fit},
                                                                 {"calibrate", commands::run_calibrate},
                                                                 {"histogram", commands::run_histogram}};
            commands::Options options = options_for(card, entries, source, hardware);
            const std::map<std::string, std::optional<std::string>*> paths{{"output", &options.output},
                                                                           {"plot", &options.plot},
                                                                           {"histogram_file", &options.histograms},
                                                                           {"sweights", &options.sweights},
                                                                           {"workspace", &options.workspace}};
            for (const auto& [keyword, path] : outputs) *paths.at(keyword) = path;
            options.restart = restart;
            return outcome_of(known.at(name), options, listener);
        },

        run_doc);
    module.def(
        "report",
        [](const std::vector<std::string>& files, const std::vector<std::string>& discriminants,
           const std::string& output, nb::handle listener) {
            commands::Options options;
            options.reported = files;
            options.roc.discriminants = discriminants;
            options.output = output;
            outcome_of(commands::run_report, options, listener);
        },
        report_doc);
    module.def("pulses", fit_pulses, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg(),
               pulses_doc);
    module.def("integrate", integrate, integrate_doc);
}

}  // namespace hemera::python
