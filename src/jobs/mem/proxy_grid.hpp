// Searches for the peak of one proxy, and trains its VEGAS grid. A proxy is the cheap estimate of an integrand that
// point_kernel.hpp explains, and a hit is a point where it is not zero.
#pragma once

#include "jobs/mem/proxy_sums.hpp"

namespace hemera {

/// The grid of one proxy, with an estimate of its integral and of how much of that the search may have missed. All scan
/// points share it, and so do the assignments that differ only by interchangeable legs.
class ProxyGrid {
  public:
    /// What is known about the proxy at one scan point.
    struct Findings {
        /// The integral of the proxy, as a running mean over the rounds.
        double mean = 0;
        /// The variance of one point, as a running mean that favours the latest rounds more strongly.
        double variance = 0;
        /// The true integral may exceed `mean` by this much, for all that the search has seen.
        double hidden_bound = 0;
        /// The rows of the hits that the grid has not yet learnt from, as WeightColumns::hit_row() lays them out.
        std::vector<double> hits{};
        /// The number of points that `mean` and `variance` count for.
        double points = 0;
        /// Whether these findings began as those of another scan point. They then ask for no search.
        bool is_borrowed = false;
    };

    explicit ProxyGrid(const RegionIntegrand& integrand);

    /// The edges of the bins, for one axis after the other.
    const std::vector<double>& edges() const { return edges_; }
    const Findings& findings(std::size_t point) const { return findings_[point]; }
    /// The number of points in all rounds so far.
    double points() const { return points_; }
    /// The number of points in the searching rounds so far.
    double searched() const { return searched_; }
    /// Whether the search has yet to get enough hits to move the grid for the first time.
    bool awaits_first_hits() const { return searches_ == 0; }
    double points_of_next_search(double first_points) const;

    // The next three functions take the results of one round at one scan point, for one term of the weight's sum over
    // assignments.
    void take_proxy(std::size_t point, const Estimate& proxy, double points);
    void take_hits(std::size_t point, std::span<const double> rows);
    void take_histograms(const WeightSums& sums, double scale);
    /// Ends a term's searching round once all scan points are taken, and moves the grid towards the hits. `shares` has
    /// this proxy's share of the weight at each scan point.
    void end_search(double points, std::span<const double> shares);
    /// Ends a term's round of any other kind.
    void end_round(double points, RoundKind kind);
    /// Gives a scan point that is not searched the findings of its guide, as a first guess.
    void borrow(std::size_t point, std::size_t guide);
    /// Forgets a scan point's borrowed findings, so that it can be searched.
    void forget(std::size_t point) { findings_[point] = {}; }
    /// Refines the grid from the histograms, if these have enough points. No sweep with the present grid may be under
    /// way.
    void adapt();

  private:
    std::size_t hits_of(const Findings& found) const { return found.hits.size() / (1 + dimensions_); }

    std::size_t dimensions_;
    std::size_t missed_factors_;
    std::vector<double> edges_;
    std::vector<Findings> findings_;
    double points_ = 0;
    double searched_ = 0;
    /// The next searching round has this many times the points of the first.
    double growth_ = 1;
    /// The number of searching rounds that have changed the grid.
    std::size_t searches_ = 0;
    /// The histograms that were gathered since the grid last changed.
    ChannelSums histograms_;
};

}  // namespace hemera
