#include "jobs/fit/density_points.hpp"

#include <algorithm>

namespace hemera {

namespace {

/// Whether x lies outside all selected intervals. NaN does not, so that it shows in the result.
Mask is_in_gap(Real x, const Intervals& selected) {
    Mask is_outside(true);
    for (const auto& [low, high] : selected) {
        const Mask is_below = x < parameter(low);
        is_outside = is_outside && (is_below || x > parameter(high));
    }
    return is_outside;
}

}  // namespace

DensityPoints::DensityPoints(const SampleModel& model, const Numbers& parameters, const Proposal& proposal,
                             const std::set<std::size_t>& drawn, std::size_t size)
    : columns_(model), shared_(model.shared_values(parameters)) {
    Layout layout;
    jit::Kernel kernel = jit::trace([&] {
        Scope scope = model.scope(columns_.shared.read(), columns_.inputs.read());
        const Real volume = 1 / proposal.draw(scope, drawn);
        columns_.values.write(scope.columns);
        Mask is_left_out(false);
        for (const std::size_t column : model.density->observables)
            is_left_out = is_left_out || is_in_gap(scope.columns[column], model.columns[column].selected);
        columns_.density.write(select(is_left_out, 0, volume * model.density->value(scope)));
        // A trace may run its body more than once.
        layout = Layout(columns_.size());
        part_names.clear();
        parts_.clear();
        for (const Density::Part& part : model.density->parts(scope)) {
            part_names.push_back(part.name);
            parts_.emplace_back(layout.column()).write(select(is_left_out, 0, volume * part.term().value()));
        }
    });
    operations = kernel.operations;
    program_ = load_in_turn(model.host, std::move(kernel));
    resize(size);
}

void DensityPoints::resize(std::size_t size) {
    batch_.reshape(columns_.size() + parts_.size(), size);
    for (std::size_t slot = 0; const double value : shared_) std::fill_n(batch_[columns_.shared[slot++]], size, value);
}

std::string event_text(const SampleModel& model, const std::function<double(std::size_t column)>& value_of) {
    constexpr std::size_t most_shown = 6;
    std::string text;
    for (std::size_t i = 0; i < std::min(model.columns.size(), most_shown); ++i)
        text += fmt::format("{}{} = {}", i == 0 ? "" : ", ", model.columns[i].name, value_of(i));
    return text;
}

}  // namespace hemera
