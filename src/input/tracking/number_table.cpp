#include "input/tracking/number_table.hpp"

#include <algorithm>
#include <charconv>

namespace hemera {

namespace {

bool is_exact(double number) {
    return number == std::floor(number) && number < 0x1p53;
}

std::uint64_t as_identifier(double number) {
    return static_cast<std::uint64_t>(std::max(number, 0.0));
}

/// The identifier in the entry that was read last. `number` is its value as a double.
std::uint64_t exact_identifier(const TableReader& table, std::size_t field, double number) {
    if (is_exact(number)) return as_identifier(number);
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

NumberReader::NumberReader(const TableSource& source, const std::vector<std::string>& numbers,
                           const std::vector<std::string>& identifiers, std::size_t most_bytes)
    : table_(source.open()), empty_(source.path), most_bytes_(most_bytes) {
    for (const Field& field : table_->fields()) empty_.known_.push_back(field.name);
    std::vector<std::size_t> fields;
    const auto choose = [&](const std::vector<std::string>& names) {
        for (const std::string& name : names) {
            if (const std::optional<std::size_t> field = find_field(*table_, name))
                empty_.columns_.push_back({name, fields.emplace_back(*field)});
        }
    };
    choose(numbers);
    first_identifier_ = fields.size();
    choose(identifiers);
    table_->choose(fields);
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
    return exact_identifier(*table_, empty_.columns_[i].field, cell[0]);
}

void NumberReader::append_to(NumberTable& table) const {
    if (!entry_.fault.empty()) throw InputError("{}. Mend or remove the row.", entry_.fault);
    if (++table.rows_ * entry_.values.size() * sizeof(double) > most_bytes_)
        throw TableTooLarge("{}: the rows up to here take more than {} MB.", table_->place(), most_bytes_ >> 20);
    for (std::size_t i = 0; NumberTable::Stored& column : table.columns_) {
        const std::vector<double>& cell = entry_.values[i];
        if (cell.size() != 1 || !std::isfinite(cell[0]))
            throw InputError("{}: {} must be one finite number. Mend or remove the row.", table_->place(), column.name);
        if (i++ < first_identifier_) {
            column.values.push_back(cell[0]);
        } else {
            column.identifiers.push_back(exact_identifier(*table_, column.field, cell[0]));
        }
    }
}

bool NumberReader::read_plain_blocks(NumberTable& table) {
    constexpr std::size_t rows_per_block = 1024;
    const auto is_list = [&](const NumberTable::Stored& column) { return table_->fields()[column.field].is_list; };
    if (std::ranges::any_of(empty_.columns_, is_list)) return false;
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
            if (!std::ranges::all_of(values, is_exact)) return false;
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
