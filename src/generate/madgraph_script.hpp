#pragma once

#include "generate/run_card.hpp"

namespace hemera {

/// A card, with what MadGraph's files say beside it.
struct MadGraphRun {
    /// A run card, a parameter card or a reweight card, as its content tells. Unless it `replaces` them, earlier
    /// settings hold over it.
    void read_file(const std::filesystem::path& path, bool replaces = false);

    Card card;
    std::optional<RunCard> run_card;
};

/// Whether a line starts as only those of MadGraph's command files do.
bool resembles_script(std::string_view text);

/// One for each `launch`, or one if there is none. Paths are relative to `folder`, or else to the current one.
std::vector<MadGraphRun> read_script(std::string_view text, const std::string& source,
                                     const std::filesystem::path& folder, Reporter& reporter);

}  // namespace hemera
