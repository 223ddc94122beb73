#pragma once

#include <nlohmann/json.hpp>

#include "amplitude/precision.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"

namespace hemera::cli {

using Json = nlohmann::ordered_json;

/// One of the two, as --json asks.
void print_result(const Options& options, const Json& json, const std::string& text);

/// What every command that computes works with. Only rank 0 speaks.
struct Context {
    Context(const Options& given, Ranks& ranks);

    /// Adds the fields that all these commands have.
    void print(Json result, const std::string& text);
    /// Adds who did how much of the work.
    void add_statistics(Json& result);

    const Options& options;
    Console console;
    Machine machine;
    Precision precision;
};

std::vector<Card> cards_of(const Options& options, Reporter& reporter);
Card only_card(const Options& options, Reporter& reporter);

/// Of a command that takes a process or its card.
struct CardContext : Context {
    CardContext(const Options& given, Ranks& ranks);

    Widths widths() const { return card.widths.value_or(Widths::stable); }

    Card card;
};

/// Beside those of LHAPDF_DATA_PATH.
std::vector<std::filesystem::path> pdf_folders();

}  // namespace hemera::cli
