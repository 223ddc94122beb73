#include "runtime/device/list_sizes.hpp"

#include <algorithm>
#include <cmath>

namespace hemera {

ListSizes::ListSizes(std::span<Sweep* const> sweeps)
    : plan_(*sweeps[0]->recipe->plan),
      rows_(plan_.lists),
      most_values_(sweeps[0]->recipe->most_list_bytes / sizeof(double)) {
    HEMERA_EXPECT(most_values_ <= std::size_t{1} << 31);
    rows_[lists::parts] = sweeps.size();
    for (std::size_t i = 0; i < plan_.inputs.size(); ++i) {
        const lists::Exchange& input = plan_.inputs[i];
        for (const Sweep* sweep : sweeps) {
            HEMERA_EXPECT(sweep->inputs.at(i).size() == input.arrays.size());
            rows_[input.list] += sweep->inputs[i][0].size();
        }
        values_ += rows_[input.list] * (1 + input.arrays.size());
    }
}

std::optional<std::size_t> ListSizes::rows_of(const lists::Step& step) const {
    if (std::holds_alternative<lists::Choose>(step.work) || std::holds_alternative<lists::Expand>(step.work))
        return std::nullopt;
    if (const auto* sort = std::get_if<lists::Sort>(&step.work)) return (*this)[sort->keys];
    if (const auto* multiply = std::get_if<lists::Multiply>(&step.work))
        return rows_[multiply->list] * multiply->rows_each;
    const auto* join = std::get_if<lists::Join>(&step.work);
    if (join == nullptr) return rows_[step.list];
    std::size_t rows = 0;
    for (const lists::ListId list : join->lists) rows += rows_[list];
    return rows;
}

std::size_t ListSizes::room_for(const lists::Step& step) const {
    return (most_values_ - std::min(values_, most_values_)) / std::max<std::size_t>(1, step.made.size());
}

void ListSizes::record(const lists::Step& step, std::size_t rows) {
    rows_[step.list] = rows;
    values_ += rows * step.made.size();
    for (const lists::ArrayId array : step.released) values_ -= (*this)[array];
}

void add_output(std::span<Sweep* const> sweeps, std::span<const double> parts, std::span<const double* const> arrays) {
    HEMERA_EXPECT(std::ranges::is_sorted(parts));
    for (std::size_t part = 0; part < sweeps.size(); ++part) {
        const auto rows = std::ranges::equal_range(parts, static_cast<double>(part));
        ListValues& output = sweeps[part]->outputs.emplace_back();
        for (const double* array : arrays) {
            const double* const first = array + (rows.begin() - parts.begin());
            for (double& value : output.emplace_back(first, first + rows.size()))
                value = std::isnan(value) ? NAN : value + 0.0;
        }
    }
}

}  // namespace hemera
