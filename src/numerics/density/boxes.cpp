#include "numerics/density/boxes.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <optional>
#include <utility>

#include "core/support/interrupt.hpp"

namespace hemera {

namespace {

/// A side is halved at most this often, which brings it close to the spacing of doubles.
constexpr int most_halvings = 40;

struct OpenBox {
    AxisBox box;
    std::vector<int> halvings;
    double uncertainty = 0;
};

/// The difference between the upper and the lower bound on the integral over the box.
double uncertainty_of(const AxisBox& box, const Interval& values) {
    // A large finite number stands in for infinity, so that the largest of the unbounded boxes is halved first.
    constexpr double unbounded = 1e150;
    double uncertainty = std::fmin(values[1] - values[0], unbounded);
    for (const auto& [low, high] : box) uncertainty *= high - low;
    return uncertainty;
}

/// Halves a box along the axis that leaves the least uncertainty. A near tie goes to the axis that has been halved
/// least. The result is empty if no axis may be halved again.
std::optional<std::array<OpenBox, 2>> halves_of(const OpenBox& whole,
                                                const std::function<Interval(const AxisBox&)>& enclosure) {
    std::optional<std::array<OpenBox, 2>> best;
    double least = HUGE_VAL;
    for (std::size_t axis = 0; axis < whole.box.size(); ++axis) {
        if (whole.halvings[axis] == most_halvings) continue;
        std::array halves{whole, whole};
        halves[0].box[axis][1] = halves[1].box[axis][0] = std::midpoint(whole.box[axis][0], whole.box[axis][1]);
        for (OpenBox& half : halves) {
            ++half.halvings[axis];
            half.uncertainty = uncertainty_of(half.box, enclosure(half.box));
        }
        const double left = (halves[0].uncertainty + halves[1].uncertainty) * (1 + 0.01 * whole.halvings[axis]);
        if (left < least) std::tie(least, best) = std::pair(left, halves);
    }
    return best;
}

}  // namespace

std::vector<AxisBox> boxes_of(const std::vector<Intervals>& sides) {
    std::vector<AxisBox> boxes(1);
    for (const Intervals& choices : sides) {
        for (const AxisBox& box : std::exchange(boxes, {})) {
            for (const Interval& side : choices) boxes.emplace_back(box).push_back(side);
        }
    }
    return boxes;
}

std::vector<AxisBox> panels_of(const Region& region, std::size_t count) {
    std::vector<Intervals> sides;
    for (const auto& [column, intervals] : region) {
        sides.emplace_back();
        for (const auto& [low, high] : intervals) {
            const double own = std::ceil((high - low) / length_of(intervals) * static_cast<double>(count));
            for (int i = 0; i < static_cast<int>(own); ++i)
                sides.back().push_back({std::lerp(low, high, i / own), std::lerp(low, high, (i + 1) / own)});
        }
    }
    return boxes_of(sides);
}

std::vector<AxisBox> refined(const std::vector<AxisBox>& boxes, std::size_t splits,
                             const std::function<Interval(const AxisBox&)>& enclosure) {
    std::multimap<double, OpenBox, std::greater<>> open;
    for (const AxisBox& box : boxes) {
        throw_if_interrupted();
        open.emplace(uncertainty_of(box, enclosure(box)), OpenBox{box, std::vector<int>(box.size())});
    }
    std::vector<AxisBox> found;
    for (std::size_t split = 0; split < splits && !open.empty() && open.begin()->first > 0; ++split) {
        const OpenBox whole = open.extract(open.begin()).mapped();
        if (const auto halves = halves_of(whole, enclosure)) {
            for (const OpenBox& half : *halves) open.emplace(half.uncertainty, half);
        } else {
            found.push_back(whole.box);
        }
    }
    for (const auto& [uncertainty, each] : open) found.push_back(each.box);
    return found;
}

}  // namespace hemera
