// A histogram as a traced function of one observable, which is flat in each bin and zero outside.
#pragma once

#include "jit/ir/traced.hpp"
#include "numerics/density/interval.hpp"

namespace hemera {

/// Edges that differ by less than this share of a bin are the same. It allows for edges that were stored as floats.
constexpr double edge_tolerance = 1e-4;

class StepCurve {
  public:
    /// Curves that share their `edges` also share the search for a bin.
    StepCurve(jit::Table edges, const std::vector<double>& contents);

    /// The content of the bin over its width.
    Real height(Real x) const;
    Real content_between(Real from, Real to) const;
    double content(std::size_t bin) const { return (*contents_)[bin]; }
    /// The part of each bin's content that lies in the intervals.
    std::vector<double> contents_in(const Intervals& intervals) const;

  private:
    /// A bin, and the share of it that lies below a place. The place after the last bin is the start of an empty one.
    struct Position {
        Real bin;
        Real share;
    };
    Position position_of(Real x) const;

    jit::Table edges_;
    jit::Table contents_;
    jit::Table heights_;
    /// The sum of the contents below each edge.
    jit::Table below_;
};

}  // namespace hemera
