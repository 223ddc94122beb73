#include "apps/cli/common_options.hpp"

#include <string_view>
#include <vector>

#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "runtime/machine/machine.hpp"

namespace hemera::cli {

using commands::Options;

void add_backend(CLI::App& command, const std::string& flag, std::string& backend, const std::string& help) {
    command.add_option(flag, backend, help)->check(CLI::IsMember(backend_names()))->type_name("NAME");
}

void add_precision(CLI::App& command, const std::string& flag, std::string& precision, const std::string& help) {
    command.add_option(flag, precision, help)->check(CLI::IsMember({"double", "mixed", "float"}))->type_name("NAME");
}

void add_card_flag(CLI::App& command, Options& options, const CardFlag& flag, const std::string& help) {
    const auto keep = [&options, flag](const std::string& value) {
        options.overrides.push_back({flag.key, value, flag.flag, flag.type == CardFlag::Type::text});
    };
    command.add_option_function<std::string>(flag.flag, keep, help)->type_name(flag.placeholder);
}

void add_set_option(CLI::App& command, Options& options) {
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
            "--set", keep, "Override an entry of the card, as in collider.sqrt_s=13600. May be repeated")
        ->type_name("KEY=VALUE")
        ->allow_extra_args(false);
}

void add_machine_options(CLI::App& command, Options& options) {
    command.add_flag("--json", options.json, "Print the result as one JSON object instead of text");
    add_count(command, "--threads", options.machine.threads, 4096,
              "Number of CPU threads (default: the cores that this process may use, or this MPI rank's share of them)");
    add_backend(command, "--backend", options.machine.backend,
                "Hardware to run on; 'all' uses the CPU and every GPU (default: the best that is present)");
    add_count(command, "--vector-width", options.machine.vector_width, 64,
              "Number of doubles in the CPU's SIMD vectors: 2, 4 or 8 (default: the most that the CPU has)");
}

void add_physics_options(CLI::App& command, Options& options) {
    using enum CardFlag::Type;
    add_card_flag(command, options, {"--model", "model.name", text, "NAME"},
                  "Physics model: sm, sm-full, heft, or a UFO folder, whose name may end in -RESTRICTION (default sm)");
    add_card_flag(command, options, {"--param-card", "model.param_card", text, "FILE"},
                  "SLHA file with the model's masses, widths and couplings");
    add_card_flag(command, options, {"--widths", "model.widths", text, "WHICH"},
                  "Which propagators have a width: 'all'; 'madevent' leaves out those in the t-channel; 'stable' also "
                  "leaves out those of species that are external particles (default stable)");
    add_card_flag(command, options, {"--seed", "seed", number, "N"}, "Seed of the random numbers (default 1)");
    add_set_option(command, options);
    add_precision(command, "--precision", options.precision,
                  "Floating-point precision of the amplitudes; numerically unstable points are recomputed in double "
                  "(default double)");
    add_machine_options(command, options);
}

void add_process_options(CLI::App& command, Options& options) {
    command
        .add_option("process", options.card_or_process,
                    "A process in MadGraph's syntax (in quotes), a TOML card, or a MadGraph command file")
        ->type_name("PROCESS|CARD")
        ->required();
    add_physics_options(command, options);
}

CLI::Option* add_event_files(CLI::App& command, commands::Options& options, const std::string& name,
                             const std::string& help) {
    command
        .add_option(
            "--entries", options.entries,
            "Read only the entries from FIRST to END - 1, counted from 0 over all files. Either may be left out")
        ->type_name("FIRST:END");
    return command.add_option(name, options.event_files,
                              help + ". Several files, or patterns in quotes, are read one after another");
}

void add_statistics_flag(CLI::App& command, Options& options) {
    command.add_flag("--statistics", options.statistics, "Also report how much work each MPI rank and device did");
}

void add_journal_options(CLI::App& command, Options& options) {
    add_file(command, "--journal", options.journal,
             "File that records finished work, so that a stopped run can resume (default: OUTPUT.journal)");
    command.add_flag("--restart", options.restart, "Start afresh, and discard the journal of an earlier run");
}

void add_madgraph_cards(CLI::App& command, Options& options) {
    const auto keep = [&options](const std::vector<std::string>& paths) {
        options.further_cards.insert(options.further_cards.end(), paths.begin(), paths.end());
    };
    command
        .add_option_function<std::vector<std::string>>("cards", keep,
                                                       "MadGraph run, parameter, reweight or MadSpin cards")
        ->type_name("FILES");
    command.add_option_function<std::vector<std::string>>("--run-card", keep, "Take settings from a MadGraph run card")
        ->type_name("FILE")
        ->allow_extra_args(false);
}

}  // namespace hemera::cli
