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
    void set_cross_section(const std::string& weight, double accepted) { cross_sections_[weight] = accepted; }
    /// Writes a row, and returns its overall status. `weights` has one entry for each hypothesis, or none if the row's
    /// own status is not ok.
    WeightStatus write(const EventSource::Row& row, const std::vector<Weight>& weights);
    void finish() { writer_->finish(); }

  private:
    /// The visit functions call this for each column in order. So the same code gives both the headings and a row's
    /// cells.
    using Visit = std::function<void(const Field&, Cell)>;
    void visit_weight(const Hypothesis& hypothesis, const Weight& weight, const Visit& visit) const;
    WeightStatus visit_row(const EventSource::Row& row, const std::vector<Weight>& weights, const Visit& visit) const;

    const OutputCard& card_;
    bool is_normalised_;
    const std::deque<Hypothesis>& hypotheses_;
    std::vector<Field> copied_;
    std::map<std::string, double> cross_sections_;
    std::vector<jit::ParsedFormula> ratios_;
    std::unique_ptr<TableWriter> writer_;
    std::uint64_t rows_ = 0;
};

}  // namespace hemera
