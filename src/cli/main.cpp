#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ctime>

#include <CLI/CLI.hpp>

#include "cli/commands.hpp"
#include "support/error.hpp"
#include "support/interrupt.hpp"
#include "support/text.hpp"

namespace hemera::cli {

namespace {

constexpr int bad_input = 2;
constexpr int other_failure = 1;

/// A flag that stands for a card entry.
CLI::Option* add_entry(CLI::App& command, Options& options, const std::string& flag, const std::string& key,
                       const std::string& kind, const std::string& help) {
    const bool is_text = kind != "N" && kind != "REL";
    const auto keep = [&options, flag, key, is_text](const std::string& value) {
        options.overrides.push_back({key, value, flag, is_text});
    };
    return command.add_option_function<std::string>(flag, keep, help)->type_name(kind);
}

void add_settings(CLI::App& command, Options& options) {
    const auto keep = [&options](const std::vector<std::string>& settings) {
        for (const std::string& setting : settings) {
            const std::size_t sign = setting.find('=');
            if (sign == std::string::npos)
                throw InputError("--set {}: write KEY=VALUE, as in --set collider.sqrt_s=13600.", excerpt(setting));
            options.overrides.push_back({std::string(trimmed(std::string_view(setting).substr(0, sign))),
                                         std::string(trimmed(std::string_view(setting).substr(sign + 1))),
                                         "--set " + excerpt(setting)});
        }
    };
    command
        .add_option_function<std::vector<std::string>>(
            "--set", keep, "Override a card entry, as in collider.sqrt_s=13600; may be repeated")
        ->type_name("KEY=VALUE")
        ->allow_extra_args(false);
}

void add_common_options(CLI::App& command, Options& options) {
    command.add_option("process", options.card_or_process, "A process in MadGraph's syntax, in quotes, or a TOML card")
        ->type_name("PROCESS|CARD")
        ->required();
    add_entry(command, options, "--model", "model.name", "NAME", "sm (default) or sm-full");
    add_entry(command, options, "--param-card", "model.param_card", "FILE", "SLHA parameter card");
    add_entry(
        command, options, "--widths", "model.widths", "WHICH",
        "Propagators with a width: all; madevent (not in the t-channel); stable (default: nor for external species)");
    add_entry(command, options, "--seed", "seed", "N", "Seed of the random numbers (default 1)");
    add_settings(command, options);
    command.add_flag("--json", options.json, "Print one JSON object and nothing else on standard output");
    command.add_option("--threads", options.threads, "Default: the cores that this process may use")
        ->check(CLI::Range(1, 4096).description(""))
        ->type_name("N");
    command
        .add_option("--backend", options.backend, "Default: the best that is present; this version has the CPU only")
        ->check(CLI::IsMember({"cpu", "cuda", "opencl", "all"}))
        ->type_name("NAME");
    command.add_option("--precision", options.precision, "This version has double only")
        ->check(CLI::IsMember({"double", "mixed", "float"}))
        ->type_name("NAME");
    command.add_option("--vector-width", options.vector_width, "Doubles a vector: 2, 4 or 8 (default: the widest)")
        ->check(CLI::Range(1, 64).description(""))
        ->type_name("N");
}

int run(int argc, char** argv) {
    Options options;
    int (*chosen)(const Options&) = nullptr;
    CLI::App app("Hemera: amplitudes, cross sections and unweighted events for collider physics.", "hemera");
    app.set_version_flag("--version", "Hemera " HEMERA_VERSION);
    app.require_subcommand(0, 1);
    app.footer(
        "Units are GeV and pb. Exit status: 0 done, 2 bad input, 1 anything else.\nSee 'hemera COMMAND --help'.");
    const auto add_command = [&](const char* name, const char* summary, const char* example,
                                 int (*action)(const Options&)) -> CLI::App& {
        CLI::App& command = *app.add_subcommand(name, summary)->footer(std::string("Example: ") + example);
        command.callback([&chosen, action] { chosen = action; });
        add_common_options(command, options);
        return command;
    };

    CLI::App& generate = add_command("generate", "Compute a cross section or width, and write unweighted events",
                                     "hemera generate \"p p > t t~ j\" --events 10000 -o ttj.lhe.gz", run_generate);
    add_entry(generate, options, "--events", "events", "N", "Unweighted events (default 10000); 0 only integrates");
    add_entry(generate, options, "--accuracy", "accuracy", "REL",
              "Relative error to reach (default 0.005; 0.002 without events)");
    generate.add_option("-o,--output", options.output, "LHE file, gzipped if it ends in .gz (default events.lhe.gz)")
        ->type_name("FILE");
    generate.add_option("--save-grid", options.save_grid, "Save the adapted grid")->type_name("FILE");
    generate.add_option("--grid", options.grid, "Make events from a saved grid, without integrating again")
        ->type_name("FILE");

    add_command("me", "Print |M|^2, summed and averaged, at given momenta",
                "hemera me \"g g > t t~\" --momenta points.json", run_me)
        .add_option("--momenta", options.momenta, "LHE, or JSON with points[].momenta as [E, px, py, pz]")
        ->type_name("FILE")
        ->required();
    add_command("bench", "Time the matrix element", "hemera bench \"g g > t t~ g g\" --threads 1", run_bench)
        .add_option("--seconds", options.seconds, "How long to measure (default 2)")
        ->check(CLI::Range(0.01, 86400.0).description(""))
        ->type_name("S");
    add_command("check", "Test gauge and Lorentz invariance at random points", "hemera check \"u u~ > w+ w- a\"",
                run_check)
        .add_option("--points", options.points, "Points for each amplitude (default 64)")
        ->check(CLI::Range(1, 100000).description(""))
        ->type_name("N");

    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : bad_input;
    }
    if (chosen != nullptr) return chosen(options);
    fmt::print(stderr, "{}", app.help());
    return bad_input;
}

/// A signal lets the work unwind. If that hangs, another one some seconds later ends the program at once.
void stop_cleanly_on_signals() {
    struct sigaction action{};
    action.sa_handler = [](int) {
        static std::atomic<std::time_t> first{0};
        const std::time_t now = std::time(nullptr);
        if (std::time_t earlier = 0; !first.compare_exchange_strong(earlier, now) && now > earlier + 2)
            std::_Exit(other_failure);
        request_interrupt();
    };
    action.sa_flags = SA_RESTART;
    for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
}

int fail(const char* message, int status) {
    static_cast<void>(std::fprintf(stderr, "hemera: %s\n", message));
    return status;
}

}  // namespace

}  // namespace hemera::cli

int main(int argc, char** argv) {
    using namespace hemera::cli;
    stop_cleanly_on_signals();
    try {
        const int status = run(argc, argv);
        return std::fflush(stdout) == 0 ? status : fail("cannot write to standard output", other_failure);
    } catch (const hemera::InputError& error) {
        return fail(error.what(), bad_input);
    } catch (const hemera::Interrupted&) {
        return fail("interrupted; nothing was written", other_failure);
    } catch (const std::exception& error) {
        return fail(error.what(), other_failure);
    }
}
