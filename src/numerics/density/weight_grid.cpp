#include "numerics/density/weight_grid.hpp"

#include <algorithm>
#include <set>

#include <fmt/ranges.h>

#include "core/support/text.hpp"

namespace hemera {

namespace {

constexpr std::size_t most_grid_axes = 3;
constexpr std::size_t fewest_knots = 3;
constexpr std::size_t most_grid_points = 2000;

using GridPoint = std::vector<double>;

/// Reads the number that follows `label` at `start` in a column's name, where "172p5" is 172.5 and "m1" is -1.
std::optional<double> number_after(const std::string& label, const std::string& name, std::size_t start) {
    if (name.compare(start, label.size(), label) != 0) return std::nullopt;
    start += label.size();
    std::string number = name.substr(start, name.find('_', start) - start);
    std::ranges::replace(number, 'p', '.');
    std::ranges::replace(number, 'm', '-');
    return to_number(number);
}

/// The point that a column's name gives, such as (172.5, 0.96) for ttbar_MT_172p5_JES_0p96. The parameters may come in
/// any order, and one of them follows the hypothesis. Others, which were scanned along with them, are passed over.
std::optional<GridPoint> point_named(const std::string& field, const WeightGrid& grid) {
    const std::string name = lower_case(field);
    if (!name.starts_with(lower_case(grid.hypothesis)) || name.ends_with("_error")) return std::nullopt;
    GridPoint point;
    bool follows_hypothesis = false;
    for (const WeightGrid::Axis& axis : grid.axes) {
        const std::string label = "_" + lower_case(axis.parameter) + "_";
        std::size_t start = name.find(label, grid.hypothesis.size());
        std::optional<double> value;
        while (start != std::string::npos && !(value = number_after(label, name, start)))
            start = name.find(label, start + 1);
        if (!value) return std::nullopt;
        follows_hypothesis = follows_hypothesis || start == grid.hypothesis.size();
        point.push_back(*value);
    }
    return follows_hypothesis ? std::optional(point) : std::nullopt;
}

std::map<GridPoint, std::string> scanned_fields(const TableReader& table, const WeightGrid& grid) {
    std::map<GridPoint, std::string> found;
    for (const Field& field : table.fields()) {
        const std::optional<GridPoint> point = point_named(field.name, grid);
        if (!point || found.emplace(*point, field.name).second) continue;
        throw InputError(
            "{}: '{}' and '{}' have the same value of the fitted parameter. If they belong to a grid, list all its "
            "parameters in `scan`. Otherwise scan along one line.",
            table.path().string(), excerpt(found[*point]), excerpt(field.name));
    }
    return found;
}

/// The pattern of the columns' names, for messages.
std::string pattern_of(const WeightGrid& grid) {
    std::string pattern = grid.hypothesis;
    for (const WeightGrid::Axis& axis : grid.axes) pattern += "_" + axis.parameter + "_VALUE";
    return excerpt(pattern);
}

}  // namespace

std::string WeightGrid::text() const {
    std::string line = hypothesis;
    for (const Axis& axis : axes)
        line += fmt::format(" {} {} = {}", &axis == axes.data() ? "at" : "and", axis.parameter,
                            fmt::join(axis.knots, ", "));
    return line;
}

WeightGrid find_weight_grid(const TableReader& table, const std::string& hypothesis, const Entry* scan) {
    if (scan == nullptr) return {.hypothesis = hypothesis, .fields = {hypothesis}};
    const std::vector<std::string> names = scan->texts();
    if (names.empty() || names.size() > most_grid_axes || std::set(names.begin(), names.end()).size() < names.size())
        scan->fail(fmt::format("one parameter, or a list of up to {} different ones", most_grid_axes));
    WeightGrid grid{hypothesis};
    for (const std::string& name : names) grid.axes.push_back({name});
    const std::map<GridPoint, std::string> found = scanned_fields(table, grid);
    const std::string columns = fmt::format("{}: '{}' has {} column(s) named {}", scan->place(), table.path().string(),
                                            found.size(), pattern_of(grid));
    if (found.size() > most_grid_points)
        throw InputError("{}. A fit takes at most {}: weigh with fewer points.", columns, most_grid_points);
    std::size_t combinations = 1;
    for (std::size_t i = 0; WeightGrid::Axis& axis : grid.axes) {
        std::set<double> values;
        for (const auto& [point, field] : found) values.insert(point[i]);
        if (values.size() < fewest_knots)
            throw InputError("{}. Weigh with a scan of three points or more in {}.", columns, excerpt(axis.parameter));
        axis.knots.assign(values.begin(), values.end());
        combinations *= values.size();
        ++i;
    }
    if (found.size() != combinations)
        throw InputError("{}, but their values have {} combinations. Weigh with `grid`, and keep all its columns.",
                         columns, combinations);
    for (const auto& [point, field] : found) grid.fields.push_back(field);
    return grid;
}

}  // namespace hemera
