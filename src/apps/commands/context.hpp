// The set-up that several commands share: the machine, the precision and the cards.
#pragma once

#include <nlohmann/json.hpp>

#include "apps/commands/commands.hpp"
#include "physics/amplitude/precision.hpp"

namespace hemera::commands {

using Json = nlohmann::ordered_json;

Outcome outcome_of(const Json& json, std::string text);

/// The machine and the precision of a command that computes. Constructing it reports the back end.
struct Context {
    Context(const Options& given, Ranks& ranks, Reporter& reporter);

    /// Completes the result with the JSON fields that describe the hardware.
    Outcome outcome(Json result, std::string text);
    /// Adds how the work was shared among ranks and devices, if --statistics was given.
    void add_statistics(Json& result, Reporter& reporter);

    const Options& options;
    Machine machine;
    Precision precision;
};

/// Loads the card or the process. A MadGraph script gives one card for each launch.
std::vector<Card> cards_of(const Options& options, Reporter& reporter);
/// Loads the card of a command that cannot take several launches.
Card only_card(const Options& options, Reporter& reporter);

/// Throws an InputError if `bench` or `compare` has been given a file of data beside a process.
void refuse_input_of_process(const Options& options);

/// The context of a command that takes one process or its card.
struct CardContext : Context {
    CardContext(const Options& given, Ranks& ranks, Reporter& reporter);

    Widths widths() const { return card.widths.value_or(Widths::stable); }

    Card card;
};

/// The folders of the PDF sets that come with Hemera. Those of LHAPDF_DATA_PATH are searched too.
std::vector<std::filesystem::path> pdf_folders();

}  // namespace hemera::commands
