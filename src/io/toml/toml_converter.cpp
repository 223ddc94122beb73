// Parses TOML with toml++, and converts the result into entries. No other file sees that library.

#include <algorithm>

#include <toml++/toml.h>

#include "core/support/error.hpp"
#include "core/support/files.hpp"
#include "core/support/text.hpp"
#include "io/toml/entry.hpp"

namespace hemera {

namespace {

constexpr std::ptrdiff_t max_key_depth = 32;
constexpr int max_entry_depth = 64;
constexpr std::size_t max_key_length = 256;

void refuse_deep_key(std::string_view key, const std::string& source) {
    if (std::ranges::count(key, '.') > max_key_depth)
        throw InputError("{}: a key may have at most {} parts.", source, max_key_depth);
}

/// toml++ follows a dotted key by recursion, so a very long one would overflow the stack. This check runs before it.
/// Outside strings and comments, only a key can have several dots with no ',' or '=' between them.
void refuse_deep_keys(std::string_view text, const std::string& source) {
    for (const std::string_view line : lines_of(text)) {
        std::string key;
        char quote = 0;
        for (std::size_t at = 0; at < line.size() && (quote != 0 || line[at] != '#'); ++at) {
            const char letter = line[at];
            if (quote != 0) {
                at += quote == '"' && letter == '\\' ? 1 : 0;
                quote = letter == quote ? '\0' : quote;
            } else if (letter == '"' || letter == '\'') {
                quote = letter;
            } else if (letter == '.') {
                refuse_deep_key(key += letter, source);
            } else if (letter == ',' || letter == '=') {
                key.clear();
            }
        }
    }
}

toml::table parse_toml(const std::string& text, const std::string& source) {
    refuse_deep_keys(text, source);
    try {
        return toml::parse(text, source);
    } catch (const toml::parse_error& error) {
        throw InputError("{}:{}: {}. A card is TOML: write key = value, with text in double quotes.", source,
                         error.source().begin.line, excerpt(error.description()));
    }
}

}  // namespace

/// Copies a node of toml++, with all that it holds, into an Entry.
class TomlConverter {
  public:
    std::string source;
    /// Whether the source is a file, so that a place includes a line number.
    bool has_lines;
    std::filesystem::path folder{};

    Entry operator()(const std::string& key, const std::string& name, const toml::node& node, int depth = 0) const {
        Entry entry;
        entry.key_ = key;
        entry.name_ = name;
        entry.place_ = has_lines && !key.empty() ? fmt::format("{}:{}", source, node.source().begin.line) : source;
        entry.folder_ = folder;
        // Each entry holds its whole dotted key. Without these limits, a small card could take a great deal of memory.
        if (depth > max_entry_depth || key.size() > max_key_length) {
            throw InputError("{}: entries may nest at most {} levels deep, and a whole key may have {} characters.",
                             entry.place_, max_entry_depth, max_key_length);
        }
        if (const toml::table* table = node.as_table()) {
            std::vector<std::pair<std::string, const toml::node*>> members;
            for (const auto& [member, value] : *table) members.emplace_back(member.str(), &value);
            std::ranges::stable_sort(members, [](const auto& a, const auto& b) {
                return a.second->source().begin < b.second->source().begin;
            });
            for (const auto& [member, value] : members)
                entry.children_.push_back(
                    (*this)(key.empty() ? member : fmt::format("{}.{}", key, member), member, *value, depth + 1));
        } else if (const toml::array* list = node.as_array()) {
            entry.kind_ = Entry::Kind::list;
            for (const toml::node& element : *list) entry.children_.push_back((*this)(key, name, element, depth + 1));
        } else {
            entry.kind_ = Entry::Kind::value;
            if (node.is_string()) entry.value_ = node.as_string()->get();
            if (node.is_boolean()) entry.value_ = node.as_boolean()->get();
            if (node.is_integer()) entry.value_ = node.as_integer()->get();
            if (node.is_floating_point()) entry.value_ = node.as_floating_point()->get();
        }
        return entry;
    }
};

Entry Entry::of_file(const std::filesystem::path& path) {
    if (path.empty()) return TomlConverter{.source = "the settings", .has_lines = false}("", "", toml::table());
    return of_text(read_text(path, "card", 1), path);
}

Entry Entry::of_text(const std::string& text, const std::filesystem::path& source) {
    return TomlConverter{.source = source.string(), .has_lines = true, .folder = source.parent_path()}(
        "", "", parse_toml(text, source.string()));
}

Entry Entry::of(const Override& given) {
    refuse_deep_key(given.key, given.flag);
    toml::table table{{"value", given.value}};
    try {
        if (!given.is_text) table = parse_toml("value = " + given.value, given.flag);
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch)
        // The value stays a string. The shell has probably removed its quotes.
    }
    return TomlConverter{.source = given.flag, .has_lines = false}(
        given.key, given.key.substr(given.key.rfind('.') + 1), *table.get("value"));
}

}  // namespace hemera
