#include "physics/model/scan.hpp"

#include <algorithm>
#include <utility>

#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "physics/model/inputs.hpp"

namespace hemera {

std::vector<ScanPoint> scan_points(const ModelChoice& choice) {
    const ModelDefinition model = choice.definition();
    std::vector<std::pair<std::string, ModelChoice::Value>> named;
    for (const auto& [index, given] : given_inputs(model, choice.param_card, choice))
        named.emplace_back(model.inputs[index].name, given);
    return scan_points(named);
}

std::vector<ScanPoint> scan_points(const std::vector<std::pair<std::string, ModelChoice::Value>>& named) {
    constexpr std::size_t max_points = 10000;
    // Each "scan:" makes an axis of its own, and all lists after the same "scanN:" share one.
    std::vector<std::vector<ScanPoint>> axes;
    std::map<std::string, std::size_t> numbered;
    for (const auto& [key, given] : named) {
        if (!given.is_scan()) continue;
        at_place(given.place, [&, &word = given.word, &name = key] {
            const std::size_t colon = word.find(':');
            if (colon == std::string::npos) throw InputError("write the scan of {} as scan:[100, 200].", name);
            const std::vector<double> values = Arithmetic().list(parse_expression(word.substr(colon + 1)));
            const std::string number(trimmed(std::string_view(word).substr(4, colon - 4)));
            const std::size_t axis =
                number.empty() ? axes.size() : numbered.try_emplace(number, axes.size()).first->second;
            if (axis == axes.size()) axes.emplace_back(values.size());
            if (values.empty() || values.size() != axes[axis].size())
                throw InputError("the scan of {} is empty, or not as long as the others of its number. Repair it.",
                                 name);
            for (std::size_t i = 0; i < values.size(); ++i) axes[axis][i].emplace_back(name, values[i]);
        });
    }
    std::vector<ScanPoint> points(axes.empty() ? 0 : 1);
    for (const std::vector<ScanPoint>& axis : axes) {
        if (points.size() * axis.size() > max_points)
            throw InputError("a scan may have at most {} points. Take fewer.", max_points);
        for (const ScanPoint& start : std::exchange(points, {})) {
            for (const ScanPoint& step : axis) std::ranges::copy(step, std::back_inserter(points.emplace_back(start)));
        }
    }
    return points;
}

}  // namespace hemera
