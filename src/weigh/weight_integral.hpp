#pragma once

#include "support/item_random.hpp"
#include "weigh/event_integral.hpp"
#include "weigh/proxy_sums.hpp"

namespace hemera {

/// Integrates over all assignments, round by round. Each has its own grid, which all points of a scan share together
/// with their random numbers. The first rounds only explore, and do not count.
class WeightIntegral : public EventIntegral {
  public:
    WeightIntegral(const WeighCard& card, const Hypothesis& hypothesis, const WeightPrograms& programs,
                   const ObservedEvent& event);

    /// A round, or a piece of a large one.
    void plan(std::vector<Sweep>& sweeps) override;
    void take(std::span<const Sweep>& sweeps) override;
    Weight result() const override;

  private:
    struct Track {
        /// Of the proxy, from all rounds; and its variance times the points, from the latest.
        double mean = 0;
        double variance = 0;
        double unit = 1;
        ProxySums sums{};
    };
    /// Proxies compare only within a topology. This relates those of one to the integrand, at one point of the scan.
    struct Calibration {
        /// Over the topology's assignments.
        double proxy = 0;
        /// Until it is known, that of the other topologies.
        double ratio = 1;
        bool is_known = false;
        double sum_of_ratios = 0;
        double sum_of_weights = 0;
    };
    /// The integral of one assignment.
    struct Part {
        const Assignment* assignment;
        const WeightPrograms::Integrand* integrand;
        std::vector<double> grid;
        /// By point of the scan.
        std::vector<Track> tracks;
        double planned = 0;
        double keep_rate = 1;
        double explored = 0;
        double measured = 0;
    };

    void plan_round();
    void plan_exploring();
    void plan_measuring();
    /// Each part's standard deviation a point, relative to the total.
    std::vector<double> spreads() const;
    void update_totals();
    void add_sweeps(Part& part, std::vector<Sweep>& sweeps);
    void take(Part& part, std::span<const Sweep>& sweeps);
    void take_rows(const Part& part, const Sweep& sweep);
    const Calibration& calibration_of(const Part& part, std::size_t point) const {
        return calibrations_.at(part.assignment->topology)[point];
    }
    bool has_solution(std::size_t point) const;
    bool has_variables() const;
    /// The points after which there is taken to be no solution.
    double search_limit() const;
    double ratio_of(const Part& part, std::size_t point) const;
    Estimate estimate_of(const Part& part, std::size_t point) const;
    Estimate estimate(std::size_t point) const;
    bool is_accurate() const;
    bool is_measuring() const { return purpose_ != WeightPrograms::exploring; }

    const WeighCard& card_;
    const Hypothesis& hypothesis_;
    ItemRandom random_;
    Assignments assignments_;
    std::vector<Part> parts_;
    /// By topology, and then by point of the scan.
    std::map<std::size_t, std::vector<Calibration>> calibrations_;
    /// The weight at each point of the scan, as the calibrated proxies give it.
    std::vector<double> rough_totals_;
    std::size_t rounds_ = 0;
    /// The parts of this round that have come back, and those that have been handed out.
    std::size_t parts_taken_ = 0;
    std::size_t parts_planned_ = 0;
    WeightPrograms::Purpose purpose_ = WeightPrograms::exploring;
    /// What each measuring round gave for the assignments that took part, less what the rounds before it had given.
    std::vector<Estimate> changes_;
    double evaluations_ = 0;
    double explored_ = 0;
    double non_finite_ = 0;
    double best_density_ = 0;
    std::vector<double> best_momenta_;
    const Assignment* best_assignment_ = nullptr;
};

}  // namespace hemera
