// Ranks an event's many assignments. Those with the best guesses get a few points of their proxy, and that decides
// which are worth a grid of their own, and how often the others are drawn. No point of a survey enters a weight.
#pragma once

#include "core/support/item_random.hpp"
#include "jobs/mem/assignment_pool.hpp"
#include "jobs/mem/weight_programs.hpp"

namespace hemera {

class AssignmentSurvey {
  public:
    /// How much work goes into the ranking.
    struct Effort {
        /// The most keys of a topology that get points, and the points of each.
        std::size_t keys;
        std::size_t points;
        /// A proxy leads if it has at least this share of the weight, and is among the `most_leading` best.
        double least_leading_share;
        std::size_t fewest_leading;
        std::size_t most_leading;
        /// Whether a key that leads in one region does so in all, as it must if its weight is to be written.
        bool joins_regions;
    };

    AssignmentSurvey(const Hypothesis& hypothesis, const WeightPrograms& programs, Assignments& assignments,
                     const Effort& effort);

    /// Appends the next sweeps, and none when the survey is complete.
    void plan(std::vector<Sweep>& sweeps, ItemRandom& random);
    /// Takes the results of the sweeps that plan() last appended, and removes these from the front of `sweeps`.
    void take(std::span<const Sweep>& sweeps);
    double points() const { return points_; }
    /// Makes a key lead, whatever the survey has found.
    void promote(const PooledKey& promoted);
    AssignmentPlan result() const;

  private:
    /// A proxy that gets points.
    struct Probe {
        const Assignment* assignment;
        /// The proxy's integral in any units, summed over the scan points that are guides.
        double value = 0;
        bool is_promoted = false;
    };
    /// The keys of one topology in one IntegrationRegion.
    struct Surveyed {
        TopologyAssignments* assignments;
        std::size_t region = 0;
        /// The keys that get points, by falling guess. Each has a possible assignment.
        std::vector<std::size_t> keys{};
        /// The index of each of those keys' Probe.
        std::vector<std::size_t> probes{};
        /// The keys with better guesses than the last of `keys` that have no possible assignment.
        std::vector<std::size_t> empty_keys{};
        /// The keys that lead although they got no points.
        std::vector<std::size_t> promoted_keys{};
    };
    /// One sweep, which serves consecutive probes of one integrand, with the sum of a replica for each.
    struct Piece {
        const RegionIntegrand* integrand;
        std::size_t point;
        std::size_t first_probe;
        std::size_t probes;
    };

    Surveyed choose_keys(TopologyAssignments& assignments) const;
    void add_probes(Surveyed surveyed, std::map<ProxyName, std::size_t>& known);
    /// The expected weight of each key of a topology, from its points and from its guess.
    std::vector<double> expected_weights(const Surveyed& surveyed) const;
    /// For each probe, whether its assignments lead. `expected` has the expected_weights() of each Surveyed.
    std::vector<bool> choose_leading(const std::vector<std::vector<double>>& expected) const;

    const Hypothesis& hypothesis_;
    const WeightPrograms& programs_;
    Effort effort_;
    std::vector<Surveyed> surveyed_;
    std::vector<Probe> probes_;
    std::vector<Piece> pieces_;
    std::size_t pieces_planned_ = 0;
    std::size_t pieces_taken_ = 0;
    double points_ = 0;
};

}  // namespace hemera
