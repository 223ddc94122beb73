#include "numerics/flow/conditionals.hpp"

namespace hemera {

namespace {

constexpr std::size_t bins_of_peak = 16;
constexpr std::size_t bins_of_fall = 16;
/// With the scale s this far above the mean, the last bin of a fall starts where an exponential has 1% left.
constexpr double scale_over_mean = 1.5;

}  // namespace

LearnedScale::LearnedScale(FlowTracer& flow, double initial, const Reals& features)
    : linear_(flow, 0, features),
      root_(sqrt(1 + square(linear_.value()))),
      value_(initial * (linear_.value() + root_)) {}

// This is a step of Fisher scoring. Its limit keeps a poor start from overshooting.
void LearnedScale::observe(Real size, Real share) const {
    constexpr double greatest_ratio = 8;
    linear_.observe((min(size / value_, greatest_ratio) - 1) * root_, share);
}

LearnedPeak::LearnedPeak(FlowTracer& flow, Start start, const Reals& features, const Range& range)
    : centre_(flow, start.centre, features),
      width_(flow, start.width, features),
      histogram_(flow, bins_of_peak),
      range_(range),
      least_integral_(integral_to(range.least)),
      integral_range_(integral_to(range.greatest) - least_integral_) {}

Real LearnedPeak::integral_to(Real x) const {
    const Real distance = x - centre_.value();
    return distance / sqrt(2 * square(width_.value()) + square(distance));
}

Real LearnedPeak::sample() const {
    const Real integral = least_integral_ + histogram_.sample() * integral_range_;
    const Real x = centre_.value() + width_.value() * integral * sqrt(2 / ((1 - integral) * (1 + integral)));
    return clamp(x, range_.least, range_.greatest);
}

Real LearnedPeak::density(Real x) const {
    const Real twice_squared_width = 2 * square(width_.value());
    const Real spread = twice_squared_width + square(x - centre_.value());
    const Real inside =
        twice_squared_width * histogram_.density(unit_of(x)) / (spread * sqrt(spread) * integral_range_);
    return select(x >= range_.least && x <= range_.greatest, inside, 0);
}

void LearnedPeak::observe(Real x, Real share) const {
    centre_.observe(x - centre_.value(), share);
    width_.observe(abs(x - centre_.value()), share);
    histogram_.observe(unit_of(x), share);
}

LearnedFall::LearnedFall(FlowTracer& flow, double mean, const Reals& features, Real greatest)
    : mean_(flow, mean, features),
      histogram_(flow, bins_of_fall),
      greatest_(greatest),
      scale_(scale_over_mean * mean_.value()),
      integral_(integral_to(greatest)) {}

Real LearnedFall::sample() const {
    return clamp(scale_ * (1 / sqrt(1 - histogram_.sample() * integral_) - 1), 0, greatest_);
}

Real LearnedFall::density(Real x) const {
    const Real ratio = scale_ / (scale_ + max(x, 0));
    const Real inside =
        2 * square(ratio) * ratio * histogram_.density(integral_to(x) / integral_) / (scale_ * integral_);
    return select(x >= 0 && x <= greatest_, inside, 0);
}

void LearnedFall::observe(Real x, Real share) const {
    mean_.observe(max(x, 0), share);
    histogram_.observe(integral_to(x) / integral_, share);
}

}  // namespace hemera
