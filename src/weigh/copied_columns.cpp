#include "weigh/copied_columns.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "support/error.hpp"
#include "support/text.hpp"

namespace hemera {

CopiedColumns::CopiedColumns(const std::vector<Entry>& names, bool are_generated, FieldChoice& fields,
                             Reporter& reporter) {
    const TableReader& table = fields.table();
    for (const Entry& given : names) {
        const std::string name = given.text();
        const std::optional<std::size_t> field = find_field(table, name);
        const Field::Kind kind = field ? table.fields()[*field].kind : Field::Kind::real;
        fields_.push_back({name, kind});
        if (are_generated && !field) {
            reporter.note(fmt::format("Generated events have no '{}', so that column stays empty.", excerpt(name)));
            readers_.emplace_back([](const TableEntry&) { return Cell(); });
        } else if (kind == Field::Kind::text && table.format() == TableFormat::csv) {
            readers_.emplace_back([&table, field](const TableEntry&) { return table.text_of(*field); });
        } else {
            const std::size_t slot = at_place(given.place(), [&] { return fields.add(name); });
            readers_.emplace_back([&, name, slot, has_warned = false](const TableEntry& entry) mutable {
                if (entry.values[slot].empty()) return Cell();
                const double value = entry.values[slot][0];
                if (std::abs(value) >= 0x1p53 && std::abs(value) <= 0x1p64 && !std::exchange(has_warned, true)) {
                    reporter.note(
                        fmt::format("Warning: {}: '{}' is above 2^53, so its copy may be rounded. Join by `entry`.",
                                    table.place(), excerpt(name)));
                }
                return Cell(value);
            });
        }
    }
}

void CopiedColumns::add_if_present(const std::vector<std::string>& names, FieldChoice& fields) {
    for (const std::string& name : names) {
        const auto is_copied = [&](const Field& field) { return lower_case(field.name) == name; };
        if (!find_field(fields.table(), name) || std::ranges::any_of(fields_, is_copied)) continue;
        fields_.push_back({name});
        readers_.emplace_back([slot = fields.add(name)](const TableEntry& entry) {
            return entry.values[slot].empty() ? Cell() : Cell(entry.values[slot][0]);
        });
    }
}

std::vector<Cell> CopiedColumns::cells(const TableEntry& entry) const {
    std::vector<Cell> cells;
    cells.reserve(readers_.size());
    for (const auto& read : readers_) cells.push_back(read(entry));
    return cells;
}

}  // namespace hemera
