// Binds the commands, the likelihood of a fit, and the integration of formulas.
#include <mutex>

#include "apps/python/job_arguments.hpp"
#include "jobs/fit/fit_samples.hpp"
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
    return {outcome.json, outcome.failure};
}

/// A likelihood together with the machine, card and data that it refers to. Calls from several threads run one by one.
class StandaloneLikelihood {
  public:
    StandaloneLikelihood(const commands::Options& options, Reporter& reporter)
        : machine_(options.machine),
          card_(options.card_or_process, options.overrides),
          samples_(card_, required_data(options), alone_),
          likelihood_(samples_.likelihood(machine_.dispatcher(), alone_)) {
        samples_.report_entry_counts(likelihood_, reporter);
    }

    const std::vector<FitParameter>& parameters() const { return card_.parameters; }
    std::uint64_t events() const { return likelihood_.events(); }

    Likelihood::Evaluation at(const Numbers& point) {
        if (point.size() != card_.parameters.size())
            throw InputError("there are {} values for {} parameters. Give one for each.", point.size(),
                             card_.parameters.size());
        const std::scoped_lock lock(mutex_);
        return likelihood_.at({point})[0];
    }

  private:
    std::optional<TableSource> required_data(const commands::Options& options) const {
        std::optional<TableSource> data = commands::events_of(options);
        if (!FitSamples::has_data(card_, data)) throw InputError("a likelihood needs data. Give arrays or a file.");
        return data;
    }

    Ranks alone_;
    Machine machine_;
    FitCard card_;
    FitSamples samples_;
    Likelihood likelihood_;
    std::mutex mutex_;
};

constexpr const char* likelihood_doc = R"(Compiles the likelihood of a fit card, and reads its data.

The arguments card, entries, file, columns, hardware and listener are those of ``run``.

Returns:
    A Likelihood.

Raises:
    ValueError: The card is invalid, or there are no usable data.)";

constexpr const char* likelihood_at_doc = R"(Evaluates the likelihood.

Args:
    point: A value for each parameter, in the order of the card.

Returns:
    The negative logarithm of the likelihood, and its gradient.

Raises:
    ValueError: The number of values is wrong.)";

void bind_likelihood(nb::module_& module) {
    nb::class_<StandaloneLikelihood>(module, "Likelihood", "The compiled likelihood behind hemera.Likelihood.")
        .def("events", &StandaloneLikelihood::events, "Returns the number of events that enter the likelihood.")
        .def(
            "parameters",
            [](const StandaloneLikelihood& likelihood) {
                nb::list all;
                for (const FitParameter& each : likelihood.parameters())
                    all.append(nb::make_tuple(each.name, each.value, each.step, each.low, each.high, each.is_fixed));
                return all;
            },
            "Returns (name, value, step, low, high, is_fixed) for each parameter, in the order of the card.")
        .def(
            "at",
            [](StandaloneLikelihood& likelihood, const Numbers& point) {
                Likelihood::Evaluation result;
                Call().run([&] { result = likelihood.at(point); });
                return std::pair(result.value, result.gradient);
            },
            likelihood_at_doc);
    module.def(
        "likelihood",
        [](const std::string& card, const Entries& entries, const std::string& file, const GivenColumns& columns,
           const HardwareChoice& hardware, nb::handle listener) {
            std::unique_ptr<StandaloneLikelihood> made;
            const commands::Options options = options_for(card, entries, file, columns, hardware);
            Call call(listener);
            call.run([&] { made = std::make_unique<StandaloneLikelihood>(options, call); });
            return made.release();
        },
        nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), likelihood_doc);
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

The arguments card, entries, file, columns, hardware and listener are those of ``run``.

Returns:
    An array of doubles for each column of the results, and the names of the numbers in the column status.

Raises:
    ValueError: The card is invalid, or the waveforms do not suit it.)";

constexpr const char* run_doc = R"(Runs a command.

Args:
    command: "generate", "decay", "smear", "weigh", "fit" or "calibrate".
    card: The path of a card, a process, or "".
    entries: Pairs of a key and a value in TOML, which override the card.
    file: The path of the events or data, or "".
    columns: Arrays that take the place of that file, or None.
    output: The path of the output, or "" for the command's default.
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
        [](const std::string& name, const std::string& card, const Entries& entries, const std::string& file,
           const GivenColumns& columns, const std::string& output, const HardwareChoice& hardware, bool restart,
           nb::handle listener) {
            const std::map<std::string, commands::Command> known{
                {"generate", commands::run_generate}, {"decay", commands::run_decay},
                {"smear", commands::run_smear},       {"weigh", commands::run_weigh},
                {"fit", commands::run_fit},           {"calibrate", commands::run_calibrate}};
            commands::Options options = options_for(card, entries, file, columns, hardware);
            if (!output.empty()) options.output = output;
            options.restart = restart;
            return outcome_of(known.at(name), options, listener);
        },
        nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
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
    bind_likelihood(module);
}

}  // namespace hemera::python
