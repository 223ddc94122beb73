// Reads every kind of event file as a table, whose entries have a number or a list of numbers in each named field. It
// also writes tables, and reads histograms.
#pragma once

#include <cmath>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace hemera {

struct Field {
    enum class Kind : std::uint8_t { real, whole, text };

    std::string name;
    Kind kind = Kind::real;
    bool is_list = false;
};

struct TableEntry {
    /// There is one list of values for each chosen field. An empty cell of a CSV file gives an empty list.
    std::vector<std::vector<double>> values;
    /// If this entry alone is unusable, the fault says why, such as a word where a number belongs. Otherwise it is
    /// empty.
    std::string fault;

    /// Empties the entry, and gives it one empty list for each of `fields` fields.
    void clear(std::size_t fields) {
        values.resize(fields);
        for (std::vector<double>& list : values) list.clear();
        fault.clear();
    }
};

/// Many entries of fields that are not lists, stored column by column. A value that is absent or faulty is NaN.
struct TableBlock {
    std::vector<std::vector<double>> columns;
    /// For each row of the block that has a value which is not finite, this gives its place in the file and any fault.
    std::map<std::size_t, std::string> places;

    void clear() {
        for (std::vector<double>& column : columns) column.clear();
        places.clear();
    }
};

/// The file that an entry comes from, and its number within that file, counted from 0.
struct EntryOrigin {
    std::filesystem::path file;
    std::uint64_t entry;
};

enum class TableFormat : std::uint8_t { csv, lhe, hepmc3, lhco, ttree, rntuple, npy };

std::string_view name_of(TableFormat format);
std::string_view name_of(Field::Kind kind);

/// A tree, a histogram or any other object in a ROOT file.
struct StoredObject {
    std::string name;
    std::string type;
};

/// Reads one entry at a time. A damaged or truncated file is an InputError that names it.
class TableReader {
  public:
    virtual ~TableReader() = default;

    virtual TableFormat format() const = 0;
    virtual const std::filesystem::path& path() const = 0;
    /// The name of the TTree or RNTuple that is read. It is empty for other formats.
    virtual std::string tree() const { return ""; }
    virtual std::vector<StoredObject> other_objects() const { return {}; }
    /// The number of entries, if the file states it.
    virtual std::optional<std::uint64_t> known_size() const { return std::nullopt; }
    virtual const std::vector<Field>& fields() const = 0;
    /// Chooses the fields to read, by their indices in fields(). Call this before reading the first entry. Choosing a
    /// field of text is an InputError, except in CSV, where it gives each entry a fault.
    virtual void choose(const std::vector<std::size_t>& fields) = 0;
    virtual bool next(TableEntry& entry) = 0;
    /// These two read or skip up to `count` entries, and return how many there were. The block must have a column for
    /// each chosen field.
    virtual std::size_t next_block(std::size_t count, TableBlock& block);
    virtual std::size_t skip(std::size_t count);
    /// Whether text_of() can give that field. It gives any column of CSV, and single strings and whole numbers of
    /// binary formats.
    virtual bool has_text_of(std::size_t /*field*/) const { return false; }
    /// The field's value in the entry that was read last, exactly as the file has it, or an empty string if it is
    /// absent. The field need not have been chosen.
    virtual std::string text_of(std::size_t /*field*/) const { return ""; }
    /// The share of the file that has been read, from 0 to 1. It stays 0 for a pipe.
    virtual double fraction_read() const = 0;
    /// Names the entry that was read last for a message, as "file:line" or "file, entry 7".
    virtual std::string place() const = 0;
    /// Where the entry that was read last comes from, if the table joins a list of files.
    virtual std::optional<EntryOrigin> origin() const { return std::nullopt; }
    /// The text that TableWriter::store_record() has put into the file itself. read_record() makes sense of it.
    virtual std::string stored_record() const { return ""; }

  protected:
    /// Adds the entry that was read last to the block, as that row.
    void add_to_block(const TableEntry& entry, std::size_t row, TableBlock& block) const {
        for (std::size_t i = 0; i < block.columns.size(); ++i) {
            const double value = block.columns[i].emplace_back(entry.values[i].empty() ? NAN : entry.values[i][0]);
            if (!std::isfinite(value)) block.places[row] = entry.fault.empty() ? place() : entry.fault;
        }
    }
};

// These functions are inline because the ROOT module uses them, and is not linked to this folder's library.
inline std::size_t TableReader::next_block(std::size_t count, TableBlock& block) {
    block.clear();
    std::size_t rows = 0;
    for (TableEntry entry; rows < count && next(entry); ++rows) add_to_block(entry, rows, block);
    return rows;
}

