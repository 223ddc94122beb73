#include "input/tracking/number_table.hpp"

#include <algorithm>
#include <charconv>

namespace hemera {

namespace {

/// The identifier in the entry that was read last. `number` is its value as a double.
std::uint64_t exact_identifier(const TableReader& table, std::size_t field, double number) {
    if (number == std::floor(number) && number < 0x1p53) return static_cast<std::uint64_t>(std::max(number, 0.0));
    const std::string text = table.has_text_of(field) ? table.text_of(field) : fmt::to_string(number);
    std::uint64_t identifier = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), identifier);
    if (error == std::errc{} && std::string_view(end).find_first_not_of(".0") == std::string_view::npos)
        return identifier;
    throw InputError("{}: {} is {}, but must be a whole number of up to 64 bits. Save it with all its digits.",
                     table.place(), table.fields()[field].name, excerpt(text));
}

}  // namespace

std::size_t NumberColumn::index(std::size_t row, std::size_t end) const {
    const double value = (*this)[row];
    if (value < 0 || value >= static_cast<double>(end) || value != std::floor(value))
        fail(row, fmt::format("a whole number from 0 to {}", end - 1));
    return static_cast<std::size_t>(value);
}

double NumberColumn::positive(std::size_t row) const {
    if ((*this)[row] <= 0) fail(row, "above 0");
    return (*this)[row];
}

void NumberColumn::fail(std::size_t row, std::string_view expected) const {
    throw InputError("{}: {} is {}, but must be {}.", table_->place(row), name_, (*this)[row], expected);
}

NumberTable::NumberTable(TableSource source, const std::vector<std::string>& numbers,
                         const std::vector<std::string>& identifiers)
    : source_(std::move(source)) {
    const std::unique_ptr<TableReader> table = source_.open();
    for (const Field& field : table->fields()) known_.push_back(field.name);
    std::vector<std::size_t> fields;
    const auto choose = [&](const std::vector<std::string>& names) {
        for (const std::string& name : names) {
            if (const auto field = find_field(*table, name)) columns_.push_back({name, fields.emplace_back(*field)});
        }
        return fields.size();
    };
    const std::size_t first_identifier = choose(numbers);
    choose(identifiers);
    table->choose(fields);
    for (TableEntry entry; table->next(entry); ++rows_) {
        if (!entry.fault.empty()) throw InputError("{}. Mend or remove the row.", entry.fault);
        for (std::size_t i = 0; i < fields.size(); ++i) {
            Stored& column = columns_[i];
            const std::vector<double>& cell = entry.values[i];
            if (cell.size() != 1 || !std::isfinite(cell[0]))
                throw InputError("{}: {} must be one finite number. Mend or remove the row.", table->place(),
                                 column.name);
            if (i < first_identifier)
                column.values.push_back(cell[0]);
            else
                column.identifiers.push_back(exact_identifier(*table, column.field, cell[0]));
        }
    }
}

void NumberTable::add(std::string name, std::vector<double> values) {
    rows_ = values.size();
    const auto bad = std::ranges::find_if_not(values, [](double value) { return std::isfinite(value); });
    if (bad != values.end())
        throw InputError("{}: {} is not finite. Is the file damaged?", place(bad - values.begin()), name);
    columns_.push_back({.name = std::move(name), .values = std::move(values)});
}

const NumberTable::Stored* NumberTable::find(std::string_view name) const {
    const auto found = std::ranges::find(columns_, name, &Stored::name);
    return found == columns_.end() ? nullptr : &*found;
}

void NumberTable::refuse_missing(std::string_view name) const {
    throw InputError("{}: there is no column '{}'. Add it. {}", path().string(), name, suggestion(name, known_));
}

NumberColumn NumberTable::column(std::string_view name, std::optional<double> otherwise) const {
    const Stored* stored = find(name);
    if (stored == nullptr && !otherwise) refuse_missing(name);
    NumberColumn column;
    column.table_ = this;
    column.name_ = name;
    column.values_ = stored != nullptr ? &stored->values : nullptr;
    column.constant_ = otherwise.value_or(0);
    return column;
}

const std::vector<std::uint64_t>& NumberTable::identifiers(std::string_view name) const {
    const Stored* stored = find(name);
    if (stored == nullptr) refuse_missing(name);
    return stored->identifiers;
}

std::string NumberTable::place(std::size_t row) const {
    if (known_.empty() || (!source_.memory && !std::filesystem::is_regular_file(path())))
        return fmt::format("{}, entry {}", path().string(), row);
    const std::unique_ptr<TableReader> table = source_.open();
    table->choose({});
    table->skip(row);
    TableEntry entry;
    table->next(entry);
    return table->place();
}

std::optional<std::filesystem::path> find_table(const std::filesystem::path& folder, const std::string& name) {
    for (const char* ending : {"", ".gz", ".zst"}) {
        std::error_code ignored;
        if (std::filesystem::exists(folder / (name + ending), ignored)) return folder / (name + ending);
    }
    return std::nullopt;
}

}  // namespace hemera
