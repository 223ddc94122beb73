// Declares to CLI11 the kinds of option, and the groups of options, that several commands have in common.
//
// CLI11 handles a command's options in the order of their declaration, whatever their order on the command line. So
// of two options that set the same card entry, the one that is declared later wins.
#pragma once

#include <cstdint>
#include <string>

#include <CLI/CLI.hpp>

#include "apps/commands/commands.hpp"

namespace hemera::cli {

/// Declares an option that takes a whole number from 1 to `most`.
template <class Count>
CLI::Option* add_count(CLI::App& command, const std::string& flag, Count& count, int most, const std::string& help) {
    return command.add_option(flag, count, help)->check(CLI::Range(1, most).description(""))->type_name("N");
}

/// Declares an option or a positional argument that takes the path of a file.
template <class Path>
CLI::Option* add_file(CLI::App& command, const std::string& flag, Path& path, const std::string& help) {
    return command.add_option(flag, path, help)->type_name("FILE");
}

/// Declares an option that may be given several times, with one value each time.
template <class Values>
CLI::Option* add_repeatable(CLI::App& command, const std::string& flag, Values& values, const std::string& help) {
    return command.add_option(flag, values, help + ". May be repeated")->allow_extra_args(false);
}

void add_backend(CLI::App& command, const std::string& flag, std::string& backend, const std::string& help);
void add_precision(CLI::App& command, const std::string& flag, std::string& precision, const std::string& help);

/// An option that is short for an entry of the card, as --seed is for --set seed=N.
struct CardFlag {
    /// A number is parsed as TOML, and text is taken as it stands.
    enum class Type : std::uint8_t { number, text };

    std::string flag;
    /// The key of the entry, with dots between the names of tables.
    std::string key;
    Type type;
    /// The word that stands for the value in the help, such as "FILE".
    std::string placeholder;
};

void add_card_flag(CLI::App& command, commands::Options& options, const CardFlag& flag, const std::string& help);
/// Declares --set, which overrides any entry of the card.
void add_set_option(CLI::App& command, commands::Options& options);

/// Declares --json and the options that choose the hardware. Every command has these.
void add_machine_options(CLI::App& command, commands::Options& options);
/// Declares the options of every command that computes amplitudes: those for the model, the seed and the precision,
/// --set, and the machine's options.
void add_physics_options(CLI::App& command, commands::Options& options);
/// Declares a process or card as the first positional argument, and then the physics options.
void add_process_options(CLI::App& command, commands::Options& options);
/// Declares a positional argument that takes files and patterns, and --entries. Returns the former.
CLI::Option* add_event_files(CLI::App& command, commands::Options& options, const std::string& name,
                             const std::string& help);
void add_statistics_flag(CLI::App& command, commands::Options& options);
void add_journal_options(CLI::App& command, commands::Options& options);
/// Declares MadGraph's cards as the last positional arguments, and --run-card.
void add_madgraph_cards(CLI::App& command, commands::Options& options);

}  // namespace hemera::cli
