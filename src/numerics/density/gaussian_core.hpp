// The base class of the shapes that have a Gaussian core with the keys `mean` and `sigma`.
#pragma once

#include "core/support/text.hpp"
#include "numerics/density/shape.hpp"

namespace hemera {

class GaussianCore : public Shape {
  public:
    using Shape::Shape;

    /// If the mean is very far outside the range, the slope within the range is a small difference of large terms.
    /// Rounding can then look like a minimum.
    void review(std::span<Scope> examples, double /*events*/, std::vector<std::string>& warnings) const override {
        constexpr double farthest_in_ranges = 1e4;
        const double mean = argument("mean", examples[0]).constant();
        if (!(std::abs(mean - range[0]) > farthest_in_ranges * (range[1] - range[0]))) return;
        warnings.push_back(fmt::format(
            "{}: the mean, {:.3g}, is so far outside the range that the fit is not reliable. Start with a width like "
            "that of the data, or give the mean limits.",
            card_place(), mean));
    }
};

}  // namespace hemera
