// Reads a parameter card in the format of the SUSY Les Houches Accord (SLHA; Skands et al., hep-ph/0311123).
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hemera {

/// The entries of a parameter card. A `DECAY pdg width` line is entry {pdg} of the block "decay".
struct ParamCard {
    struct Entry {
        /// The value is kept as text, because only the entries that a model reads must be numbers.
        std::string value;
        std::size_t line;
    };
    /// A key is the block's name in lower case, and the entry's integer code.
    using Key = std::pair<std::string, std::vector<int>>;

    /// Error messages give this as the card's name.
    std::string source;
    std::map<Key, Entry> entries;
    /// The card's whole text, from which the branching ratios for a shower are read. The runs of a scan share one copy.
    std::shared_ptr<const std::string> text = std::make_shared<const std::string>();

    /// The text after "Q=" in the first line of a block, by the block's name.
    std::map<std::string, Entry> scales{};

    using Words = std::span<const std::string_view>;
    /// Passes the words and the number of each line that holds more than a comment to `visit`. An InputError from there
    /// gets the line's place in front of it.
    void for_each_line(const std::function<void(Words, std::size_t)>& visit) const;

    static ParamCard parse(std::string_view text, std::string source);
    static ParamCard read(const std::filesystem::path& path);
};

}  // namespace hemera
