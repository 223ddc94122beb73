// Writes the output table of `weigh`, which has a row for each entry of the input.
#pragma once

#include <deque>

#include "jobs/mem/event_integral.hpp"
#include "jobs/mem/event_source.hpp"

namespace hemera {

class WeightTable {
  public:
    WeightTable(const std::filesystem::path& path, const WeighCard& card, const std::deque<Hypothesis>& hypotheses,
                const std::vector<Field>& copied);

    /// Sets the number of the first row's entry, and the text of the table's record.
    void begin(std::uint64_t first_entry, const std::string& record) {
        rows_ = first_entry;
        writer_->store_record(record);
    }
    /// Sets the value, in pb, that accepted(weight) has in the card's ratios.
    void set_cross_section(const std::string& weight, double accepted) { columns_.at(weight).accepted = accepted; }
    /// Writes a row, and returns its overall status. `weights` has one entry for each hypothesis, or none if the row's
    /// own status is not ok.
    WeightStatus write(const EventSource::Row& row, std::span<const Weight> weights);
    void finish() { writer_->finish(); }

  private:
    /// Where the value of a weight's column comes from.
    struct WeightColumn {
        std::size_t hypothesis;
        std::size_t estimate;
        double accepted = 1;
    };

    /// Appends a cell to the row. Until there is a writer, it also appends the column's heading. So the same code gives
    /// both the headings and the cells, and only the first row pays for formatting the headings.
    template <class... Parts>
    void add(Cell cell, Field::Kind kind, fmt::format_string<const Parts&...> heading, const Parts&... parts) {
        if (!writer_) fields_.push_back({fmt::format(heading, parts...), kind});
        cells_.push_back(std::move(cell));
    }
    void add_weight(const Hypothesis& hypothesis, const Weight& weight);
    void add_details(const Hypothesis& hypothesis, const Weight& weight);
    void add_ratios(std::span<const Weight> weights);
    WeightStatus make_row(const EventSource::Row& row, std::span<const Weight> weights);
    const WeightColumn& column_named(const std::string& name) const;

    const OutputCard& card_;
    bool is_normalised_;
    const std::deque<Hypothesis>& hypotheses_;
    std::vector<Field> copied_;
    std::map<std::string, WeightColumn> columns_;
    std::vector<jit::ParsedFormula> ratios_;
    /// A weight of zero for each hypothesis, which stands in if an event was not weighed.
    std::vector<Weight> zeros_;
    std::vector<Field> fields_;
    std::vector<Cell> cells_;
    std::unique_ptr<TableWriter> writer_;
    std::uint64_t rows_ = 0;
};

}  // namespace hemera
