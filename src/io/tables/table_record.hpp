// The record of how a table was made: its card, its input and its command. A ROOT file holds it as an object. CSV has
// no place for it that a plain reader would pass over, so there it is a file beside the table.
//
// Its text is the card in TOML, below comments of the form "# key: value". So the record can be given as a card.
#pragma once

#include "io/tables/table.hpp"

namespace hemera {

/// Tells files apart by their size and by the checksum of both their ends, wherever they lie. It is empty for a pipe.
std::string fingerprint_of(const std::filesystem::path& path);

struct TableRecord {
    struct File {
        /// Backslashes escape any characters of the name that cannot stand in a line of TOML.
        std::string name;
        std::string fingerprint;

        static File of(const std::filesystem::path& path);
        static std::string name_of(const std::filesystem::path& path);
    };

    /// The command with those of its options that change the result and are no keys of the card.
    std::string command{};
    std::string program{};
    /// The working folder, in which the names of the events are valid.
    std::string folder{};
    /// The range as FIRST:END. It is empty if all entries were read.
    std::string entries{};
    std::vector<File> events{};
    /// The files that the card names.
    std::vector<File> used{};
    std::string card{};

    /// Starts the record of a command of this program that reads the source.
    static TableRecord of(std::string command, const TableSource& source);
    std::string text() const;
};

/// The file that holds the record of a CSV table.
std::filesystem::path record_path_of(const std::filesystem::path& table);
/// Throws an InputError unless the record of this table can be written without loss to the user.
void require_free_record_path(const std::filesystem::path& table);
/// Ties a record's text to its table, so that it is not believed once the table has been replaced, merged or filtered.
/// The seal is the fingerprint of a CSV file, or the number of entries of a tree.
std::string sealed(const std::string& record, const std::string& seal);

/// Gives the record of a table that open_table() has opened. There is none if the table has changed since it was made.
std::optional<TableRecord> read_record(const TableReader& table);

}  // namespace hemera
