// Multi-channel importance sampling of a sample's observables, which lets toys and plots resolve narrow peaks.
#pragma once

#include "jobs/fit/sample_model.hpp"

namespace hemera {

/// The distribution from which trial points are drawn. Along each observable, half of the points are uniform over the
/// selected intervals, and the other half are shared among the density's narrow features. If there are no such
/// features, all points are uniform.
class Proposal {
  public:
    Proposal(const SampleModel& model, const Numbers& parameters);

    /// Traces the drawing of a point. The columns in `drawn` hold uniform numbers in (0, 1), and are replaced by the
    /// observables' values. The result is the probability density of that point.
    Real draw(Scope& scope, std::set<std::size_t> drawn) const;
    /// The places along an observable that a curve needs, besides evenly spaced ones, to show its edges and narrow
    /// peaks.
    Numbers landmarks(std::size_t column) const;

  private:
    /// One channel for one observable: the inverse of its cumulative distribution, and its density.
    struct AxisChannel {
        std::function<Real(Real uniform)> draw;
        std::function<Real(Real x)> density;
    };

    static AxisChannel by_cauchy(Real centre, Real width, const Interval& interval);
    static AxisChannel by_histogram(const NarrowFeatures::Histogram& histogram);
    static AxisChannel evenly(const Intervals& intervals);
    void add_peak(const NarrowFeatures::Peak& peak, Scope& scope);
    bool is_narrow(const NarrowFeatures::Histogram& histogram) const;
    /// A feature counts as narrow if its width is below this.
    double narrow_width(std::size_t column) const;
    /// The channels of an observable's narrow features. Peaks that depend on an `undrawn` column are left out.
    std::vector<AxisChannel> channels_along(std::size_t column, Scope& scope,
                                            const std::set<std::size_t>& undrawn) const;

    /// The part of a peak that lies in one selected interval, if the peak is the same for all events.
    struct FixedPeak {
        std::size_t column;
        Interval interval;
        double centre;
        double width;

        bool operator==(const FixedPeak&) const = default;
    };

    const SampleModel& model_;
    std::vector<FixedPeak> fixed_peaks_;
    /// The peaks whose centre or width differs from event to event.
    std::vector<NarrowFeatures::Peak> moving_peaks_;
    /// The histograms that get a channel, and those at whose edges the density jumps.
    std::vector<NarrowFeatures::Histogram> histograms_;
    std::vector<NarrowFeatures::Histogram> stepped_;
};

}  // namespace hemera
