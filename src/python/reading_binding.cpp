#include "io/table.hpp"
#include "python/bindings.hpp"

namespace hemera::python {

namespace {

struct ReadColumn {
    Field field;
    std::size_t index;
    std::vector<double> values{};
    std::vector<std::int64_t> offsets{0};
    std::vector<std::string> texts{};
};

/// Only a CSV file gives its text.
std::vector<ReadColumn> read_columns(const std::string& path, const std::string& tree,
                                     const std::optional<std::vector<std::string>>& names) {
    const std::unique_ptr<TableReader> table = open_table(path, tree);
    std::vector<ReadColumn> columns;
    std::vector<std::size_t> numeric;
    for (std::size_t i = 0; i < (names ? names->size() : table->fields().size()); ++i) {
        const std::size_t index = names ? require_field(*table, (*names)[i]) : i;
        const Field& field = table->fields()[index];
        if (field.kind != Field::Kind::text) numeric.push_back(index);
        if (field.kind != Field::Kind::text || table->format() == TableFormat::csv) columns.push_back({field, index});
    }
    table->choose(numeric);
    for (TableEntry entry; table->next(entry);) {
        throw_if_interrupted();
        if (!entry.fault.empty()) throw InputError("{}. Repair the row, or ask for other fields.", entry.fault);
        for (auto given = entry.values.begin(); ReadColumn& column : columns) {
            if (column.field.kind == Field::Kind::text) {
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

nb::list read(const std::string& path, const std::string& tree, const std::optional<std::vector<std::string>>& names) {
    std::vector<ReadColumn> columns;
    Call().run([&] { columns = read_columns(path, tree, names); });
    const auto bytes = [](const std::string& text) { return nb::bytes(text.data(), text.size()); };
    nb::list all;
    for (auto& [field, index, values, offsets, texts] : columns) {
        nb::list cells;
        for (const std::string& text : texts) cells.append(bytes(text));
        all.append(nb::make_tuple(bytes(field.name), std::string(name_of(field.kind)), as_numpy(std::move(values)),
                                  field.is_list ? as_numpy(std::move(offsets)) : nb::none(), cells));
    }
    return all;
}

}  // namespace

void bind_reading(nb::module_& module) {
    module.def("read", read, nb::arg(), nb::arg(), nb::arg().none());
}

}  // namespace hemera::python
