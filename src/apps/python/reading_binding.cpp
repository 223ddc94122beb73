// Reads an event file into NumPy arrays for hemera.read(), which python/hemera/_tables.py defines.
#include "apps/python/bindings.hpp"
#include "io/tables/file_list.hpp"
#include "io/tables/labels.hpp"

namespace hemera::python {

namespace {

/// One field of the file, with its values in all entries.
struct ReadColumn {
    Field field;
    /// The field's place among those of the file.
    std::size_t index;
    LosslessType holding;
    std::vector<double> values{};
    /// If the field is a list, these are the places in `values` at which each entry starts, and at which the last ends.
    std::vector<std::int64_t> offsets{0};
    std::vector<std::string> texts{};

    /// Integers that a double would round travel as text too, and Python converts them.
    bool comes_as_text() const { return holding != LosslessType::number && holding != LosslessType::flag; }
    std::string kind() const {
        if (holding == LosslessType::number) return std::string(name_of(field.kind));
        return holding == LosslessType::text ? "text" : (holding == LosslessType::flag ? "flag" : "digits");
    }
};

/// Returns an empty column for each named field, or for all fields if there are no names. Lists of strings are skipped.
std::vector<ReadColumn> columns_to_read(const TableSource& source, const TableReader& table,
                                        const std::optional<std::vector<std::string>>& names) {
    std::vector<std::size_t> fields;
    for (std::size_t i = 0; i < (names ? names->size() : table.fields().size()); ++i) {
        const std::size_t index = names ? require_field(table, (*names)[i]) : i;
        if (table.fields()[index].kind != Field::Kind::text || table.has_text_of(index)) fields.push_back(index);
    }
    const std::optional<std::vector<LosslessType>> holdings = survey_fields(source, table, fields);
    std::vector<ReadColumn> columns;
    for (const std::size_t index : fields) {
        const Field& field = table.fields()[index];
        const LosslessType stated = field.kind == Field::Kind::text ? LosslessType::text : LosslessType::number;
        columns.push_back({field, index, holdings ? (*holdings)[columns.size()] : stated});
    }
    return columns;
}

std::vector<ReadColumn> read_columns(const TableSource& source, const std::string& tree,
                                     const std::optional<std::vector<std::string>>& names) {
    const std::unique_ptr<TableReader> table = source.open(tree);
    std::vector<ReadColumn> columns = columns_to_read(source, *table, names);
    std::vector<std::size_t> numeric;
    for (const ReadColumn& column : columns) {
        if (!column.comes_as_text()) numeric.push_back(column.index);
    }
    table->choose(numeric);
    for (TableEntry entry; table->next(entry);) {
        throw_if_interrupted();
        if (!entry.fault.empty()) throw InputError("{}. Repair the row, or ask for other fields.", entry.fault);
        for (auto given = entry.values.begin(); ReadColumn& column : columns) {
            if (column.comes_as_text()) {
                column.texts.push_back(table->text_of(column.index));
                continue;
            }
            const std::vector<double>& values = *given++;
            column.values.insert(column.values.end(), values.begin(), values.end());
            if (column.field.is_list) column.offsets.push_back(std::ssize(column.values));
            if (!column.field.is_list && values.empty()) column.values.push_back(NAN);
        }
    }
    return columns;
}

nb::list read(const std::vector<std::string>& files, const std::string& range, const std::string& tree,
              const std::optional<std::vector<std::string>>& names, nb::handle listener) {
    std::vector<ReadColumn> columns;
    Call call(listener);
    call.run([&] { columns = read_columns(with_entries(source_of_files(files), range, call), tree, names); });
    const auto bytes = [](const std::string& text) { return nb::bytes(text.data(), text.size()); };
    nb::list all;
    for (ReadColumn& column : columns) {
        nb::list cells;
        for (const std::string& text : column.texts) cells.append(bytes(text));
        all.append(nb::make_tuple(bytes(column.field.name), column.kind(), as_numpy(std::move(column.values)),
                                  column.field.is_list ? as_numpy(std::move(column.offsets)) : nb::none(), cells));
    }
    return all;
}

constexpr const char* read_doc = R"(Reads fields of an event file.

Args:
    files: The paths and patterns of one or more files.
    range: The entries as "FIRST:END", or "" for all.
    tree: The name of the TTree or RNTuple in a ROOT file, or "" if there is only one.
    fields: The names of the fields, or None for all.
    listener: As for ``run``.

Returns:
    A tuple (name, kind, values, offsets, texts) for each field. The offsets are None unless the field is a list.
    Fields of the kinds "text" and "digits" have texts in place of values.

Raises:
    ValueError: The file is unreadable or damaged, or lacks a field.)";

}  // namespace

void bind_reading(nb::module_& module) {
    module.def("read", read, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), read_doc);
}

}  // namespace hemera::python
