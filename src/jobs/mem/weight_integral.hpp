// The adaptive Monte Carlo integration of one event's weight under one hypothesis.
//
// The weight is a sum over assignments, and each has a VEGAS grid (Lepage, J. Comput. Phys. 27 (1978) 192) that is
// trained on the cheap proxy of point_kernel.hpp. The work goes in rounds. Searching rounds find each proxy's peak, and
// exploring rounds refine its grid. Measuring rounds then add the amplitudes, and only they enter the result. All scan
// points share their grids and random numbers, so that a scan is smooth. Only the scan points that are guides take part
// in the rounds before the measurement. The assignments of a pool make one term, whose grid stays uniform.
#pragma once

#include "core/support/item_random.hpp"
#include "jobs/mem/assignment_pool.hpp"
#include "jobs/mem/event_integral.hpp"
#include "jobs/mem/proxy_grid.hpp"

namespace hemera {

/// Integrates one weight in rounds. weight_rounds.cpp decides what each round does, and weight_integral.cpp makes the
/// sweeps and takes their results.
class WeightIntegral : public EventIntegral {
  public:
    using Grids = std::map<ProxyName, ProxyGrid>;

    /// `trained` has the grids of an earlier attempt. No round begins after `most_evaluations` points. `random` and the
    /// plan's assignments must outlive the integral.
    WeightIntegral(const WeighCard& card, const Hypothesis& hypothesis, const WeightPrograms& programs,
                   AssignmentPlan assignments, Grids trained, ItemRandom& random, double most_evaluations);

    /// Adds the sweeps of a round, or of the next piece of a large round.
    void plan(std::vector<Sweep>& sweeps) override;
    void take(std::span<const Sweep>& sweeps) override;
    Weight result() const override;
    double evaluations() const { return evaluations_; }
    /// The pooled keys whose outliers hold the integral up, so that they should have grids of their own. There are none
    /// while a round is under way.
    std::vector<PooledKey> keys_to_promote() const;
    /// Whether the integral has pools, and its search has ended without any solution.
    bool has_searched_pools_in_vain() const;
    Grids grids() &&;

  private:
    /// A round that first measures a Term's ratio of integrand to proxy aims to keep at least this many points.
    static constexpr double fewest_kept_of_term = 8;

    /// The ratio of integrand to proxy for one ProxyClass at one scan point. Without it, the proxies of different
    /// classes cannot be compared.
    struct Calibration {
        /// The integral of the proxy, summed over the topology's assignments.
        double proxy = 0;
        /// Until `is_known` is set, this is the mean ratio of the other topologies.
        double ratio = 1;
        bool is_known = false;
        /// The ratio is a weighted mean over the rounds, with this numerator and denominator.
        double sum_of_ratios = 0;
        double sum_of_weights = 0;
    };
    /// The terms that have the same proxy, and so share a grid.
    struct ProxyGroup {
        ProxyGrid grid;
        /// The index of the term whose points search and explore for the whole group.
        std::size_t first_term;
        /// The sum of Assignment::factor over the group.
        double factor = 0;
        ProxyName name;
        bool is_pool = false;
    };
    /// What one term has gathered at one scan point.
    struct TermTotals {
        /// The value of LatticeRunColumns::proxy_scale in the round that is under way.
        double proxy_scale = 1;
        /// Whether that round computes the amplitudes.
        bool has_amplitudes = false;
        /// The sums over all measuring rounds.
        ProxySums sums{};
        /// For a pool, the sum of the squared proxies of each key's outliers in those rounds.
        std::map<std::size_t, double> outliers{};
    };
    /// One integral in the sum that makes the weight. It covers the assignments that have the same integrand, or those
    /// of a pool, in one IntegrationRegion.
    struct Term {
        std::vector<const Assignment*> assignments;
        const RegionIntegrand* integrand;
        /// The index of the term's ProxyGroup.
        std::size_t group;
        /// There is one entry for each scan point.
        std::vector<TermTotals> totals;
        /// The sum of Assignment::factor over `assignments`, or the pool's factor.
        double factor = 0;
        const AssignmentPool* pool = nullptr;
        /// The first of `assignments`, with the sum of the factors of all.
        std::optional<Assignment> merged{};
        /// The number of points in the present round.
        double planned = 0;
        /// The share of the points that should be kept for the amplitudes.
        double keep_rate = 1;
        /// The number of points in all measuring rounds so far.
        double measured = 0;
    };
    /// A series of consecutive points of the lattice rule for one assignment.
    struct Run {
        AssignmentPool::Draw drawn;
        std::size_t replica;
        double first_index;
        std::size_t length;
    };

