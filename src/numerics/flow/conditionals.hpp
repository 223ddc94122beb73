// Distributions of one variable of a flow, given some features of the earlier variables. Each is a curve with an
// algebraic integral, reshaped by a learned histogram. Their tails fall only as powers, which bounds the weights where
// a fit has seen few points. An object serves one trace, and observe() must be called once.
#pragma once

#include "numerics/flow/flow_tracer.hpp"

namespace hemera {

/// A positive scale, s0 exp(asinh(l)), where l is linear in the features. It cannot run away as exp(l) would.
class LearnedScale {
  public:
    LearnedScale(FlowTracer& flow, double initial, const Reals& features);

    Real value() const { return value_; }
    /// The scale is fitted to the mean of `size`.
    void observe(Real size, Real share) const;

  private:
    FlowTracer::Linear linear_;
    Real root_;
    Real value_;
};

/// A peak with a learned centre and width, cut off outside a range. With z = (x - centre) / width, it has the shape of
/// Student's t for two degrees of freedom, whose integral is z / sqrt(2 + z^2).
class LearnedPeak {
  public:
    struct Start {
        double centre;
        double width;
    };
    struct Range {
        Real least;
        Real greatest;
    };

    LearnedPeak(FlowTracer& flow, Start start, const Reals& features, const Range& range);

    Real sample() const;
    /// The density is zero outside the range.
    Real density(Real x) const;
    void observe(Real x, Real share) const;

  private:
    Real integral_to(Real x) const;
    Real unit_of(Real x) const { return (integral_to(x) - least_integral_) / integral_range_; }

    FlowTracer::Linear centre_;
    LearnedScale width_;
    FlowTracer::Histogram histogram_;
    Range range_;
    Real least_integral_;
    Real integral_range_;
};

/// A distribution that falls from x = 0 to `greatest`, with a learned mean. It has the shape (1 + x / s)^-3.
class LearnedFall {
  public:
    LearnedFall(FlowTracer& flow, double mean, const Reals& features, Real greatest);

    Real sample() const;
    /// The density is zero outside the range.
    Real density(Real x) const;
    void observe(Real x, Real share) const;

  private:
    Real integral_to(Real x) const { return 1 - square(scale_ / (scale_ + max(x, 0))); }

    LearnedScale mean_;
    FlowTracer::Histogram histogram_;
    Real greatest_;
    Real scale_;
    Real integral_;
};

}  // namespace hemera
