// A gridpack is a folder with all that it takes to make a card's events on another machine: the card, its grid, the
// model, the PDFs, the traced kernels, and Hemera itself. Jobs only read it.
#pragma once

#include "jobs/generate/generate.hpp"

namespace hemera {

/// Whether the path is a folder that claims to be a gridpack.
bool is_gridpack(const std::filesystem::path& path);
/// Whether a gridpack of this name is a tar archive of the folder's content.
bool is_archive_name(const std::filesystem::path& path);

/// What generate() needs for a run from a gridpack.
struct OpenedGridpack {
    /// The overrides change the gridpack's card.
    OpenedGridpack(const std::filesystem::path& folder, const std::vector<Override>& overrides, Reporter& reporter);

    Card card;
    std::filesystem::path grid;
    std::filesystem::path pdf_folder;
};

/// Does what generate() does, and makes a gridpack too. Its samplers are adapted for the card's number of events, even
/// if `writes_events` is false.
std::optional<GenerateResult> make_gridpack(const std::filesystem::path& destination, Card card, bool writes_events,
                                            GenerateFiles files, Precision precision, Machine& machine,
                                            Reporter& reporter, const PlaceInJob& place);

}  // namespace hemera
