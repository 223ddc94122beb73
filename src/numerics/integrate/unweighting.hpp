// Turns weighted points into unweighted ones by hit or miss.
//
// A point of weight w is kept if |w| / r exceeds a ceiling, where r is a uniform random number. The ceiling is settled
// only at the end, from all weights seen: it is the lowest that leaves no more than the allowed overweight. A point
// above the ceiling keeps the weight w / ceiling, so the sample is not biased.
#pragma once

#include <filesystem>

#include "core/support/files.hpp"
#include "numerics/integrate/trials.hpp"

namespace hemera {

/// All that it takes to make more points like those of an UnweightedPoints object, as fresh_points.hpp does.
struct SettledUnweighting {
    /// Its reference bin is that of the ceiling, and its random numbers are new.
    TrialPlan plan;
    /// The weight of a point below the ceiling.
    double normalisation;
    double efficiency;

    static auto fields(auto& self) { return std::tie(self.plan, self.normalisation, self.efficiency); }
};

/// Holds exactly as many unweighted points as the goal asks for, in random order, in a scratch file.
class UnweightedPoints {
  public:
    struct Point {
        std::size_t integrand;
        /// The weights average to 1 over the sample. All have the same size, except those above the ceiling.
        double weight;
        /// The values of the integrand's recorded columns, without the sampler's.
        std::vector<double> values;

        static auto fields(auto& self) { return std::tie(self.integrand, self.weight, self.values); }
    };
    struct Summary {
        /// The number of kept points divided by the number of trials.
        double efficiency = 0;
        /// The same over the trials that got an exact weight, which are those that pass the cuts and any roulette.
        double exact_efficiency = 0;
        std::size_t overweight_points = 0;
        /// The share of the integral that lies above the ceiling, and is carried by those points' larger weights.
        double excess = 0;
        double greatest_weight = 0;
    };

    /// Generates the points. The trials also improve the estimate in `integral`.
    UnweightedPoints(const TalliedIntegrands& tallies, Integral& integral, const IntegrationGoal& goal,
                     const std::filesystem::path& scratch_folder, Dispatcher& dispatcher, Reporter& reporter);

    const Summary& summary() const { return summary_; }
    /// The number of points of each integrand.
    const std::vector<std::size_t>& counts() const { return counts_; }
    SettledUnweighting settled() const;
    /// Gives the next points, at most `count` of them. The list is empty once all have been given.
    std::vector<Point> next(std::size_t count);

  private:
    void collect(const TalliedIntegrands& tallies, Integral& integral, Dispatcher& dispatcher, Reporter& reporter);
    Point read_point();

    const Integrands& integrands_;
    IntegrationGoal goal_;
    TrialPlan plan_;
    ScratchFile file_;
    int ceiling_bin_ = 0;
    double absolute_integral_ = 0;
    double normalisation_ = 1;
    std::size_t delivered_ = 0;
    Summary summary_;
    std::vector<std::size_t> counts_ = std::vector<std::size_t>(integrands_.size());
};

}  // namespace hemera
