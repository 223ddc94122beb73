// The commands of Hemera as functions. The command line, the C++ library and Python all fill in Options and call these.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/tables/table.hpp"
#include "physics/collider/card.hpp"
#include "runtime/machine/machine.hpp"

namespace hemera::commands {

constexpr std::size_t usual_compared_points = 100000;

/// What a command is asked to do. Each command reads only the members that concern it.
struct Options {
    std::string card_or_process;
    /// The card entries given by --set, and by flags that stand for an entry.
    std::vector<Override> overrides;
    /// Whether the caller wants the JSON, which then includes all that `hemera report` needs.
    bool json = false;
    MachineChoice machine;
    std::string precision = "double";
    /// Whether to report how the work was shared among ranks and devices.
    bool statistics = false;

    /// Any cards after the first, such as MadGraph's run card and parameter card.
    std::vector<std::string> further_cards;
    /// The file of momenta that `me` reads.
    std::string momenta;
    /// The language that `export` writes, and the name of the exported code.
    std::string language;
    std::string name = "amplitude";
    /// The input file of `reweight`, `decay`, `pulses` and any other command that takes only one.
    std::string events;
    /// The files and patterns that `smear`, `weigh` and `fit` read as one table. They take `events` if this is empty.
    std::vector<std::string> event_files;
    /// The entries of that table to read, as FIRST:END. If it is empty, all are read.
    std::string entries;
    /// Columns in memory, which `weigh` and `fit` take in place of the file `events`.
    std::shared_ptr<const MemoryTable> arrays;
    /// Whether `weigh` lists its integration variables.
    bool explain = false;
    /// The hypothesis of a `weigh` card whose events `generate` or `smear` makes.
    std::string hypothesis;
    std::size_t smeared_events = 0;
    std::optional<std::string> output;
    std::optional<std::string> plot;
    std::optional<std::string> toy_events;
    std::optional<std::string> sweights;
    std::optional<std::string> workspace;
    std::optional<std::string> grid;
    std::optional<std::string> save_grid;
    std::optional<std::string> gridpack;
    std::optional<std::string> histograms;
    std::optional<std::string> journal;
    bool restart = false;
    /// The number of phase-space points of `check`.
    std::size_t points = 64;
    /// The number of points of `compare`, and the back end and precision that it compares against.
    std::optional<std::size_t> compared_points;
    std::string reference_backend = "cpu";
    std::string reference_precision = "double";

    struct Bench {
        double seconds = 2;
        std::optional<std::size_t> batch_size;
        bool is_amplitude_only = false;
        std::vector<std::string> cuda_architectures;
        bool is_suite = false;
        std::string suite_version = "v1";
        std::optional<std::size_t> copies;
    } bench;

    struct Info {
        std::string tree;
        std::vector<std::string> sums;
    } info;

    struct Roc {
        std::vector<std::string> signal;
        std::vector<std::string> background;
        std::vector<std::string> discriminants;
        std::vector<std::string> selection;
        std::string weight;
        std::size_t bins = 10;
        std::optional<std::string> templates;
    } roc;

    struct Tracks {
        std::vector<std::string> events;
        /// The files of further tables.
        std::optional<std::string> hits;
        std::optional<std::string> vertices;
        std::optional<std::string> doublets;
        std::optional<std::string> counts;
        std::optional<std::size_t> batch_size;
        std::size_t event_megabytes = 2048;
        bool is_scored = false;
    } tracks;
    std::size_t simulated_events = 10;

    struct Pulses {
        /// Whether to write a card with the pulse and the noise that the data show, and the file of empty triggers.
        bool estimates = false;
        std::string empty;
        /// If this is set, it gets the columns of results in place of a file.
        std::vector<std::pair<std::string, std::vector<double>>>* arrays = nullptr;
    } pulses;

    /// The files of results that `report` shows.
    std::vector<std::string> reported;
};

/// The input events, from memory or from a file. The result is empty if the options give neither.
std::optional<TableSource> events_of(const Options& options);
/// The same for a command that takes several files, patterns and a range. The reporter must outlive the source.
std::optional<TableSource> joined_events_of(const Options& options, Reporter& reporter);

/// What a command returns. It is empty on every rank but 0.
struct Outcome {
    /// The result as one JSON object, and as text for people to read.
    std::string json{};
    std::string text{};
    /// The reason why the result counts as a failure, such as a fit that did not converge. It is empty on success.
    std::string failure{};
};

/// Every rank of an MPI job must call the command.
using Command = Outcome (*)(const Options& options, Ranks& ranks, Reporter& reporter);

Outcome run_me(const Options& options, Ranks& ranks, Reporter& reporter);
Outcome run_generate(const Options& options, Ranks& ranks, Reporter& reporter);
Outcome run_reweight(const Options& options, Ranks& ranks, Reporter& reporter);
Outcome run_histogram(const Options& options, Ranks& ranks, Reporter& reporter);
Outcome run_decay(const Options& options, Ranks& ranks, Reporter& reporter);
Outcome run_export(const Options& options, Ranks& ranks, Reporter& reporter);
Outcome run_weigh(const Options& options, Ranks& ranks, Reporter& reporter);
Outcome run_smear(const Options& options, Ranks& ranks, Reporter& reporter);
Outcome run_derive(const Options& options, Ranks& ranks, Reporter& reporter);
Outcome run_roc(const Options& options, Ranks& ranks, Reporter& reporter);
Outcome run_fit(const Options& options, Ranks& ranks, Reporter& reporter);
Outcome run_calibrate(const Options& options, Ranks& ranks, Reporter& reporter);
Outcome run_simulate(const Options& options, Ranks& ranks, Reporter& reporter);
Outcome run_tracks(const Options& options, Ranks& ranks, Reporter& reporter);
Outcome run_pulses(const Options& options, Ranks& ranks, Reporter& reporter);
Outcome run_bench(const Options& options, Ranks& ranks, Reporter& reporter);
Outcome run_suite(const Options& options, Ranks& ranks, Reporter& reporter);
Outcome run_check(const Options& options, Ranks& ranks, Reporter& reporter);
Outcome run_devices(const Options& options, Ranks& ranks, Reporter& reporter);
Outcome run_info(const Options& options, Ranks& ranks, Reporter& reporter);
Outcome run_report(const Options& options, Ranks& ranks, Reporter& reporter);
Outcome run_compare(const Options& options, Ranks& ranks, Reporter& reporter);

}  // namespace hemera::commands
