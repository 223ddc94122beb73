// The weight of one event under one hypothesis, and the interface of the methods that integrate it.
#pragma once

#include "jobs/mem/assignments.hpp"
#include "jobs/mem/weight_programs.hpp"
#include "numerics/integrate/pass.hpp"

namespace hemera {

/// The result for one event under one hypothesis.
struct Weight {
    WeightStatus status = WeightStatus::ok;
    /// The weight for each of Hypothesis::estimates(). The fields below describe the first only.
    std::vector<Estimate> estimates{};
    /// The chi-square per degree of freedom among the rounds of integration that enter the result.
    double chi_square = 0;
    double evaluations = 0;
    /// The leading assignments with their parts of the weight, sorted by falling size.
    std::vector<std::pair<std::string, Estimate>> assignments{};
    /// E, px, py and pz of each outgoing leg, at the sampled point with the greatest integrand.
    std::vector<double> momenta{};
    std::string assignment_of_momenta{};

    static auto fields(auto& self) {
        return std::tie(self.status, self.estimates, self.chi_square, self.evaluations, self.assignments, self.momenta,
                        self.assignment_of_momenta);
    }
};

/// Computes one Weight. The caller alternates plan() and take(), and runs the sweeps in between.
class EventIntegral {
  public:
    virtual ~EventIntegral() = default;

    /// Appends the next sweeps to run. It appends none when the integral is finished.
    virtual void plan(std::vector<Sweep>& sweeps) = 0;
    /// Takes the results of the sweeps that plan() last appended, and removes these from the front of `sweeps`.
    virtual void take(std::span<const Sweep>& sweeps) = 0;
    virtual Weight result() const = 0;

  protected:
    /// One call of plan() appends about this many sweeps at most, since each may hold a grid and its histograms.
    static constexpr std::size_t most_sweeps = 256;
};

}  // namespace hemera
