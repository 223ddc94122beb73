#include "jobs/mem/derived_text.hpp"

#include <fmt/ranges.h>

#include "core/support/text.hpp"
#include "io/toml/toml_text.hpp"

namespace hemera {

namespace {

using derivation::Derivation;
using derivation::Piece;

class DerivedWriter {
  public:
    DerivedWriter(const Derivation& derived, const std::filesystem::path& folder)
        : derived_(derived), folder_(std::filesystem::weakly_canonical(folder)) {}

    std::string card(const Entry& all) const {
        std::string text = fmt::format("version = {}\n", card_format_version);
        for (const Entry& entry : all.members()) {
            if (!entry.is_table() && entry.name() != "version") text += line(entry);
        }
        const Entry none;
        for (const Entry& entry : all.members()) {
            if (!entry.is_table() || entry.name() == "met") continue;
            if (!is_among(entry.name(), "objects hypothesis branches")) {
                text += table(key(entry), entry, {});
                continue;
            }
            for (const Entry& member : entry.members()) {
                text += table(key(entry) + "." + key(member), member,
                              entry.name() == "objects" ? pieces_of(member.name()) : std::vector<Piece>());
            }
            if (entry.name() == "objects")
                text += table("met", all.find("met") != nullptr ? *all.find("met") : none, pieces_of("met"));
        }
        return text;
    }

  private:
    static std::string key(const Entry& entry) {
        return is_identifier(entry.name()) ? entry.name() : toml_text(entry.name());
    }

    const std::vector<Piece>& pieces_of(const std::string& name) const {
        return std::ranges::find(derived_.tables, name, &Derivation::Table::name)->pieces;
    }

    /// TOML needs a table's own keys before its inner tables.
    std::string table(const std::string& heading, const Entry& given, const std::vector<Piece>& pieces) const {
        const auto is_derived = [&](const std::string& name) {
            return std::ranges::count(pieces, name, &Piece::key) > 0;
        };
        std::string own_keys = fmt::format("\n[{}]\n", heading);
        for (const Entry& entry : given.members()) {
            if (!is_derived(entry.name() == "extra" ? "radiation" : entry.name())) own_keys += line(entry);
        }
        std::string inner_tables;
        for (const Piece& piece : pieces) {
            std::string comments;
            for (const derivation::Check& check : piece.checks)
                comments += fmt::format("# The {}: {}.\n", on_one_line(check.name), summary_of(check));
            piece.text.starts_with('[') ? inner_tables += "\n" + comments + piece.text
                                        : own_keys += comments + piece.text;
        }
        return own_keys + inner_tables;
    }

    /// A check's name may hold that of a particle from a user's model, which must not end the comment.
    static std::string on_one_line(std::string name) {
        std::ranges::replace_if(name, [](unsigned char letter) { return letter < ' ' || letter == 0x7f; }, ' ');
        return name;
    }

    std::string line(const Entry& entry) const { return fmt::format("{} = {}\n", key(entry), value(entry)); }

    std::string value(const Entry& entry) const {
        if (entry.is_text()) return toml_text(is_relative_path(entry) ? moved(entry.path()) : entry.text());
        if (!entry.is_table() && !entry.is_list()) return entry.as_value();
        std::vector<std::string> parts;
        for (const Entry& part : entry.is_table() ? entry.members() : entry.elements())
            parts.push_back((entry.is_table() ? key(part) + " = " : "") + value(part));
        return entry.is_table() ? fmt::format("{{ {} }}", fmt::join(parts, ", "))
                                : fmt::format("[{}]", fmt::join(parts, ", "));
    }

    static bool is_relative_path(const Entry& entry) {
        if (std::filesystem::path(entry.text()).is_absolute()) return false;
        std::error_code absent;
        const bool names_model = entry.key() == "model.name" || entry.key() == "model.add";
        return !entry.named_files().empty() || (names_model && std::filesystem::is_directory(entry.path(), absent));
    }

    std::string moved(const std::filesystem::path& path) const {
        return std::filesystem::weakly_canonical(std::filesystem::absolute(path)).lexically_proximate(folder_).string();
    }

    const Derivation& derived_;
    std::filesystem::path folder_;
};

}  // namespace

std::string derived_text(const Entry& card, const Derivation& derived, const std::filesystem::path& folder) {
    return DerivedWriter(derived, std::filesystem::absolute(folder.empty() ? "." : folder)).card(card);
}

std::string summary_of(const derivation::Check& check) {
    std::string fit = fmt::format("{} from {} entries", check.form, check.entries);
    if (check.dof == 0) return fit;
    return fmt::format("{}; chi2/dof = {:.1f}/{} on {}", fit, check.chi2, check.dof, check.tested);
}

}  // namespace hemera
