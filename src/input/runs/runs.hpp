// Turns the files and settings of a command line into the list of runs that they ask for.
#pragma once

#include "physics/collider/card.hpp"
#include "physics/model/scan.hpp"

namespace hemera {

/// The cards and settings that a command line names.
struct CardSources {
    /// The main argument is a process string, or the path of a TOML card or of MadGraph's command file or banner.
    std::string main;
    /// The further files are MadGraph's run cards, parameter cards, reweight cards, or files of `set` lines.
    std::vector<std::filesystem::path> further{};
    std::vector<Override> overrides{};
    /// Values that replace entries of the TOML card before it is read. They are one point of a scan.
    std::vector<Override> replacements{};
};

/// Reads the main source, the further files and the overrides, in that order. The result is one card, or one for each
/// `launch` of a command file.
std::vector<Card> load_cards(const CardSources& sources, Reporter& reporter);

/// A card in which every scanned parameter has one value.
struct PlannedRun {
    Card card;
    ScanPoint scanned;
};

/// Gives one run for each card and each point of its scan. Every run gets a seed of its own.
std::vector<PlannedRun> runs_of(const std::vector<Card>& cards);
/// Does the same for the cards of these sources, in which any number may be scanned, and not only a model's parameter.
std::vector<PlannedRun> runs_of(const CardSources& sources, Reporter& reporter);

}  // namespace hemera
