// Reads MadGraph's cards and banners into the settings of one run. A banner is the record of a run's commands and cards
// that MadGraph also puts at the head of an event file.
#pragma once

#include "input/madgraph/madspin_card.hpp"
#include "input/madgraph/run_card.hpp"

namespace hemera {

/// A card that is being filled from MadGraph's files, with the settings that have not been translated yet.
struct MadGraphRun {
    /// Says whether the settings so far win over those of a file, or are discarded for them.
    enum class OnConflict : std::uint8_t { keep_earlier, replace };

    /// Reads a run card, a parameter card, a reweight card, a MadSpin card or a banner that holds them. The content
    /// tells which it is, as in CommonRunCmd.detect_card_type of madgraph/interface/common_run_interface.py.
    void read_file(const std::filesystem::path& path, OnConflict on_conflict);
    /// Gives the model's defaults to the inputs that the parameter card lacks, like AskforEditCard.update_missing in
    /// madgraph/interface/common_run_interface.py.
    void fill_missing_parameters(Reporter& reporter);

    Card card;
    std::optional<RunCard> run_card;
    /// Whether the command `update missing` has asked for fill_missing_parameters().
    bool fills_missing_parameters = false;
    MadSpinAnswers madspin{};
};

/// Reads a file and turns its no-break spaces into plain ones. They come with lines that were copied from a web page.
std::string read_madgraph_text(const std::filesystem::path& path, std::size_t limit_megabytes);

/// Gives the content of the banner's element <tag>, if there is one. Empty lines are put in front, so that an error
/// names the right line of the banner. The tags are those of the class Banner in madgraph/various/banner.py.
std::optional<std::string> banner_section(std::string_view banner, std::string_view tag);

}  // namespace hemera
