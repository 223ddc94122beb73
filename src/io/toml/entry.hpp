// Gives checked access to the entries of a TOML card. Each entry knows its file and line, so that errors can name them.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "jit/ir/formula.hpp"

namespace hemera {

/// A card entry given on the command line.
struct Override {
    /// The dotted key, such as "collider.sqrt_s".
    std::string key;
    /// The value is read as TOML if that is possible, and otherwise as a string.
    std::string value;
    /// Error messages give this flag as the entry's place.
    std::string flag;
    /// Whether the value is a string even if it could be read as TOML.
    bool is_text = false;
};

/// A value, a list or a table of a card. An accessor throws an InputError that names the entry's place if the entry has
/// the wrong type or is out of range.
class Entry {
  public:
    using Handlers = std::map<std::string, std::function<void(const Entry&)>>;

    /// Makes an empty table.
    Entry() = default;
    /// Reads a TOML file. An empty path gives an empty table.
    static Entry of_file(const std::filesystem::path& path);
    /// Reads TOML text that stands in the file `source`, as a card does in the header of an event file.
    static Entry of_text(const std::string& text, const std::filesystem::path& source);
    static Entry of(const Override& given);
    /// Replaces or adds the value at its dotted key, and creates any tables that are missing on the way.
    void set(Entry value);

    /// The dotted key includes the enclosing tables, as in "model.name".
    const std::string& key() const { return key_; }
    /// The name is the last part of the dotted key.
    const std::string& name() const { return name_; }
    /// Gives the name, after checking that it can stand in a formula and in a column's heading.
    const std::string& identifier() const;
    /// The place is "file:line", or the flag that gave the entry.
    const std::string& place() const { return place_; }

    bool is_table() const { return kind_ == Kind::table; }
    bool is_list() const { return kind_ == Kind::list; }
    bool is_text() const { return std::holds_alternative<std::string>(value_); }

    /// Gives the members of a table, in the order in which the card has them.
    const std::vector<Entry>& members() const;
    /// Returns null if the table has no member of that name.
    const Entry* find(std::string_view name) const;
    /// It is an InputError if the table has no member of that name.
    const Entry& required(std::string_view name) const;
    /// Throws an InputError if the table has a member whose name is not listed.
    void allow_only(const std::vector<std::string>& names) const;
    /// Passes each member of a table to the handler of its name. A member without a handler is an InputError.
    void read(const Handlers& handlers) const;
    /// Gives the elements of a list. Any other entry counts as a list of one element.
    std::vector<Entry> elements() const;

    std::string text() const;
    std::vector<std::string> texts() const;
    /// The folder that holds the card.
    const std::filesystem::path& folder() const { return folder_; }
    /// Reads the text as a path, which is taken relative to the card's folder.
    std::filesystem::path path() const { return folder_ / text(); }
    /// Gives the text in lower case, which must be one of the choices.
    std::string choice(const std::vector<std::string>& choices) const;
    double number() const;
    /// Gives a number from `least` to `greatest`, both included.
    double between(double least, double greatest) const;
    /// Gives a whole number from `least` to `greatest`. It may be written as a float, such as 1e6.
    std::uint64_t whole(double least, double greatest) const;
    bool flag() const;
    /// Takes a text or a number as a formula.
    UserFormula formula() const;
    /// Takes one formula or a list of formulas.
    std::vector<UserFormula> formulas() const;

    /// Lists the paths under the keys `file` and `param_card`, at any depth.
    std::vector<std::filesystem::path> named_files() const;
    /// Writes one line for each value. The result does not depend on the card's spacing or comments, so it can be
    /// compared between runs.
    std::string listing() const;
    /// Writes the entry for people to read, with one line and a dotted key for each value or list.
    std::string as_card() const;
    /// Writes the entry's value alone, as TOML.
    std::string as_value() const;

    /// Throws an InputError that reads "place: key must be <expected>."
    [[noreturn]] void fail(std::string_view expected) const;

  private:
    friend class TomlConverter;
    enum class Kind : std::uint8_t { table, list, value };

    Kind kind_ = Kind::table;
    std::string key_;
    std::string name_;
    std::string place_;
    std::filesystem::path folder_;
    std::variant<std::monostate, bool, std::int64_t, double, std::string> value_;
    std::vector<Entry> children_;
};

constexpr int card_format_version = 1;
/// Throws an InputError if the card's `version` is that of a later format than this program knows.
void require_card_version(const Entry& version);

}  // namespace hemera
