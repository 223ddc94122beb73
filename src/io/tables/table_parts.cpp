#include "io/tables/table_parts.hpp"

#include <algorithm>

#include "core/support/bytes.hpp"
#include "core/support/interrupt.hpp"
#include "io/streams/result_format.hpp"
#include "io/tables/file_list.hpp"

namespace hemera {

namespace {

/// Returns null for a file that does not open without more ado. The job that reads it reports that.
std::unique_ptr<TableReader> open_if_possible(const std::filesystem::path& file) {
    try {
        return TableSource{file}.has_pipe() ? nullptr : open_table(file);
    } catch (const InputError&) {
        return nullptr;
    }
}

/// All that decides what a table's numbers mean, with a line for each item. A file that the card names stands there by
/// its fingerprint, since each job may have had a copy of its own.
std::string recipe_of(const TableRecord& record) {
    std::string recipe = fmt::format("{}\n{}\n", record.program, record.command);
    std::vector<std::string> lines;
    for (const std::string_view line : lines_of(record.card)) {
        if (!line.empty() && !line.starts_with("seed = ")) lines.emplace_back(line);
    }
    std::ranges::sort(lines);
    for (const std::string& line : lines) recipe += line + '\n';
    for (const auto& [name, fingerprint] : record.used) {
        const std::size_t place = recipe.find(fmt::format("\"{}\"", name));
        if (place != std::string::npos) recipe.replace(place + 1, name.size(), "file " + fingerprint);
    }
    return recipe;
}

/// The line of the card that names the tree, which tells apart the events of one file.
std::string tree_line_of(const TableRecord& record) {
    for (const std::string_view line : lines_of(record.card)) {
        if (line.starts_with("input.tree = ")) return std::string(line);
    }
    return "";
}

bool knows_its_files(const std::optional<TableRecord>& record) {
    return record && !record->events.empty() &&
           std::ranges::none_of(record->events, &std::string::empty, &TableRecord::File::fingerprint);
}

/// An event of a table of weights. Two rows are of the same event if `source` and `entry` agree.
struct WeighedEntry {
    std::uint64_t source;
    double entry;
    std::size_t table;

