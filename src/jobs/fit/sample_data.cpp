#include "jobs/fit/sample_data.hpp"

#include <algorithm>
#include <deque>
#include <numeric>

#include "core/support/contracts.hpp"
#include "core/support/interrupt.hpp"
#include "core/support/text.hpp"
#include "io/streams/result_format.hpp"

namespace hemera {

namespace {

using Rows = std::vector<std::uint32_t>;

/// Reads a table block by block, and computes quantities from it. A quantity is a field, or a formula of fields.
class BlockReader {
  public:
    BlockReader(TableReader& table, std::vector<std::size_t> status_fields)
        : table_(table), status_fields_(std::move(status_fields)) {}

    /// Registers a quantity and returns its number. Besides fields, the formula may name the `observables`, which must
    /// be the first quantities. A field takes precedence over an observable of the same name.
    std::size_t add(const UserFormula& formula, std::span<const DataColumn> observables = {}) {
        Quantity& quantity = quantities_.emplace_back(Quantity{formula.text});
        const bool is_field = find_field(table_, formula.text).has_value();
        const auto add_field = [&](const std::string& name) {
            const auto observable = std::ranges::find(observables, name, &DataColumn::name);
            if (observable != observables.end() && !find_field(table_, name)) {
                quantity.earlier[name] = observable - observables.begin();
            } else {
                quantity.slots[name] = slot_of(name);
            }
            return 1;
        };
        if (is_field) {
            add_field(formula.text);
        } else {
            quantity.formula.emplace(formula).allow_flags().number_or_condition([&](const jit::Formula& part) {
                if (part.kind == jit::Formula::Kind::name) return add_field(part.name);
                throw InputError("unknown function '{}'. {}", excerpt(part.name),
                                 suggestion(part.name, jit::built_in_functions()));
            });
        }
        return quantities_.size() - 1;
    }

    /// Ends the registration of quantities. It must be called before the first block is read.
    void commit() {
        table_.choose(fields_);
        block_.columns.resize(fields_.size());
    }

    /// Reads the next block of up to `count` entries, and lists all its rows. The list is empty at the end of the
    /// table.
    Rows next(std::size_t count) {
        Rows rows(status_fields_.empty() ? table_.next_block(count, block_) : next_with_statuses(count));
        std::iota(rows.begin(), rows.end(), 0);
        size_ = rows.size();
        return rows;
    }

    /// The values of a quantity in this block. Only those at `rows` are valid, and it is an error if one is not finite.
    const Numbers& values(std::size_t index, const Rows& rows) {
        Quantity& quantity = quantities_[index];
        for (const auto& [row, place] : block_.places) {
            for (const auto& [name, slot] : quantity.slots) {
                if (std::isfinite(block_.columns[slot][row]) || !std::ranges::binary_search(rows, row)) continue;
                const std::string cause =
                    place.ends_with("number") ? "" : fmt::format(": '{}' is NaN, infinite or absent", excerpt(name));
                throw InputError("{}{}. Repair the entry, or leave it out with `select`.", place, cause);
            }
        }
        if (!quantity.formula) return block_.columns[quantity.slots.begin()->second];
        quantity.values.resize(size_);
        std::map<std::string, const Numbers*> named;
        for (const auto& [name, slot] : quantity.slots) named[name] = &block_.columns[slot];
        for (const auto& [name, other] : quantity.earlier) named[name] = &values(other, rows);
        for (const std::uint32_t row : rows) {
            const auto field = [&](const jit::Formula& part) { return (*named.at(part.name))[row]; };
            quantity.values[row] = quantity.formula->number_or_condition(field).constant();
            if (std::isfinite(quantity.values[row])) continue;
            throw InputError("{}: '{}' is not finite for some entry of '{}'. Leave those out with `select`.",
                             quantity.formula->source().place, excerpt(quantity.text), table_.path().string());
        }
        return quantity.values;
    }

    void count_statuses(std::uint32_t row, StatusCounts& counts) const {
        for (const std::string& status : statuses_[row]) counts.add(status);
    }
    bool has_statuses() const { return !status_fields_.empty(); }

  private:
    struct Quantity {
        std::string text;
        std::optional<jit::ParsedFormula> formula{};
        /// For each field that the quantity uses, its column in the block.
        std::map<std::string, std::size_t> slots{};
        /// For each observable that the quantity uses, the number of that earlier quantity.
        std::map<std::string, std::size_t> earlier{};
        Numbers values{};
    };

