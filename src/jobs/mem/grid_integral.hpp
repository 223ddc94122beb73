// Integrates a weight with the midpoint rule on a regular grid, as a cross-check of the Monte Carlo integration.
#pragma once

#include "jobs/mem/event_integral.hpp"

namespace hemera {

/// The grid lies in the same variables as WeightIntegral uses, and the amplitudes are computed at every point. The
/// assignments share `max_evaluations` equally. The error is the difference from a grid that is half as fine.
class GridIntegral : public EventIntegral {
  public:
    GridIntegral(const WeighCard& card, const Hypothesis& hypothesis, const WeightPrograms& programs,
                 const ObservedEvent& event);

    void plan(std::vector<Sweep>& sweeps) override;
    void take(std::span<const Sweep>& sweeps) override;
    Weight result() const override;

  private:
    /// The fine or the coarse grid of one assignment at one scan point.
    struct Grid {
        const Assignment* assignment;
        const Recipe* recipe;
        std::size_t scan_point;
        bool is_fine;
        double per_axis;
        double points;
        /// The number of points that have been handed out.
        double planned = 0;
        /// The sum of the integrand under each detector.
        std::vector<double> sums{};
    };

    double accuracy_;
    const Hypothesis& hypothesis_;
    Assignments assignments_;
    std::vector<Grid> grids_;
    /// The grid of each sweep that is under way.
    std::vector<Grid*> open_;
    double non_finite_ = 0;
};

}  // namespace hemera
