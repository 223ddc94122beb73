#include "jobs/mem/weight_table.hpp"

#include <cmath>
#include <ranges>
#include <set>

#include "core/support/text.hpp"
#include "io/streams/result_format.hpp"

namespace hemera {

WeightTable::WeightTable(const std::filesystem::path& path, const WeighCard& card,
                         const std::deque<Hypothesis>& hypotheses, const std::vector<Field>& copied)
    : card_(card.output), is_normalised_(card.normalisation), hypotheses_(hypotheses), copied_(copied) {
    for (const auto& [name, formula] : card_.ratios) ratios_.emplace_back(formula);
    for (const Hypothesis& hypothesis : hypotheses) {
        for (const auto& [name, point] : hypothesis.weights) columns_[name] = {zeros_.size(), point};
        zeros_.push_back({.estimates = std::vector<Estimate>(hypothesis.estimates())});
    }
    make_row({.status = WeightStatus::not_selected, .cells = std::vector<Cell>(copied.size())}, {});
    std::set<std::string> names;
    for (const Field& field : fields_) {
        if (names.insert(lower_case(field.name)).second) continue;
        throw InputError(
            "two columns would be named '{}'. Rename a hypothesis, an observable or a ratio, or copy or scan it once "
            "only.",
            excerpt(field.name));
    }
    writer_ = create_table(path, "weights", fields_);
}

void WeightTable::add_weight(const Hypothesis& hypothesis, const Weight& weight) {
    using enum Field::Kind;
    const std::string& name = hypothesis.card.name;
    for (const auto& [column, point] : hypothesis.weights) {
        add(weight.estimates[point].value, real, "{}", column);
        add(weight.estimates[point].error(), real, "{}_error", column);
    }
    add(weight.chi_square, real, "{}_chi2", name);
    add(weight.evaluations, whole, "{}_evaluations", name);
    add(std::string(name_of(weight.status)), text, "{}_status", name);
}

void WeightTable::add_details(const Hypothesis& hypothesis, const Weight& weight) {
    using enum Field::Kind;
    const std::string& name = hypothesis.card.name;
    for (std::size_t i = 0; i < card_.assignments; ++i) {
        const bool exists = i < weight.assignments.size();
        add(exists ? Cell(weight.assignments[i].first) : Cell(), text, "{}_assignment{}", name, i + 1);
        add(exists ? Cell(weight.assignments[i].second.value) : Cell(), real, "{}_assignment{}_weight", name, i + 1);
        add(exists ? Cell(weight.assignments[i].second.error()) : Cell(), real, "{}_assignment{}_error", name, i + 1);
    }
    if (!card_.has_momenta) return;
    add(weight.assignment_of_momenta, text, "{}_partons", name);
    for (std::size_t i = 0; i < 4 * hypothesis.most_outgoing_legs(); ++i) {
        add(i < weight.momenta.size() ? Cell(weight.momenta[i]) : Cell(), real, "{}_parton{}_{}", name, i / 4 + 1,
            std::array{"energy", "px", "py", "pz"}[i % 4]);
    }
}

const WeightTable::WeightColumn& WeightTable::column_named(const std::string& name) const {
    if (const auto found = columns_.find(name); found != columns_.end()) return found->second;
    const auto known = std::views::keys(columns_);
    throw InputError("there is no weight '{}'. {}", excerpt(name), suggestion(name, {known.begin(), known.end()}));
}

/// The first row, which only gives the headings, evaluates the formulas too. So their faults show at once.
void WeightTable::add_ratios(std::span<const Weight> weights) {
    const auto vocabulary = [&](const jit::Formula& part) {
        if (part.is_call("accepted", 1)) {
            const WeightColumn& column = column_named(part.arguments[0].name);
            if (!is_normalised_)
                throw InputError("accepted() needs normalise = true. Without it, weights add as they are.");
            return column.accepted;
        }
        const WeightColumn& column = column_named(part.kind == jit::Formula::Kind::name ? part.name : part.name + "()");
        return weights.empty() ? 0 : weights[column.hypothesis].estimates[column.estimate].value;
    };
    for (std::size_t i = 0; i < ratios_.size(); ++i) {
        const double ratio = weights.empty() && writer_ ? NAN : ratios_[i].number(vocabulary).constant();
        add(std::isnan(ratio) ? Cell() : Cell(ratio), Field::Kind::real, "{}", card_.ratios[i].first);
    }
}

WeightStatus WeightTable::make_row(const EventSource::Row& row, std::span<const Weight> weights) {
    using enum Field::Kind;
    cells_.clear();
    add(static_cast<double>(rows_), whole, "entry");
    for (std::size_t i = 0; i < copied_.size(); ++i) add(row.cells[i], copied_[i].kind, "{}", copied_[i].name);
    WeightStatus status = row.status;
    for (std::size_t i = 0; i < hypotheses_.size(); ++i) {
        zeros_[i].status = row.status;
        const Weight& weight = weights.empty() ? zeros_[i] : weights[i];
        add_weight(hypotheses_[i], weight);
        add_details(hypotheses_[i], weight);
        if (status == WeightStatus::ok) status = weight.status;
    }
    add_ratios(weights);
    add(std::string(name_of(status)), text, "status");
    add(is_normalised_ ? 1.0 : 0.0, whole, "normalised");
    add(static_cast<double>(weights_version), whole, "{}", weights_marker);
    return status;
}

WeightStatus WeightTable::write(const EventSource::Row& row, std::span<const Weight> weights) {
    const WeightStatus status = make_row(row, weights);
    writer_->write(cells_);
    ++rows_;
    return status;
}

}  // namespace hemera
