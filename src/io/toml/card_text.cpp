#include "io/toml/card_text.hpp"

#include <fmt/ranges.h>

#include "core/support/text.hpp"

namespace hemera {

namespace {

std::string toml_string(std::string_view text) {
    std::string quoted = "\"";
    for (const char letter : text) {
        if (letter == '"' || letter == '\\') quoted += '\\';
        const bool is_control = static_cast<unsigned char>(letter) < ' ' || letter == '\x7F';
        quoted += is_control ? fmt::format("\\u{:04x}", static_cast<unsigned char>(letter)) : std::string(1, letter);
    }
    return quoted + '"';
}

std::string toml_key(const Entry& entry) {
    return is_identifier(entry.name()) ? entry.name() : toml_string(entry.name());
}

std::string toml_value(const Entry& entry, const TextOfEntry& text_of) {
    if (entry.is_text()) return toml_string(text_of(entry));
    if (!entry.is_table() && !entry.is_list())
        return std::string(trimmed(entry.listing().substr(entry.key().size() + 2)));
    std::vector<std::string> parts;
    for (const Entry& part : entry.is_table() ? entry.members() : entry.elements())
        parts.push_back((entry.is_table() ? toml_key(part) + " = " : "") + toml_value(part, text_of));
    return entry.is_table() ? fmt::format("{{{}}}", fmt::join(parts, ", "))
                            : fmt::format("[{}]", fmt::join(parts, ", "));
}

std::string toml_lines(const Entry& table, const std::string& prefix, const TextOfEntry& text_of) {
    std::string lines;
    for (const Entry& member : table.members()) {
        const std::string key = prefix + toml_key(member);
        lines += member.is_table() && !member.members().empty()
                     ? toml_lines(member, key + ".", text_of)
                     : fmt::format("{} = {}\n", key, toml_value(member, text_of));
    }
    return lines;
}

}  // namespace

std::string toml_of(const Entry& card, const TextOfEntry& text_of) {
    return toml_lines(card, "", text_of);
}

}  // namespace hemera
