#pragma once

#include <optional>
#include <string>
#include <vector>

#include "generate/card.hpp"

namespace hemera::cli {

/// The command line, parsed.
struct Options {
    std::string card_or_process;
    /// Flags that stand for card entries, and --set.
    std::vector<Override> overrides;
    bool json = false;
    std::string backend = "all";
    std::string precision = "double";
    std::size_t threads = 0;
    std::size_t vector_width = 0;

    std::string momenta;
    std::optional<std::string> output;
    std::optional<std::string> grid;
    std::optional<std::string> save_grid;
    double seconds = 2;
    std::size_t points = 64;
};

/// Each prints its result and returns the exit status.
int run_me(const Options& options);
int run_generate(const Options& options);
int run_bench(const Options& options);
int run_check(const Options& options);

}  // namespace hemera::cli