    /// A table gives text only for the entry that it read last, so statuses must be read one entry at a time.
    std::size_t next_with_statuses(std::size_t count) {
        TableBlock entry{std::vector<Numbers>(fields_.size()), {}};
        block_ = entry;
        statuses_.clear();
        while (statuses_.size() < count && table_.next_block(1, entry) == 1) {
            for (std::size_t i = 0; i < fields_.size(); ++i) block_.columns[i].push_back(entry.columns[i][0]);
            if (!entry.places.empty()) block_.places[statuses_.size()] = entry.places[0];
            statuses_.push_back(doubtful_statuses(table_, status_fields_));
        }
        return statuses_.size();
    }

    std::size_t slot_of(const std::string& name) {
        const std::size_t field = require_field(table_, name);
        if (table_.fields()[field].is_list)
            throw InputError("{}: '{}' is a list. A fit takes one number an entry.", table_.path().string(),
                             excerpt(name));
        if (std::ranges::count(fields_, field) == 0) fields_.push_back(field);
        return std::ranges::find(fields_, field) - fields_.begin();
    }

    TableReader& table_;
    std::vector<Quantity> quantities_;
    std::vector<std::size_t> fields_;
    std::vector<std::size_t> status_fields_;
    TableBlock block_;
    std::vector<std::vector<std::string>> statuses_;
    std::size_t size_ = 0;
};

std::size_t drop_outside(const Intervals& intervals, const Numbers& values, Rows& rows) {
    std::size_t dropped =
        std::erase_if(rows, [x = values.data(), low = intervals.front()[0], high = intervals.back()[1]](auto row) {
            return x[row] < low || x[row] > high;
        });
    for (std::size_t i = 1; i < intervals.size(); ++i)
        dropped += std::erase_if(
            rows, [&](auto row) { return values[row] > intervals[i - 1][1] && values[row] < intervals[i][0]; });
    return dropped;
}

Numbers logarithms_of(Numbers values) {
    for (double& value : values) value = value > 0 ? std::log(value) : -HUGE_VAL;
    return values;
}

}  // namespace

EntryCounts& EntryCounts::operator+=(const EntryCounts& other) {
    kept += other.kept;
    unselected += other.unselected;
    out_of_range += other.out_of_range;
    unweighed += other.unweighed;
    weights += other.weights;
    squares += other.squares;
    fractional_weights += other.fractional_weights;
    in_subsample += other.in_subsample;
    kept_statuses += other.kept_statuses;
    unweighed_statuses += other.unweighed_statuses;
    return *this;
}

SampleData::SampleData(std::size_t columns, std::uint64_t expected_events) : columns_(columns) {
    // Memory that is only reserved costs nothing.
    constexpr std::uint64_t most_reserved = 1 << 30;
    values_->reserve(std::min((expected_events + entries_per_block) * columns, most_reserved));
}

SampleData::SampleData(const SampleModel& model, TableReader& table, std::size_t rank, std::size_t ranks,
                       bool keeps_entries)
    : SampleData(model.columns.size() + (model.card.weight ? 1 : 0), table.known_size().value_or(0) / ranks) {
    BlockReader reader(table, status_fields(table, model.hypotheses));
    for (const DataColumn& column : model.columns) reader.add(column.source);
    if (model.card.weight) reader.add(*model.card.weight);
    std::vector<std::size_t> conditions;
    conditions.reserve(model.card.selection.size());
    for (const UserFormula& formula : model.card.selection) conditions.push_back(reader.add(formula, model.columns));
    const std::optional<std::size_t> normalised =
        model.weight_columns.empty() ? std::nullopt : std::optional(reader.add({"normalised", ""}));
    const std::optional<std::size_t> version =
        find_field(table, weights_marker) ? std::optional(reader.add({weights_marker, ""})) : std::nullopt;
    reader.commit();

    for (table.skip(rank * entries_per_block);; table.skip((ranks - 1) * entries_per_block)) {
        throw_if_interrupted();
        Rows rows = reader.next(entries_per_block);
        if (rows.empty()) return;
        const std::uint64_t first_entry = std::exchange(entries_read, entries_read + rows.size());
        if (version && reader.values(*version, rows)[rows[0]] > weights_version)
            throw InputError("{}: these weights need a newer Hemera. Update it.", table.path().string());
        const auto drop_zeros = [&](const Numbers& values) {
            return std::erase_if(rows, [&](auto row) { return values[row] == 0; });
        };
        for (const std::size_t condition : conditions)
            entry_counts.unselected += drop_zeros(reader.values(condition, rows));
        std::vector<const Numbers*> columns;
        for (std::size_t i = 0; i < columns_; ++i) {
            const Numbers& values = *columns.emplace_back(&reader.values(i, rows));
            if (i == model.columns.size()) {
                entry_counts.unselected += drop_zeros(values);
            } else if (model.columns[i].range) {
                entry_counts.out_of_range += drop_outside(model.columns[i].intervals, values, rows);
            }
        }
        if (normalised) {
            if (drop_zeros(reader.values(*normalised, rows)) > 0)
                throw InputError("{}: these weights are not normalised. Weigh again, with normalise = true.",
                                 table.path().string());
            entry_counts.unweighed += std::erase_if(rows, [&](auto row) {
                const bool has_no_weight = std::ranges::all_of(model.weight_columns, [&](const auto& scan) {
                    return std::ranges::any_of(scan, [&](std::size_t column) { return (*columns[column])[row] <= 0; });
                });
                if (has_no_weight && reader.has_statuses()) reader.count_statuses(row, entry_counts.unweighed_statuses);
                return has_no_weight;
            });
        }
        for (const std::uint32_t row : std::span(rows).first(reader.has_statuses() ? rows.size() : 0))
            reader.count_statuses(row, entry_counts.kept_statuses);
        double weights = 0;
        double squares = 0;
        for (const std::uint32_t row : std::span(rows).first(model.card.weight ? rows.size() : 0)) {
            const double weight = (*columns.back())[row];
            weights += std::abs(weight);
            squares += weight * weight;
            entry_counts.fractional_weights += weight != std::floor(weight) ? 1 : 0;
        }
        entry_counts.weights += weights;
        entry_counts.squares += squares;
        std::deque<Numbers> logarithms;
        for (std::size_t i = 0; i < model.columns.size(); ++i) {
            if (model.columns[i].is_logarithm) columns[i] = &logarithms.emplace_back(logarithms_of(*columns[i]));
        }
        add_block(columns, rows);
        for (const std::uint32_t row : std::span(rows).first(keeps_entries ? rows.size() : 0))
            entries.push_back(first_entry + row);
    }
}

void SampleData::add_block(const std::vector<const Numbers*>& columns, const std::vector<std::uint32_t>& rows) {
    HEMERA_EXPECT(columns.size() == columns_);
    if (rows.empty()) return;
    const Block& block = blocks.emplace_back(Block{values_->size(), rows.size()});
    for (std::size_t first = 0; first < rows.size(); first += group) {
        const bool has_no_gap = first + group <= rows.size() && rows[first + group - 1] - rows[first] < group;
        for (const Numbers* column : columns) {
            if (has_no_gap)
                values_->insert(values_->end(), column->data() + rows[first], column->data() + rows[first] + group);
            for (std::size_t event = first; event < first + group && !has_no_gap; ++event)
                values_->push_back((*column)[rows[std::min(event, rows.size() - 1)]]);
        }
    }
    entry_counts.kept += block.events;
    entry_counts.in_subsample += block.events_in(EventSet::subsample);
}

void SampleData::clear() {
    values_->clear();
    blocks.clear();
    entry_counts = {};
}

void SampleData::assign(const Matrix& events) {
    std::vector<const Numbers*> listed;
    std::ranges::transform(events, std::back_inserter(listed), [](const Numbers& event) { return &event; });
    assign(listed);
}

void SampleData::assign(const std::vector<const Numbers*>& events) {
    static_assert(entries_per_block % group == 0);
    const std::size_t padded = (events.size() + group - 1) / group * group;
    values_->resize(padded * columns_);
    for (std::size_t i = 0; i < padded; ++i) {
        const double* const event = events[std::min(i, events.size() - 1)]->data();
        double* const first = values_->data() + i / group * group * columns_ + i % group;
        for (std::size_t column = 0; column < columns_; ++column) first[column * group] = event[column];
    }
    blocks.clear();
    entry_counts = {.kept = events.size()};
    for (std::size_t i = 0; i < events.size(); i += entries_per_block) {
        blocks.push_back({i * columns_, std::min(entries_per_block, events.size() - i)});
        entry_counts.in_subsample += blocks.back().events_in(EventSet::subsample);
    }
}

std::vector<Numbers> SampleData::examples(std::size_t most) const {
    std::vector<Numbers> found;
    const std::size_t step = 1 + entry_counts.kept / most;
    for (const Block& block : blocks) {
        for (std::size_t event = 0; event < block.events; event += step) {
            found.emplace_back();
            for (std::size_t column = 0; column < columns_; ++column) found.back().push_back(at(block, event, column));
        }
    }
    return found;
}

}  // namespace hemera
