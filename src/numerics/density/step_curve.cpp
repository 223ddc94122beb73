#include "numerics/density/step_curve.hpp"

#include <algorithm>
#include <numeric>

namespace hemera {

StepCurve::StepCurve(jit::Table edges, const std::vector<double>& contents) : edges_(std::move(edges)) {
    std::vector<double> heights = contents;
    for (std::size_t bin = 0; bin < heights.size(); ++bin) heights[bin] /= (*edges_)[bin + 1] - (*edges_)[bin];
    std::vector<double> padded = contents;
    padded.push_back(0);
    std::vector<double> below(padded.size());
    std::exclusive_scan(padded.begin(), padded.end(), below.begin(), 0.0);
    contents_ = std::make_shared<const std::vector<double>>(std::move(padded));
    heights_ = std::make_shared<const std::vector<double>>(std::move(heights));
    below_ = std::make_shared<const std::vector<double>>(std::move(below));
}

Real StepCurve::height(Real x) const {
    const Real inside = look_up(heights_, jit::interval_of(edges_, 0, heights_->size(), x));
    const Mask is_from_first = x >= parameter(edges_->front());
    return select(is_from_first && x <= parameter(edges_->back()), inside, 0);
}

StepCurve::Position StepCurve::position_of(Real x) const {
    const Real bin = jit::interval_of(edges_, 0, heights_->size(), x);
    const Real low = look_up(edges_, bin);
    const Real offset = x - low;
    const Real share = offset / (look_up(edges_, bin, 1) - low);
    const Mask is_at_end = share > 1 - edge_tolerance;
    return {bin + select(is_at_end, 1, 0), select(is_at_end || share < edge_tolerance, 0, share)};
}

/// A single bin is looked up as it is, since a difference of sums would lose the digits of a small content.
Real StepCurve::content_between(Real from, Real to) const {
    const Position first = position_of(from);
    const Position last = position_of(to);
    const Real own = look_up(contents_, first.bin);
    const Real upper = look_up(below_, last.bin);
    const Real difference = upper - look_up(below_, first.bin);
    const Real whole = select(equal(last.bin, first.bin + 1), own, difference) - first.share * own;
    return whole + last.share * look_up(contents_, last.bin);
}

std::vector<double> StepCurve::contents_in(const Intervals& intervals) const {
    std::vector<double> found(heights_->size());
    for (std::size_t bin = 0; bin < found.size(); ++bin) {
        const auto share_below = [&](double x) {
            const double share = (x - (*edges_)[bin]) / ((*edges_)[bin + 1] - (*edges_)[bin]);
            return share > 1 - edge_tolerance ? 1 : (share < edge_tolerance ? 0 : share);
        };
        for (const auto& [from, to] : intervals) found[bin] += content(bin) * (share_below(to) - share_below(from));
    }
    return found;
}

}  // namespace hemera
