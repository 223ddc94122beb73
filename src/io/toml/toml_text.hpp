// Quotes a user's text for a TOML file.
#pragma once

#include <string>
#include <string_view>

#include <fmt/format.h>

namespace hemera {

inline std::string toml_text(std::string_view text) {
    std::string quoted = "\"";
    for (const char letter : text) {
        const bool is_special =
            letter == '"' || letter == '\\' || letter == '\x7f' || static_cast<unsigned char>(letter) < ' ';
        quoted += is_special ? fmt::format("\\u{:04x}", static_cast<int>(letter)) : std::string(1, letter);
    }
    return quoted + '"';
}

}  // namespace hemera
