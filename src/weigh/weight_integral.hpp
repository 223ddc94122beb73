#pragma once

#include "integrate/item_random.hpp"
#include "weigh/assignments.hpp"
#include "weigh/proxy_sums.hpp"

namespace hemera {

/// One event under one hypothesis.
struct Weight {
    Status status = Status::ok;
    /// By point of the scan. All else is of the first point.
    std::vector<Estimate> estimates{};
    /// A degree of freedom, among the measuring rounds.
    double chi_square = 0;
    double evaluations = 0;
    /// The greatest first.
    std::vector<std::pair<std::string, Estimate>> assignments{};
    /// E, px, py and pz of each outgoing leg, at the sampled point with the greatest integrand; and its assignment.
    std::vector<double> momenta{};
    std::string assignment_of_momenta{};

    static auto fields(auto& self) {
        return std::tie(self.status, self.estimates, self.chi_square, self.evaluations, self.assignments, self.momenta,
                        self.assignment_of_momenta);
    }
};

/// Integrates over all assignments, round by round. Each has its own grid, which all points of a scan share together
/// with their random numbers. The first rounds only explore, and do not count.
class WeightIntegral {
  public:
    WeightIntegral(const WeighCard& card, const Hypothesis& hypothesis, const WeightPrograms& programs,
                   const ObservedEvent& event);

    /// Adds the sweeps of the next round, if there is one.
    void plan(std::vector<Sweep>& sweeps);
    /// Takes those off the front.
    void take(std::span<const Sweep>& sweeps);
    Weight result() const;

  private:
    struct Track {
        /// Of the proxy, from all rounds; and its variance times the points, from the latest.
        double mean = 0;
        double variance = 0;
        double unit = 1;
        ProxySums sums{};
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

    void plan_exploring();
    void plan_measuring();
    /// Each part's standard deviation a point, relative to the total.
    std::vector<double> spreads() const;
    void update_totals();
    void add_sweeps(Part& part, std::vector<Sweep>& sweeps);
    /// Gives the part's share in the round's change.
    Estimate take(Part& part, std::span<const Sweep>& sweeps);
    void take_rows(const Part& part, const Sweep& sweep);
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
    /// By point of the scan: the sum of the proxies' integrals, and the integrand's mean ratio to them.
    std::vector<double> proxy_totals_;
    std::vector<double> mean_ratios_;
    std::size_t rounds_ = 0;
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
