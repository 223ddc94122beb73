#pragma once

#include <optional>
#include <string>
#include <vector>

#include "generate/card.hpp"
#include "machine/machine.hpp"

namespace hemera::cli {

/// The command line, parsed.
struct Options {
    std::string card_or_process;
    /// Flags that stand for card entries, and --set.
    std::vector<Override> overrides;
    bool json = false;
    MachineChoice machine;
    std::string precision = "double";
    bool statistics = false;

    std::vector<std::string> further_cards;
    std::string momenta;
    std::string language;
    std::string name = "amplitude";
    std::string events;
    bool explain = false;
    std::string hypothesis;
    std::size_t smeared_events = 0;
    std::optional<std::string> output;
    std::optional<std::string> plot;
    std::optional<std::string> toy_events;
    std::optional<std::string> grid;
    std::optional<std::string> save_grid;
    std::optional<std::string> journal;
    bool restart = false;
    std::size_t points = 64;
    std::size_t compared_points = 100000;
    std::string reference_backend = "cpu";
    std::string reference_precision = "double";

    struct Bench {
        double seconds = 2;
        std::optional<std::size_t> batch_size;
        bool is_amplitude_only = false;
        std::vector<std::string> cuda_architectures;
        bool is_suite = false;
        std::optional<std::size_t> copies;
    } bench;

    struct Info {
        std::string file;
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
};

/// Each prints its result and returns the exit status. Every rank calls them.
int run_me(const Options& options, Ranks& ranks);
int run_generate(const Options& options, Ranks& ranks);
int run_reweight(const Options& options, Ranks& ranks);
int run_export(const Options& options, Ranks& ranks);
int run_weigh(const Options& options, Ranks& ranks);
int run_smear(const Options& options, Ranks& ranks);
int run_roc(const Options& options, Ranks& ranks);
int run_fit(const Options& options, Ranks& ranks);
int run_bench(const Options& options, Ranks& ranks);
int run_suite(const Options& options, Ranks& ranks);
int run_check(const Options& options, Ranks& ranks);
int run_devices(const Options& options, Ranks& ranks);
int run_info(const Options& options, Ranks& ranks);
int run_compare(const Options& options, Ranks& ranks);

}  // namespace hemera::cli
