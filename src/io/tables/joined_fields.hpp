// Matches the fields of several tables by their names, so that the tables can be read as one.
#pragma once

#include "io/tables/table.hpp"

namespace hemera {

/// The fields that any of the tables has. One that the tables do not share is listed too, so that a job which would use
/// it gets an error, and never goes without it in silence.
class JoinedFields {
  public:
    void add(const TableReader& table);

    const std::vector<Field>& all() const { return fields_; }
    /// Whether each table that has the field can give its text.
    bool has_text_of(std::size_t field) const { return uses_.at(field).has_text; }
    /// Throws an InputError that names two files if they differ in this field.
    void require_shared(std::size_t field) const;
    /// For each joined field, its index in one of the tables that were added.
    std::vector<std::optional<std::size_t>> places_in(const TableReader& table) const;

  private:
    struct Use {
        /// The first file that has the field.
        std::string file;
        /// How two files differ in the field. It is empty if none do.
        std::string difference;
        bool has_text;
    };

    void note_difference(std::size_t field, std::string_view cause, const std::string& other_file);

    std::vector<Field> fields_;
    std::vector<Use> uses_;
    std::optional<std::string> first_file_;
};

}  // namespace hemera
