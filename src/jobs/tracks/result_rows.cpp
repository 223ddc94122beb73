#include "jobs/tracks/result_rows.hpp"

#include <charconv>

#include "io/events/number_text.hpp"
#include "io/tables/csv_syntax.hpp"

namespace hemera {

namespace {

using Source = ResultColumn::Source;

/// The last column of every table holds the version of its format.
constexpr const char* tracks_marker = "hemera_tracks";
constexpr std::string_view end_of_row = ",1\n";

std::vector<ResultColumn> columns_from(std::initializer_list<ResultColumn> groups) {
    std::vector<ResultColumn> columns;
    for (const auto& [names, source] : groups) {
        for (const std::string_view name : split(names)) columns.push_back({name, source});
    }
    return columns;
}

template <class Whole>
char* put_whole(char* at, char separator, Whole value) {
    *at = separator;
    return std::to_chars(at + 1, at + room_for_number, value).ptr;
}

/// Writes the rows of one of an event's tables.
class RowPrinter {
  public:
    RowPrinter(ResultTable kind, const TrackedEvent& event) : event_(event), number_(fmt::to_string(event.number)) {
        const EventTable table = event.table(name_of(kind));
        rows_ = table.size();
        for (const auto& [name, source] : columns_of(kind))
            columns_.push_back({source, source <= Source::hit ? table[name].data() : nullptr});
        hits_ = TrackHits(table).columns;
    }

    std::string text() const {
        constexpr std::size_t rows_per_block = 32;
        constexpr std::size_t usual_cell_bytes = 14;
        std::string text;
        text.reserve(rows_ * columns_.size() * usual_cell_bytes);
        std::string block(rows_per_block * (columns_.size() + hits_.size() + 1) * room_for_number, '\0');
        for (std::size_t row = 0; row < rows_;) {
            char* at = block.data();
            for (const std::size_t end = std::min(row + rows_per_block, rows_); row < end; ++row) at = put_row(at, row);
            text.append(block.data(), at);
        }
        return text;
    }

  private:
    struct Bound {
        Source source;
        const double* values;
    };

    char* put_row(char* at, std::size_t row) const {
        at = std::ranges::copy(number_, at).out;
        for (const auto& [source, values] : columns_) {
            char* const separator = at;
            switch (source) {
                case Source::real: at = put_rounded(at, values[row], 8); break;
                case Source::covariance: at = put_rounded(at, values[row], 6); break;
                case Source::whole: at = put_whole(at, ',', static_cast<std::int64_t>(values[row])); break;
                case Source::hit: at = put_whole(at, ',', event_.name_of_hit(values[row])); break;
                case Source::row: at = put_whole(at, ',', row); break;
                case Source::own_hit: at = put_whole(at, ',', event_.name_of_hit(static_cast<double>(row))); break;
                case Source::hit_list: at = put_hits(at, row); break;
            }
            *separator = ',';
        }
        return std::ranges::copy(end_of_row, at).out;
    }

    char* put_hits(char* at, std::size_t row) const {
        for (const double* hit : hits_) {
            if (hit[row] < 0) break;
            at = put_whole(at, ' ', event_.name_of_hit(hit[row]));
        }
        return at;
    }

    const TrackedEvent& event_;
    std::string number_;
    std::size_t rows_ = 0;
    std::vector<Bound> columns_;
    std::vector<const double*> hits_;
};

/// An event that has failed has empty cells in place of its counts.
std::string row_of_counts(const TrackedEvent& event) {
    std::string row = fmt::format("{},{}", event.number, name_of(event.source.status));
    for (const std::uint64_t count : event.counts.values) row += event.is_ok() ? fmt::format(",{}", count) : ",";
    row += looks_like_formula(event.source.name) ? ",\"'" : ",\"";
    for (const char letter : event.source.name) row.append(letter == '"' ? 2 : 1, letter == '\n' ? ' ' : letter);
    return (row + '"').append(end_of_row);
}

}  // namespace

std::string_view name_of(ResultTable table) {
    constexpr std::array names{"tracks", "hits", "vertices", "doublets", "counts"};
    return names.at(static_cast<std::size_t>(table));
}

const std::vector<ResultColumn>& columns_of(ResultTable table) {
    using enum Source;
    static const std::array all{
        columns_from({{"charge", whole},
                      {"pt eta phi d0 z0 chi2", real},
                      {"hits", hit_list},
                      {"ndf vertex", whole},
                      {"q_over_pt cot_theta", real},
                      {"var_phi var_d0 var_q_over_pt var_cot_theta var_z0", covariance},
                      {"cov_phi_d0 cov_phi_q_over_pt cov_d0_q_over_pt cov_cot_theta_z0", covariance}}),
        columns_from(
            {{"hit_id", own_hit}, {"module", whole}, {"x y z u v var_u var_v", real}, {"charge size_u size_v", whole}}),
        columns_from({{"vertex", row}, {"z var_z chi2", real}, {"ndf tracks", whole}, {"sum_pt2", real}}),
        columns_from({{"inner outer", hit}})};
    return all.at(static_cast<std::size_t>(table));
}

void switch_on(ResultTable table, tracker::TrackingOptions& options) {
    options.keeps_hits = options.keeps_hits || table == ResultTable::hits;
    options.keeps_doublets = options.keeps_doublets || table == ResultTable::doublets;
}

std::vector<Field> fields_of(ResultTable table) {
    using enum Field::Kind;
    std::vector<Field> fields{{"event", whole}};
    if (table == ResultTable::counts) {
        fields.push_back({"status", text});
        for (const char* name : TrackingCounts::names) fields.push_back({name, whole});
        fields.push_back({"source", text});
    } else {
        for (const auto& [name, source] : columns_of(table)) {
            const Field::Kind unless_real = source == Source::hit_list ? text : whole;
            fields.push_back({std::string(name), source <= Source::covariance ? real : unless_real});
        }
    }
    fields.push_back({tracks_marker, whole});
    return fields;
}

std::string csv_rows(ResultTable table, const TrackedEvent& event) {
    if (table == ResultTable::counts) return row_of_counts(event);
    return event.is_ok() ? RowPrinter(table, event).text() : "";
}

}  // namespace hemera