inline std::size_t TableReader::skip(std::size_t count) {
    std::size_t rows = 0;
    for (TableEntry entry; rows < count && next(entry);) ++rows;
    return rows;
}

/// Throws an InputError if one of these fields holds text.
inline void refuse_text(const TableReader& table, const std::vector<std::size_t>& fields) {
    for (const std::size_t field : fields) {
        if (table.fields().at(field).kind != Field::Kind::text) continue;
        throw InputError("{}: the field '{}' holds text. Name one that holds numbers.", table.path().string(),
                         excerpt(table.fields()[field].name));
    }
}

/// Opens a file as a table, and recognises its format by the content. Without `tree`, a ROOT file must hold one table,
/// or one of a usual name.
std::unique_ptr<TableReader> open_table(const std::filesystem::path& path, const std::string& tree = "");

struct MemoryTable;

/// The entries from `first` up to `end`, without that one. They are counted from 0.
struct EntryRange {
    std::uint64_t first = 0;
    std::optional<std::uint64_t> end{};

    /// Writes the range as FIRST:END.
    std::string text() const { return fmt::format("{}:{}", first, end ? fmt::to_string(*end) : ""); }
};

/// A table comes from a file, from a list of files or from a caller's arrays. For the last two, `path` is only a name
/// for messages. io/tables/file_list.hpp makes a source of what a user has typed.
struct TableSource {
    std::filesystem::path path;
    std::shared_ptr<const MemoryTable> memory{};
    /// The files that are read one after another.
    std::vector<std::filesystem::path> files{};
    /// The entries to read, counted over all files.
    std::optional<EntryRange> range{};
    /// This is told if the entries end before the range does.
    std::function<void(const std::string&)> warn{};

    std::unique_ptr<TableReader> open(const std::string& tree = "") const;
    std::vector<std::filesystem::path> paths() const { return files.empty() ? std::vector{path} : files; }
    /// The number of the first entry that open() gives.
    std::uint64_t first_entry() const { return range ? range->first : 0; }
    /// Whether any of the files is a pipe or a device, which cannot be read twice.
    bool has_pipe() const;
};

/// Finds the field of that name, or else the only one whose name differs in letter case alone.
std::optional<std::size_t> find_field(const TableReader& table, std::string_view name);
/// Finds a field as find_field() does, and throws an InputError with the nearest names if there is none.
std::size_t require_field(const TableReader& table, std::string_view name);

/// One value of a row that is written. An absent value is an empty cell in CSV, and NaN (or 0, in a field of whole
/// numbers) in ROOT. A field of numbers may be given a number's own digits as text, so that nothing is rounded.
using Cell = std::variant<std::monostate, double, std::string>;

/// Throws unless each cell is absent or of its field's kind. Writers call it themselves.
void check_row(const std::vector<Field>& fields, const std::vector<Cell>& row);

/// Writes a table with one value in each cell. The file appears whole or not at all.
class TableWriter {
  public:
    virtual ~TableWriter() = default;
    virtual void write(const std::vector<Cell>& row) = 0;
    /// Keeps the text of a TableRecord with the table, unless that goes to a stream. Call it before finish().
    virtual void store_record(const std::string& record) = 0;
    /// Completes the file, which appears under its name only now.
    virtual void finish() = 0;
};

/// Writes a TTree of that name if the path ends in .root. Otherwise it writes CSV, gzipped if the path ends in .gz.
std::unique_ptr<TableWriter> create_table(const std::filesystem::path& path, const std::string& tree,
                                          const std::vector<Field>& fields);

struct Histogram2d {
    std::vector<double> x_edges;
    std::vector<double> y_edges;
    /// The bin (i, j) is at index i * (number of bins in y) + j.
    std::vector<double> contents;
};

inline void check_bin_count(const std::filesystem::path& path, double bins) {
    constexpr int max_bins = 4000000;
    if (bins > max_bins)
        throw InputError("{}: a histogram may have at most {} bins. Use wider ones.", path.string(), max_bins);
}

/// Reads a TH2 of that name from a ROOT file, or a CSV file with the columns x_low, x_high, y_low, y_high and content.
/// If `axes` is 1, it reads a TH1 or a file without the columns of y, and the result has a single bin in y.
Histogram2d read_histogram(const std::filesystem::path& path, const std::string& name, int axes = 2);

}  // namespace hemera
