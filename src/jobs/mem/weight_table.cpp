#include "jobs/mem/weight_table.hpp"

#include <cmath>
#include <ranges>
#include <set>

#include "core/support/text.hpp"
#include "io/streams/result_format.hpp"

namespace hemera {

namespace {

Field text_field(std::string name) {
    return {std::move(name), Field::Kind::text};
}

}  // namespace

WeightTable::WeightTable(const std::filesystem::path& path, const WeighCard& card,
                         const std::deque<Hypothesis>& hypotheses, const std::vector<Field>& copied)
    : card_(card.output), is_normalised_(card.normalisation), hypotheses_(hypotheses), copied_(copied) {
    for (const auto& [name, formula] : card_.ratios) ratios_.emplace_back(formula);
    std::vector<Field> fields;
    std::set<std::string> names;
    visit_row({.status = WeightStatus::not_selected, .cells = std::vector<Cell>(copied.size())}, {},
              [&](const Field& field, const Cell&) {
                  if (!names.insert(lower_case(field.name)).second) {
                      throw InputError(
                          "two columns would be named '{}'. Rename a hypothesis, an observable or a ratio, or copy or "
                          "scan it once only.",
                          excerpt(field.name));
                  }
                  fields.push_back(field);
              });
    writer_ = create_table(path, "weights", fields);
}

void WeightTable::visit_weight(const Hypothesis& hypothesis, const Weight& weight, const Visit& visit) const {
    const std::string& name = hypothesis.card.name;
    for (const auto& [column, point] : hypothesis.weights) {
        visit({column}, weight.estimates[point].value);
        visit({column + "_error"}, weight.estimates[point].error());
    }
    visit({name + "_chi2"}, weight.chi_square);
    visit({name + "_evaluations", Field::Kind::whole}, weight.evaluations);
    visit(text_field(name + "_status"), std::string(name_of(weight.status)));
    for (std::size_t i = 0; i < card_.assignments; ++i) {
        const std::string column = fmt::format("{}_assignment{}", name, i + 1);
        const bool exists = i < weight.assignments.size();
        visit(text_field(column), exists ? Cell(weight.assignments[i].first) : Cell());
        visit({column + "_weight"}, exists ? Cell(weight.assignments[i].second.value) : Cell());
        visit({column + "_error"}, exists ? Cell(weight.assignments[i].second.error()) : Cell());
    }
    if (!card_.has_momenta) return;
    visit(text_field(name + "_partons"), weight.assignment_of_momenta);
    for (std::size_t i = 0; i < 4 * hypothesis.most_outgoing_legs(); ++i) {
        visit({fmt::format("{}_parton{}_{}", name, i / 4 + 1, std::array{"energy", "px", "py", "pz"}[i % 4])},
              i < weight.momenta.size() ? Cell(weight.momenta[i]) : Cell());
    }
}

WeightStatus WeightTable::visit_row(const EventSource::Row& row, const std::vector<Weight>& weights,
                                    const Visit& visit) const {
    visit({"entry", Field::Kind::whole}, static_cast<double>(rows_));
    for (std::size_t i = 0; i < copied_.size(); ++i) visit(copied_[i], row.cells[i]);
    WeightStatus status = row.status;
    std::map<std::string, double> values;
    for (std::size_t i = 0; const Hypothesis& hypothesis : hypotheses_) {
        const Weight weight =
            weights.empty() ? Weight{row.status, std::vector<Estimate>(hypothesis.estimates())} : weights[i++];
        visit_weight(hypothesis, weight, visit);
        if (status == WeightStatus::ok) status = weight.status;
        for (const auto& [column, point] : hypothesis.weights) values[column] = weight.estimates[point].value;
    }
    const auto vocabulary = [&](const jit::Formula& part) {
        if (part.kind == jit::Formula::Kind::name && values.contains(part.name)) return values.at(part.name);
        if (part.is_call("accepted", 1) && values.contains(part.arguments[0].name)) {
            if (!is_normalised_)
                throw InputError("accepted() needs normalise = true. Without it, weights add as they are.");
            return weights.empty() ? 1 : cross_sections_.at(part.arguments[0].name);
        }
        const std::string& name = part.is_call("accepted", 1) ? part.arguments[0].name : part.name;
        const auto known = std::views::keys(values);
        throw InputError("there is no weight '{}'. {}", excerpt(name), suggestion(name, {known.begin(), known.end()}));
    };
    for (std::size_t i = 0; i < ratios_.size(); ++i) {
        const double ratio = ratios_[i].number(vocabulary).constant();
        visit({card_.ratios[i].first}, std::isnan(ratio) || weights.empty() ? Cell() : Cell(ratio));
    }
    visit(text_field("status"), std::string(name_of(status)));
    visit({"normalised", Field::Kind::whole}, is_normalised_ ? 1.0 : 0.0);
    visit({weights_marker, Field::Kind::whole}, weights_version);
    return status;
}

WeightStatus WeightTable::write(const EventSource::Row& row, const std::vector<Weight>& weights) {
    std::vector<Cell> cells;
    const WeightStatus status =
        visit_row(row, weights, [&](const Field&, Cell cell) { cells.push_back(std::move(cell)); });
    writer_->write(cells);
    ++rows_;
    return status;
}

}  // namespace hemera
