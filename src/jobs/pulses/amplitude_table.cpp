#include "jobs/pulses/amplitude_table.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <numeric>

#include "io/streams/gzip.hpp"

namespace hemera::pulses {

namespace {

using Encoding = AmplitudeFormat::Encoding;

/// A table of amplitudes is recognised by its last column, which holds the table's version.
constexpr const char* amplitudes_marker = "hemera_pulses";
constexpr double amplitudes_version = 1;
constexpr std::size_t longest_cell = 32;

/// The columns of a block of rows. The only field of text is the status.
struct AmplitudeColumns {
    std::vector<Field> fields;
    ListValues values;
};

AmplitudeColumns columns_of(const PulseCard& card, bool has_channels, FittedBlock block) {
    AmplitudeColumns columns;
    const auto add = [&](Field field, std::vector<double> values) -> std::vector<double>& {
        columns.fields.push_back(std::move(field));
        return columns.values.emplace_back(std::move(values));
    };
    const std::vector<int>& crossings = card.calorimeter.crossings;
    block.amplitudes.resize(crossings.size());
    std::vector<double>& entries = add({"entry", Field::Kind::whole}, std::vector<double>(block.size()));
    std::iota(entries.begin(), entries.end(), static_cast<double>(block.first_entry));
    if (has_channels) add({"channel", Field::Kind::whole}, std::move(block.channels));
    add({amplitude_name(0)}, std::move(block.amplitudes[card.calorimeter.in_time()]));
    add({"chi2"}, std::move(block.chi_squares));
    std::ranges::transform(block.statuses,
                           add({"status", Field::Kind::text}, std::vector<double>(block.size())).begin(),
                           [](PulseStatus status) { return static_cast<double>(status); });
    for (std::size_t k = 0; k < crossings.size() && card.has_out_of_time; ++k) {
        if (crossings[k] != 0) add({amplitude_name(crossings[k])}, std::move(block.amplitudes[k]));
    }
    add({amplitudes_marker, Field::Kind::whole}, std::vector(block.size(), amplitudes_version));
    return columns;
}

char* print_cell(char* out, double value, Field::Kind kind, bool is_single_precision) {
    if (kind == Field::Kind::text) return std::ranges::copy(name_of(static_cast<PulseStatus>(value)), out).out;
    if (std::isnan(value)) return out;
    if (kind == Field::Kind::whole || value == 0)
        return std::to_chars(out, out + longest_cell, static_cast<std::int64_t>(value)).ptr;
    if (is_single_precision) return std::to_chars(out, out + longest_cell, static_cast<float>(value)).ptr;
    return std::to_chars(out, out + longest_cell, value).ptr;
}

std::string csv_of(const AmplitudeColumns& columns, bool is_single_precision) {
    constexpr std::size_t most_columns = most_samples + 5;
    std::array<char, most_columns * longest_cell> line{};
    std::string text;
    text.reserve(columns.values[0].size() * columns.fields.size() * longest_cell / 2);
    for (std::size_t row = 0; row < columns.values[0].size(); ++row) {
        char* out = line.data();
        for (std::size_t i = 0; i < columns.fields.size(); ++i) {
            out = print_cell(out, columns.values[i][row], columns.fields[i].kind, is_single_precision);
            *out++ = ',';
        }
        out[-1] = '\n';
        text.append(line.data(), out);
    }
    return text;
}

}  // namespace

std::string amplitude_name(int crossing) {
    return crossing == 0 ? "amplitude" : fmt::format("amplitude_{}{}", crossing < 0 ? 'm' : 'p', std::abs(crossing));
}

Bytes encode_rows(const PulseCard& card, const AmplitudeFormat& format, FittedBlock block) {
    const AmplitudeColumns columns = columns_of(card, format.has_channels, std::move(block));
    if (format.encoding == Encoding::numbers) return pack(columns.values);
    std::string text = csv_of(columns, format.is_single_precision);
    return format.encoding == Encoding::csv ? std::move(text) : gzip_member(text);
}

AmplitudeTable::AmplitudeTable(const PulseCard& card, AmplitudeFormat format, const std::filesystem::path& path)
    : format_(format), fields_(columns_of(card, format.has_channels, {}).fields) {
    const std::string ending = lower_case(path.extension().string());
    if (ending == ".npy")
        throw InputError("{}: amplitudes are written as CSV or ROOT. In Python, hemera.pulses() gives arrays.",
                         path.string());
    if (ending == ".root") {
        tree_ = create_table(path, "amplitudes", fields_);
        return;
    }
    format_.encoding = has_gzip_name(path) ? Encoding::gzipped_csv : Encoding::csv;
    std::string header;
    for (const Field& field : fields_) header += field.name + (&field == &fields_.back() ? '\n' : ',');
    text_.emplace(path).write(has_gzip_name(path) ? gzip_member(header) : header);
}

AmplitudeTable::AmplitudeTable(const PulseCard& card, AmplitudeFormat format, AmplitudeArrays& arrays)
    : format_(format), fields_(columns_of(card, format.has_channels, {}).fields), arrays_(&arrays) {
    for (const Field& field : fields_) {
        if (field.name != amplitudes_marker) arrays.emplace_back(field.name, std::vector<double>());
    }
}

void AmplitudeTable::append(std::string_view encoded_rows) {
    if (text_) return text_->write(encoded_rows);
    const auto columns = unpack<ListValues>(encoded_rows);
    if (tree_) return write_cells(columns);
    for (auto column = columns.begin(); auto& [name, values] : *arrays_) {
        values.insert(values.end(), column->begin(), column->end());
        ++column;
    }
}

void AmplitudeTable::write_cells(const ListValues& columns) {
    std::vector<Cell> cells(fields_.size());
    for (std::size_t row = 0; row < columns[0].size(); ++row) {
        for (std::size_t i = 0; i < cells.size(); ++i) {
            const double value = columns[i][row];
            cells[i] = std::isnan(value) ? Cell() : Cell(value);
            if (fields_[i].kind == Field::Kind::text) cells[i] = std::string(name_of(static_cast<PulseStatus>(value)));
        }
        tree_->write(cells);
    }
}

void AmplitudeTable::finish() {
    if (text_) text_->commit();
    if (tree_) tree_->finish();
}

}  // namespace hemera::pulses