    auto operator<=>(const WeighedEntry&) const = default;
};

/// Finds the first hypothesis's weight, by the column of errors beside it.
std::optional<std::size_t> first_weight_in(const TableReader& table) {
    const std::vector<Field>& fields = table.fields();
    const auto found = std::ranges::adjacent_find(
        fields, [](const Field& one, const Field& next) { return next.name == one.name + "_error"; });
    return found == fields.end() ? std::nullopt : std::optional<std::size_t>(found - fields.begin());
}

/// Lists the selected events by the fingerprint of their file, and their entry in it.
void add_by_origin(TableReader& table, const TableRecord& record, std::size_t index, std::vector<WeighedEntry>& found) {
    std::map<std::string, std::uint64_t> sources;
    for (const auto& [name, fingerprint] : record.events)
        sources[name] = stable_hash(fingerprint + tree_line_of(record));
    const bool is_list = sources.size() > 1;
    const std::size_t status = require_field(table, "status");
    const std::size_t file = is_list ? require_field(table, file_field) : 0;
    table.choose({require_field(table, is_list ? file_entry_field : "entry")});
    for (TableEntry row; table.next(row);) {
        throw_if_interrupted();
        if (row.values[0].empty() || table.text_of(status) == "not_selected") continue;
        const auto source = is_list ? sources.find(TableRecord::File::name_of(table.text_of(file))) : sources.begin();
        if (source != sources.end()) found.push_back({source->second, row.values[0][0], index});
    }
}

/// Without records, an event is known by its entry number and by every digit of its weight.
void add_by_weight(TableReader& table, std::size_t index, std::vector<WeighedEntry>& found) {
    const std::optional<std::size_t> weight = first_weight_in(table);
    const std::optional<std::size_t> entry = find_field(table, "entry");
    if (!weight || !entry) return;
    table.choose({*entry, *weight});
    for (TableEntry row; table.next(row);) {
        throw_if_interrupted();
        if (row.values[0].empty() || row.values[1].empty() || !(row.values[1][0] > 0)) continue;
        if (std::isfinite(row.values[0][0]))
            found.push_back({stable_hash(pack(row.values[1][0])), row.values[0][0], index});
    }
}

}  // namespace

TableParts::TableParts(const std::vector<std::filesystem::path>& files) {
    for (const std::filesystem::path& file : files) {
        Part& part = parts_.emplace_back(Part{file});
        const std::unique_ptr<TableReader> table = files.size() > 1 ? open_if_possible(file) : nullptr;
        if (!table) continue;
        part.has_weights = find_field(*table, weights_marker).has_value();
        part.record = read_record(*table);
    }
}

std::vector<TableParts::Part> TableParts::with_weights() const {
    std::vector<Part> found;
    std::ranges::copy_if(parts_, std::back_inserter(found), &Part::has_weights);
    return found;
}

void TableParts::warn_of_differences(Reporter& reporter) const {
    std::optional<std::pair<std::string, std::string>> first;
    for (const Part& part : with_weights()) {
        if (!part.record) continue;
        const std::string recipe = recipe_of(*part.record);
        if (!first) first = {part.file.string(), recipe};
        if (recipe == first->second) continue;
        const auto [one, other] = first_different_lines(first->second, recipe);
        return reporter.note(fmt::format(
            "Warning: '{}' and '{}' were made differently: the first has `{}` where the second has `{}`. Unless that "
            "is meant, weigh all events with one card. 'hemera info' shows the cards.",
            first->first, part.file.string(), one, other));
    }
}

void TableParts::warn_of_missing_records(std::string_view consequence, Reporter& reporter) const {
    const std::vector<Part> parts = with_weights();
    const auto lacks_record = [](const Part& part) { return !part.record; };
    const auto first = std::ranges::find_if(parts, lacks_record);
    if (parts.size() < 2 || first == parts.end()) return;
    reporter.note(fmt::format(
        "Warning: {} of the {} tables of weights, such as '{}', have lost their record or changed since `weigh` wrote "
        "them. So nothing shows whether one card made them all{}.",
        std::ranges::count_if(parts, lacks_record), parts.size(), first->file.string(), consequence));
}

void TableParts::refuse_overlaps() const {
    const std::vector<Part> parts = with_weights();
    if (parts.size() < 2) return;
    const bool has_origins = std::ranges::all_of(parts, knows_its_files, &Part::record);
    std::vector<WeighedEntry> found;
    for (std::size_t index = 0; const Part& part : parts) {
        const std::unique_ptr<TableReader> table = open_table(part.file);
        has_origins&& part.record ? add_by_origin(*table, *part.record, index, found)
                                  : add_by_weight(*table, index, found);
        ++index;
    }
    std::sort(found.begin(), found.end());
    const auto twice = std::ranges::adjacent_find(found, [](const WeighedEntry& one, const WeighedEntry& next) {
        return one.source == next.source && one.entry == next.entry && one.table != next.table;
    });
    if (twice == found.end()) return;
    throw InputError(
        "'{}' and '{}' overlap: both have entry {} of the same events, which would count twice. Leave one out, or "
        "weigh ranges that do not overlap.",
        parts[twice->table].file.string(), parts[std::next(twice)->table].file.string(), twice->entry);
}

std::vector<TableSource> TableParts::samples() const {
    std::vector<std::vector<std::string>> groups;
    std::map<std::string, std::size_t> known;
    for (const Part& part : parts_) {
        std::size_t group = groups.size();
        if (part.record && !part.record->entries.empty() && knows_its_files(part.record)) {
            std::string origin = recipe_of(*part.record);
            for (const TableRecord::File& file : part.record->events) origin += file.fingerprint + '\n';
            group = known.emplace(origin, group).first->second;
        }
        groups.resize(std::max(groups.size(), group + 1));
        groups[group].push_back(part.file.string());
    }
    std::vector<TableSource> samples;
    std::ranges::transform(groups, std::back_inserter(samples), source_of_files);
    return samples;
}

}  // namespace hemera
