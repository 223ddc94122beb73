// Scores the tracks of events against the truth: efficiency, fakes, duplicates, resolutions and pulls.
//
// A track matches the particle that made at least three quarters of its hits, and is a fake if there is none. Of the
// tracks that match one particle, all but one are duplicates. All sums are of integers, so scores can be added in any
// order with the same result.
#pragma once

#include <array>
#include <span>
#include <string_view>
#include <tuple>

#include "physics/tracker_design/truth.hpp"

namespace hemera::tracker {

constexpr std::array<std::string_view, 5> parameter_names{"phi", "d0", "q_over_pt", "cot_theta", "z0"};
/// These are in the order of `parameter_names`, and relative to the beam spot.
using TrackParameters = std::array<double, parameter_names.size()>;

struct FoundTrack {
    TrackParameters values{};
    TrackParameters variances{};
    /// These are places in EventTruth::hits.
    std::vector<std::size_t> hits{};
};

/// The particles that count for the efficiency, the resolutions and the pulls.
struct WantedParticles {
    double min_pt = 1;
    /// A particle must have hits in this many layers.
    std::size_t min_layers = 4;
    /// A primary particle is made within this distance of the beam.
    double max_vertex_radius = 0;
};

/// The differences between one parameter of tracks and that of their particles.
class Residuals {
  public:
    /// Pulls beyond this are counted as outliers, and are left out of the mean and the width.
    static constexpr double greatest_pull = 5;

    void add(double residual, double variance);
    Residuals& operator+=(const Residuals& other);

    /// Gives the size that 68.3% of the residuals stay below. It is NaN without any, as are the mean and the width.
    double resolution() const;
    double pull_mean() const;
    /// Gives the standard deviation of the pulls.
    double pull_width() const;
    std::int64_t outliers() const { return count_ - pulls_; }

    static auto fields(auto& self) {
        return std::tie(self.sizes_, self.count_, self.pulls_, self.pull_sum_, self.pull_square_sum_);
    }

  private:
    void add_to_bin(int bin, std::int64_t count);

    /// This histograms the logarithm of the residuals' size. It lists the bins that are not empty, in ascending order.
    std::vector<std::pair<int, std::int64_t>> sizes_;
    std::int64_t count_ = 0;
    std::int64_t pulls_ = 0;
    /// These are in fixed point.
    std::int64_t pull_sum_ = 0;
    std::int64_t pull_square_sum_ = 0;
};

/// Particles count in the bin of their true pT or eta, and tracks in that of their measured one.
struct Score {
    std::int64_t particles = 0;
    std::int64_t found = 0;
    std::int64_t tracks = 0;
    std::int64_t fakes = 0;
    std::int64_t duplicates = 0;
    std::array<Residuals, parameter_names.size()> residuals{};

    Score& operator+=(const Score& other);
    static auto fields(auto& self) {
        return std::tie(self.particles, self.found, self.tracks, self.fakes, self.duplicates, self.residuals);
    }
};

struct Scores {
    static constexpr std::array<double, 15> pt_edges{0, 0.2, 0.4, 0.6, 0.8, 1, 1.25, 1.5, 2, 3, 5, 10, 20, 50, 100};
    static constexpr std::array<double, 21> eta_edges{-5,  -4.5, -4,  -3.5, -3,  -2.5, -2,  -1.5, -1,  -0.5, 0,
                                                      0.5, 1,    1.5, 2,    2.5, 3,    3.5, 4,    4.5, 5};

    Score total{};
    /// Particles below the least pT count here, and only here. The outermost bins include what lies beyond them.
    std::array<Score, pt_edges.size() - 1> by_pt{};
    std::array<Score, eta_edges.size() - 1> by_eta{};

    Scores& operator+=(const Scores& other);
    static auto fields(auto& self) { return std::tie(self.total, self.by_pt, self.by_eta); }
};

Scores score_event(const Tracker& tracker, const WantedParticles& wanted, const EventTruth& truth,
                   std::span<const FoundTrack> tracks);

/// Gives the particle that a track matches, or TrueHit::noise.
std::int64_t matched_particle(const EventTruth& truth, const FoundTrack& track);

}  // namespace hemera::tracker
