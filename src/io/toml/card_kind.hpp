// Tells one kind of card from the others, for commands that take several kinds.
#pragma once

#include <algorithm>

#include "core/support/text.hpp"
#include "io/toml/entry.hpp"

namespace hemera {

/// Whether the path is that of a TOML file with any of the keys, which spaces separate.
inline bool is_card_with_key(const std::filesystem::path& path, std::string_view keys) {
    std::error_code is_no_file;
    if (!std::filesystem::is_regular_file(path, is_no_file)) return false;
    try {
        const Entry card = Entry::of_file(path);
        return std::ranges::any_of(split(keys), [&](std::string_view key) { return card.find(key) != nullptr; });
    } catch (const InputError&) {
        return false;
    }
}

}  // namespace hemera
