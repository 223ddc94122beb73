#include "io/tables/joined_fields.hpp"

#include <unordered_map>

namespace hemera {

/// As find_field() does, this prefers the exact name to one in another letter case.
std::vector<std::optional<std::size_t>> JoinedFields::places_in(const TableReader& table) const {
    std::vector<std::optional<std::size_t>> places(fields_.size());
    std::vector<bool> is_placed(table.fields().size());
    for (const bool is_exact : {true, false}) {
        const auto key = [&](const Field& field) { return is_exact ? field.name : lower_case(field.name); };
        std::unordered_map<std::string, std::vector<std::size_t>> unplaced;
        for (std::size_t own = is_placed.size(); own-- > 0;) {
            if (!is_placed[own]) unplaced[key(table.fields()[own])].push_back(own);
        }
        for (std::size_t field = 0; field < fields_.size(); ++field) {
            const auto found = places[field] ? unplaced.end() : unplaced.find(key(fields_[field]));
            if (found == unplaced.end() || found->second.empty()) continue;
            places[field] = found->second.back();
            is_placed[found->second.back()] = true;
            found->second.pop_back();
        }
    }
    return places;
}

void JoinedFields::add(const TableReader& table) {
    const std::string file = table.path().string();
    std::vector<bool> is_known(table.fields().size());
    for (std::size_t field = 0; const std::optional<std::size_t>& place : places_in(table)) {
        if (place) {
            const Field& own = table.fields()[*place];
            Field::Kind& kind = fields_[field].kind;
            if (own.kind != kind && kind != Field::Kind::text)
                kind = own.kind == Field::Kind::text ? own.kind : Field::Kind::real;
            if (own.is_list != fields_[field].is_list)
                note_difference(field, own.is_list ? "but as a list" : "but not as a list", file);
            uses_[field].has_text = uses_[field].has_text && table.has_text_of(*place);
            is_known[*place] = true;
        } else {
            note_difference(field, "but not", file);
        }
        ++field;
    }
    for (std::size_t own = 0; own < is_known.size(); ++own) {
        if (is_known[own]) continue;
        fields_.push_back(table.fields()[own]);
        uses_.push_back({file, "", table.has_text_of(own)});
        if (first_file_) note_difference(fields_.size() - 1, "but not", *first_file_);
    }
    if (!first_file_) first_file_ = file;
}

void JoinedFields::note_difference(std::size_t field, std::string_view cause, const std::string& other_file) {
    Use& use = uses_[field];
    if (use.difference.empty()) use.difference = fmt::format("is in '{}', {} in '{}'", use.file, cause, other_file);
}

void JoinedFields::require_shared(std::size_t field) const {
    if (uses_.at(field).difference.empty()) return;
    throw InputError("the field '{}' {}. Files that are read together must agree in the fields that are used.",
                     excerpt(fields_[field].name), uses_[field].difference);
}

}  // namespace hemera
