#include "fit/density_points.hpp"

#include <algorithm>

namespace hemera {

DensityPoints::DensityPoints(const SampleModel& model, const Numbers& parameters, Device& host)
    : first_result_(model.columns.size() + model.varies.size()) {
    program_ = host.load_one(kernel::trace([&] {
        Scope scope = model.scope(input_columns(model.columns.size(), model.varies.size()),
                                  input_columns(0, model.columns.size()));
        kernel::output(first_result_, model.density->value(scope));
        part_names.clear();
        for (const auto& [name, value] : model.density->parts(scope)) {
            part_names.push_back(name);
            kernel::output(first_result_ + part_names.size(), value);
        }
    }));
    batch_.reshape(first_result_ + 1 + part_names.size(), size);
    for (std::size_t index = model.columns.size(); const double value : model.shared_values(parameters))
        std::fill_n(batch_[index++], size, value);
}

std::string event_text(const SampleModel& model, const std::function<double(std::size_t column)>& value_of) {
    constexpr std::size_t most_shown = 6;
    std::string text;
    for (std::size_t i = 0; i < std::min(model.columns.size(), most_shown); ++i)
        text += fmt::format("{}{} = {}", i == 0 ? "" : ", ", model.columns[i].name, value_of(i));
    return text;
}

}  // namespace hemera
