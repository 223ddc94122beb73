#include "jobs/mem/copied_columns.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "io/tables/file_list.hpp"
#include "io/tables/labels.hpp"

namespace hemera {

CopiedColumns::CopiedColumns(const std::vector<Entry>& names, const TableSource& source, bool are_generated,
                             FieldChoice& fields, Reporter& reporter)
    : table_(fields.table()), fields_(origin_fields(source)) {
    const TableReader& table = table_;
    std::vector<std::size_t> verbatim;
    std::vector<std::size_t> their_columns;
    for (const Entry& given : names) {
        const std::string name = given.text();
        const std::optional<std::size_t> field = find_field(table, name);
        fields_.push_back({name, field ? table.fields()[*field].kind : Field::Kind::real});
        if (are_generated && !field) {
            reporter.note(fmt::format("Generated events have no '{}', so that column stays empty.", excerpt(name)));
            readers_.emplace_back([](const TableEntry&) { return Cell(); });
        } else if (field && table.has_text_of(*field)) {
            verbatim.push_back(*field);
            their_columns.push_back(fields_.size() - 1);
            readers_.emplace_back([&table, index = *field](const TableEntry&) {
                std::string text = table.text_of(index);
                return text.empty() ? Cell() : Cell(std::move(text));
            });
        } else {
            at_place(given.place(), [&] { add_number(name, fields, reporter); });
        }
    }
    // A ROOT file needs each column's type before its first row, so the values are looked at in advance.
    const std::optional<std::vector<LosslessType>> holdings = survey_fields(source, table, verbatim);
    for (std::size_t i = 0; i < verbatim.size(); ++i) {
        const LosslessType holding = holdings ? (*holdings)[i] : LosslessType::text;
        if (holding == LosslessType::number) continue;
        fields_[their_columns[i]].kind = holding == LosslessType::long_integer ? Field::Kind::whole : Field::Kind::text;
    }
}

void CopiedColumns::add_number(const std::string& name, FieldChoice& fields, Reporter& reporter) {
    readers_.emplace_back([&table = fields.table(), &reporter, name, slot = fields.add(name),
                           has_warned = false](const TableEntry& entry) mutable {
        if (entry.values[slot].empty()) return Cell();
        const double value = entry.values[slot][0];
        if (std::abs(value) >= 0x1p53 && std::abs(value) <= 0x1p64 && !std::exchange(has_warned, true)) {
            reporter.note(fmt::format("Warning: {}: '{}' is above 2^53, so its copy may be rounded. Join by `entry`.",
                                      table.place(), excerpt(name)));
        }
        return Cell(value);
    });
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
    std::vector<Cell> cells = origin_cells(table_);
    cells.reserve(fields_.size());
    for (const auto& read : readers_) cells.push_back(read(entry));
    return cells;
}

}  // namespace hemera
