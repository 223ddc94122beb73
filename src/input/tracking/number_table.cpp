#include "input/tracking/number_table.hpp"

#include <algorithm>
#include <charconv>

namespace hemera {

namespace {

/// A negative particle_id marks an unknown particle.
bool is_exact(double number, std::string_view name) {
    return number == std::floor(number) && number < 0x1p53 && (number >= 0 || name == "particle_id");
}

std::uint64_t as_identifier(double number) {
    return static_cast<std::uint64_t>(std::max(number, 0.0));
}

/// The identifier in the entry that was read last. `number` is its value as a double.
std::uint64_t exact_identifier(const TableReader& table, std::size_t field, std::string_view name, double number) {
    if (is_exact(number, name)) return as_identifier(number);
    const bool has_digits = table.has_text_of(field);
    const std::string text = has_digits ? table.text_of(field) : fmt::to_string(number);
    std::uint64_t identifier = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), identifier);
    const bool is_whole = error == std::errc{} && (*end == '\0' || std::string_view(end) == ".0");
    if (has_digits && is_whole) return identifier;
    throw InputError("{}: {} is {}, but must be a whole number from 0 to 2^{}, with all its digits.", table.place(),
                     name, excerpt(text), has_digits ? 64 : 53);
}

/// Finds a field as find_field() does, or else with spaces in place of the underscores.
std::optional<std::size_t> find_spaced_field(const TableReader& table, std::string name) {
    if (const std::optional<std::size_t> field = find_field(table, name)) return field;
    std::ranges::replace(name, '_', ' ');
    return find_field(table, name);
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

NumberReader::NumberReader(const TableSource& source, const std::vector<std::string>& numbers,
                           const std::vector<std::string>& identifiers, std::size_t most_bytes)
    : table_(source.open()), empty_(source.path), most_bytes_(most_bytes) {
    std::vector<std::size_t> fields;
    const auto choose = [&](const std::vector<std::string>& names) {
        for (const std::string& name : names) {
            if (const std::optional<std::size_t> field = find_spaced_field(*table_, name))
                empty_.columns_.push_back({name, fields.emplace_back(*field)});
        }
    };
    choose(numbers);
    first_identifier_ = fields.size();
    choose(identifiers);
    table_->choose(fields);
    for (std::size_t i = 0; const Field& field : table_->fields()) {
        if (std::ranges::count(fields, i++) == 0) empty_.unused_.push_back(field.name);
    }
    const auto list = std::ranges::find_if(fields, [&](std::size_t field) { return table_->fields()[field].is_list; });
    if (list != fields.end()) first_list_ = list - fields.begin();
}

NumberTable NumberReader::empty_table(std::filesystem::path name) const {
    NumberTable table = empty_;
    table.source_.path = std::move(name);
    return table;
}

std::optional<std::uint64_t> NumberReader::identifier(std::string_view name) const {
    const std::size_t i =
        std::ranges::find(empty_.columns_, name, &NumberTable::Stored::name) - empty_.columns_.begin();
    const std::vector<double>& cell = entry_.values.at(i);
    if (cell.size() != 1 || !std::isfinite(cell[0])) return std::nullopt;
    return exact_identifier(*table_, empty_.columns_[i].field, name, cell[0]);
}

void NumberReader::append_to(NumberTable& table) const {
    if (!entry_.fault.empty()) throw InputError("{}. Mend or remove the row.", entry_.fault);
    const std::size_t rows = first_list_ ? entry_.values[*first_list_].size() : 1;
    table.rows_ += rows;
    if (table.rows_ * entry_.values.size() * sizeof(double) > most_bytes_)
        throw TableTooLarge("{}: the rows up to here take more than {} MB.", table_->place(), most_bytes_ >> 20);
    for (std::size_t i = 0; i < entry_.values.size(); ++i) {
        NumberTable::Stored& column = table.columns_[i];
        const std::vector<double>& cell = entry_.values[i];
        const bool is_list = first_list_ && table_->fields()[column.field].is_list;
        if (cell.size() != (is_list ? rows : 1) ||
            !std::ranges::all_of(cell, [](double x) { return std::isfinite(x); })) {
            throw InputError(
                "{}: {} must be {}. Mend or remove the row.", table_->place(), column.name,
                is_list ? fmt::format("{} finite numbers, like the first list", rows) : "one finite number");
        }
        for (std::size_t row = 0; row < rows; ++row) {
            const double value = cell[is_list ? row : 0];
            i < first_identifier_
                ? column.values.push_back(value)
                : column.identifiers.push_back(exact_identifier(*table_, column.field, column.name, value));
        }
    }
}

bool NumberReader::read_plain_blocks(NumberTable& table) {
    constexpr std::size_t rows_per_block = 1024;
    if (has_lists()) return false;
    table = empty_;
    TableBlock block{.columns = std::vector<std::vector<double>>(table.columns_.size()), .places = {}};
    while (const std::size_t rows = table_->next_block(rows_per_block, block)) {
        table.rows_ += rows;
        if (!block.places.empty() || table.rows_ * block.columns.size() * sizeof(double) > most_bytes_) return false;
        for (std::size_t i = 0; i < block.columns.size(); ++i) {
            const std::vector<double>& values = block.columns[i];
            NumberTable::Stored& column = table.columns_[i];
            if (i < first_identifier_) {
                column.values.insert(column.values.end(), values.begin(), values.end());
                continue;
            }
            if (!std::ranges::all_of(values, [&](double value) { return is_exact(value, column.name); })) return false;
            std::ranges::transform(values, std::back_inserter(column.identifiers), as_identifier);
        }
    }
    return true;
}

NumberTable::NumberTable(TableSource source, const std::vector<std::string>& numbers,
                         const std::vector<std::string>& identifiers, std::size_t most_bytes) {
    if (!can_be_read_twice(source) ||
        !NumberReader(source, numbers, identifiers, most_bytes).read_plain_blocks(*this)) {
        NumberReader reader(source, numbers, identifiers, most_bytes);
        *this = reader.columns();
        while (reader.next()) reader.append_to(*this);
    }
    is_whole_source_ = can_be_read_twice(source);
    source_ = std::move(source);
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
    throw InputError("{}: there is no column '{}'. Add it. {}", path().string(), name, suggestion(name, unused_));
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
    if (!is_whole_source_) return fmt::format("{}, entry {}", path().string(), row);
    const std::unique_ptr<TableReader> table = source_.open();
    table->choose({});
    table->skip(row);
    TableEntry entry;
    table->next(entry);
    return table->place();
}

bool can_be_read_twice(const TableSource& source) {
    return source.memory || std::filesystem::is_regular_file(source.path);
}

std::vector<std::string> column_names(std::string_view text) {
    const std::vector<std::string_view> words = split(text);
    return {words.begin(), words.end()};
}

std::optional<std::filesystem::path> find_table(const std::filesystem::path& folder, const std::string& name) {
    for (const char* ending : {"", ".gz", ".zst"}) {
        std::error_code ignored;
        if (std::filesystem::exists(folder / (name + ending), ignored)) return folder / (name + ending);
    }
    return std::nullopt;
}

}  // namespace hemera
