// The command `info`, which describes a file of events or a table.

#include "apps/commands/context.hpp"
#include "core/support/text.hpp"
#include "io/tables/table_record.hpp"
#include "io/tables/table_summary.hpp"

namespace hemera::commands {

namespace {

void add_summary(const TableSummary& summary, Json& json, std::string& text) {
    json["entries"] = summary.entries;
    json["faulty_entries"] = summary.faulty_entries;
    text += fmt::format("Entries: {}\n", summary.entries);
    if (summary.particles) {
        json.update({{"particles", *summary.particles}, {"sum_of_weights", *summary.sum_of_weights}});
        text += fmt::format("Particles: {}\nSum of weights: {:.12g}\n", *summary.particles, *summary.sum_of_weights);
    }
    for (const auto& [name, count, sum] : summary.sums) {
        json["sums"][name] = {{"count", count}, {"sum", sum}};
        text += fmt::format("Sum of {}: {:.12g} over {} value(s)\n", excerpt(name), sum, count);
    }
}

void add_contents(const TableReader& table, Json& json, std::string& text) {
    json["fields"] = Json::array();
    text += "Fields:\n";
    for (const auto& [name, kind, is_list] : table.fields()) {
        json["fields"].push_back({{"name", name}, {"kind", name_of(kind)}, {"list", is_list}});
        text += fmt::format("  {:5} {:4}  {}\n", name_of(kind), is_list ? "list" : "", excerpt(name));
    }
    if (table.tree().empty()) return;
    json["objects"] = Json::array();
    for (const auto& [name, type] : table.other_objects()) {
        if (json["objects"].empty()) text += "Other objects:\n";
        json["objects"].push_back({{"name", name}, {"type", type}});
        text += fmt::format("  {} ({})\n", excerpt(name), excerpt(type));
    }
}

void add_record(const TableRecord& record, Json& json, std::string& text) {
    Json& found = json["record"] = {{"command", record.command},
                                    {"program", record.program},
                                    {"folder", record.folder},
                                    {"events", Json::array()},
                                    {"card", record.card}};
    text += fmt::format("Made by: {} ({}, in {})\n", record.command, record.program, record.folder);
    for (const TableRecord::File& file : record.events) {
        found["events"].push_back(file.name);
        text += fmt::format("From: {}\n", file.name);
    }
    if (!record.entries.empty()) {
        found["entries"] = record.entries;
        text += fmt::format("Range of entries: {}\n", record.entries);
    }
    text += "Card:\n";
    for (const std::string_view line : lines_of(record.card)) text += line.empty() ? "" : fmt::format("  {}\n", line);
}

}  // namespace

Outcome run_info(const Options& options, Ranks& ranks, Reporter& reporter) {
    if (!ranks.is_leader()) return {};
    const std::unique_ptr<TableReader> table = joined_events_of(options, reporter).value().open(options.info.tree);
    const TableSummary summary = summarise(*table, options.info.sums);
    Json json{{"format", name_of(table->format())}};
    std::string text = fmt::format("Format: {}\n", name_of(table->format()));
    if (!table->tree().empty()) {
        json["tree"] = table->tree();
        text += fmt::format("Tree: {}\n", excerpt(table->tree()));
    }
    add_summary(summary, json, text);
    add_contents(*table, json, text);
    if (const std::optional<TableRecord> record = read_record(*table)) add_record(*record, json, text);
    if (summary.faulty_entries > 0) {
        reporter.note(fmt::format("Warning: {} of the entries cannot be used, and are in no sum. The first is {}.",
                                  summary.faulty_entries, summary.first_fault));
    }
    return outcome_of(json, text);
}

}  // namespace hemera::commands