    void add_leading_terms(const WeightPrograms& programs, Grids& trained);
    void plan_round();
    /// Makes a guide of each scan point whose weight is too unlike that of its present guide to rely on its search.
    void promote_to_guides();
    double points_per_guide() const;
    /// Whether a scan point takes part in the present round.
    bool takes_part(std::size_t point) const { return is_measuring() || guides_[point] == point; }
    /// Plans a searching round if any group needs one, and says whether it did.
    bool plan_searching();
    void plan_exploring();
    void plan_measuring();
    /// Whether the group needs another searching round. `usual` is a number of points from usual_search().
    bool needs_search(const ProxyGroup& group, double usual) const;
    /// The typical number of points that it took to find the peaks which make up the weight.
    double usual_search() const;
    /// Whether a peak that the group's search has not found yet could matter at the asked accuracy.
    bool may_hide_too_much(const ProxyGroup& group, std::size_t point) const;
    /// The share of the weight that this integral of the group's proxy stands for. Until the group's topology is
    /// calibrated, it is the share of that topology alone.
    double share_of(const ProxyGroup& group, std::size_t point, double proxy) const;
    /// For each term, the standard deviation of one point relative to the weight, at the scan point where it is
    /// greatest.
    std::vector<double> spreads() const;
    /// The keep rate that gives the least variance for a given amount of work.
    double best_keep_rate(const Term& term) const;
    /// Brings the calibrations and `rough_totals_` up to date after a round.
    void update_totals();
    std::vector<Run> draw_runs(const Term& term);
    void add_sweeps(Term& term, std::vector<Sweep>& sweeps);
    void take(Term& term, std::span<const Sweep>& sweeps);
    void end_round(Term& term);
    /// Remembers the kept point with the greatest integrand.
    void take_rows(const Term& term, const Sweep& sweep);
    static void take_outliers(TermTotals& totals, const Sweep& sweep);
    const Calibration& calibration_of(const Term& term, std::size_t point) const {
        return calibrations_.at(groups_[term.group].name.first_topology)[point];
    }
    bool has_solution(std::size_t point) const;
    bool has_variables() const;
    /// An event that gives no weight within this many points is taken to have no solution.
    double search_limit() const;
    /// The ratio of integrand to proxy. It is the term's own if that has kept a point, and else its topology's.
    double ratio_of(const Term& term, std::size_t point, std::size_t detector = 0) const;
    Estimate estimate_of(const Term& term, std::size_t point, std::size_t detector = 0) const;
    Estimate estimate(std::size_t point, std::size_t detector = 0) const;
    /// The points of a pool may all have missed the peaks of some keys, and their spread then says too little. This is
    /// what one point adds for that to the relative variance of the weight.
    static double unseen_variance(const Term& term);
    /// The variance of the ratio of integrand to proxy that the planning assumes, relative to its square.
    double variance_of_ratio() const;
    double greatest_relative_error() const;
    bool is_accurate() const;
    /// Whether enough points share in the variance. One that rests on a few says little about those not yet drawn.
    bool has_reliable_errors() const;
    bool is_measuring() const { return round_kind_ == RoundKind::learning || round_kind_ == RoundKind::frozen; }
    void rank_assignments(Weight& weight) const;

    const WeighCard& card_;
    const Hypothesis& hypothesis_;
    AssignmentPlan assignments_;
    ItemRandom& random_;
    double most_evaluations_;
    /// The scan points and detectors that have a column in the output.
    std::vector<std::pair<std::size_t, std::size_t>> wanted_;
    /// For each scan point, the one whose search serves it.
    std::vector<std::size_t> guides_;
    /// Whether a scan point has become a guide, and has not been searched yet.
    bool has_new_guide_ = false;
    std::vector<ProxyGroup> groups_;
    std::vector<Term> terms_;
    /// The calibrations are indexed by the first topology of a ProxyClass, and then by scan point.
    std::map<std::size_t, std::vector<Calibration>> calibrations_;
    /// The weight at each scan point, as the calibrated proxies give it.
    std::vector<double> rough_totals_;
    bool has_explored_ = false;
    /// The numbers of terms in this round whose sweeps have come back, and whose sweeps have been handed out.
    std::size_t terms_taken_ = 0;
    std::size_t terms_planned_ = 0;
    RoundKind round_kind_ = RoundKind::searching;
    /// For each measuring round, its own estimate less that of the rounds before it, summed over the terms that took
    /// part. These differences give the chi-square.
    std::vector<Estimate> changes_;
    /// The number of points so far, for one scan point.
    double evaluations_ = 0;
    /// The number of those points that do not enter the result.
    double explored_ = 0;
    double non_finite_ = 0;
    /// The next three members describe the kept point with the greatest integrand.
    double best_density_ = 0;
    std::vector<double> best_momenta_;
    const Assignment* best_assignment_ = nullptr;
};

}  // namespace hemera
