#include "io/tables/labels.hpp"

#include <algorithm>
#include <charconv>

#include "core/support/interrupt.hpp"
#include "io/tables/csv_syntax.hpp"

namespace hemera {

namespace {

/// Collects the kinds of value that one field has shown so far.
class FieldSurvey {
  public:
    explicit FieldSurvey(bool is_text) : has_text_(is_text) {}

    void add(std::string_view cell) {
        if (cell.empty() || has_text_) return;
        const std::string_view digits = cell.substr(cell.starts_with('-') ? 1 : 0);
        if (csv_flag(cell)) {
            has_flags_ = true;
        } else if (digits.empty() || digits.find_first_not_of("0123456789") != std::string_view::npos) {
            (csv_number(cell) ? has_reals_ : has_text_) = true;
        } else if (digits.size() > 1 && digits[0] == '0') {
            has_text_ = true;
        } else {
            add_integer(cell);
        }
    }

    LosslessType holding() const {
        if (has_text_ || (has_flags_ && (has_reals_ || integers_))) return LosslessType::text;
        if (has_flags_) return LosslessType::flag;
        return has_reals_ ? LosslessType::number : integers_.value_or(LosslessType::number);
    }

  private:
    void add_integer(std::string_view cell) {
        constexpr std::int64_t exact_in_double = std::int64_t{1} << 53;
        std::int64_t value = 0;
        LosslessType needed = LosslessType::digits;
        if (std::from_chars(cell.data(), cell.data() + cell.size(), value).ec == std::errc())
            needed =
                value > exact_in_double || value < -exact_in_double ? LosslessType::long_integer : LosslessType::number;
        integers_ = std::max(integers_.value_or(needed), needed);
    }

    bool has_text_;
    bool has_flags_ = false;
    bool has_reals_ = false;
    std::optional<LosslessType> integers_;
};

/// Every cell of a CSV file has to be looked at. In other formats only a large whole number can be a surprise.
void survey_entries(TableReader& table, const std::vector<std::size_t>& fields,
                    const std::vector<FieldSurvey*>& surveys) {
    const bool is_csv = table.format() == TableFormat::csv;
    table.choose(is_csv ? std::vector<std::size_t>() : fields);
    for (TableEntry entry; table.next(entry);) {
        throw_if_interrupted();
        for (std::size_t i = 0; i < fields.size(); ++i) {
            if (is_csv || (!entry.values[i].empty() && std::abs(entry.values[i][0]) >= 0x1p53))
                surveys[i]->add(table.text_of(fields[i]));
        }
    }
}

}  // namespace

std::optional<std::vector<LosslessType>> survey_fields(const TableSource& source, const TableReader& table,
                                                       const std::vector<std::size_t>& fields) {
    if (source.has_pipe()) return std::nullopt;
    const bool is_csv = table.format() == TableFormat::csv;
    std::vector<FieldSurvey> surveys;
    surveys.reserve(fields.size());
    std::vector<std::size_t> doubtful;
    std::vector<FieldSurvey*> their_surveys;
    for (const std::size_t field : fields) {
        const Field::Kind kind = table.fields()[field].kind;
        surveys.emplace_back(kind == Field::Kind::text);
        if (!table.has_text_of(field) || kind != (is_csv ? Field::Kind::real : Field::Kind::whole)) continue;
        doubtful.push_back(field);
        their_surveys.push_back(&surveys.back());
    }
    if (!doubtful.empty()) survey_entries(*source.open(table.tree()), doubtful, their_surveys);
    std::vector<LosslessType> holdings(fields.size());
    std::ranges::transform(surveys, holdings.begin(), &FieldSurvey::holding);
    return holdings;
}

}  // namespace hemera
