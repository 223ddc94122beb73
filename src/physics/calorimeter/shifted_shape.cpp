#include "physics/calorimeter/shifted_shape.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "jit/ir/exact_functions.hpp"
#include "jit/lists/list_plan.hpp"

namespace hemera::pulses {

ShiftedShape::ShiftedShape(const FineShape& shape)
    : shape_(shape),
      least_delay_(static_cast<int>(std::floor((shape.delay - shape.jitter) / shape.bin_width))),
      greatest_delay_(static_cast<int>(std::ceil((shape.delay + shape.slew.limit + shape.jitter) / shape.bin_width))),
      first_edge_(least_delay_ - greatest_delay_ - static_cast<int>(shape.bins_per_sample)) {
    const auto bins = static_cast<int>(shape.bins.size());
    const auto bin_at = [&](int edge) { return shape.bins.begin() + std::clamp(edge, 0, bins); };
    const double total = std::accumulate(shape.bins.begin(), shape.bins.end(), 0.0);
    std::vector<double> shares;
    for (int edge = first_edge_; edge <= bins + greatest_delay_ - least_delay_; ++edge)
        shares.push_back(std::accumulate(bin_at(edge), bin_at(edge + static_cast<int>(shape.bins_per_sample)), 0.0) /
                         total);
    shares.resize(shares.size() + lists::padding);
    shares_ = std::make_shared<const std::vector<double>>(std::move(shares));
}

Real ShiftedShape::delay(Real charge) const {
    // A charge that is not positive gets the slew of the smallest charges.
    constexpr double greatest_charge = 0x1p62;
    const auto& [offset, slope, limit] = shape_.slew;
    if (limit == 0) return shape_.delay;
    return shape_.delay +
           clamp(offset + slope * jit::exact_log(clamp(charge, 1 / greatest_charge, greatest_charge)), 0, limit);
}

Real ShiftedShape::share(Real delay, int offset) const {
    const auto sample_bins = static_cast<int>(shape_.bins_per_sample);
    const int earliest_edge = offset * sample_bins - greatest_delay_;
    const int span = greatest_delay_ - least_delay_;
    if (earliest_edge + span <= -sample_bins || earliest_edge >= std::ssize(shape_.bins)) return 0;
    const Real advance = clamp(greatest_delay_ - delay / shape_.bin_width, 0, span);
    const Real whole = floor(advance);
    const int first_place = earliest_edge - first_edge_;
    const auto at = [&](std::size_t step) {
        const auto place = static_cast<std::size_t>(first_place) + step;
        return whole.is_constant() ? Real((*shares_)[place + static_cast<std::size_t>(whole.constant())])
                                   : jit::look_up(shares_, whole, place);
    };
    const Real before = at(0);
    return before + (advance - whole) * (at(1) - before);
}

}  // namespace hemera::pulses
