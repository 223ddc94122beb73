// Integrates one event's weight, however many assignments it has. If there are few, each is integrated by itself.
// Otherwise a survey picks the leading ones, and the rest are sampled from pools.
#pragma once

#include "jobs/mem/assignment_survey.hpp"
#include "jobs/mem/weight_integral.hpp"

namespace hemera {

class RankedIntegral : public EventIntegral {
  public:
    RankedIntegral(const WeighCard& card, const Hypothesis& hypothesis, const WeightPrograms& programs,
                   const ObservedEvent& event);

    void plan(std::vector<Sweep>& sweeps) override;
    void take(std::span<const Sweep>& sweeps) override;
    Weight result() const override;

  private:
    /// Starts from the beginning, with more work for the ranking than in any earlier attempt.
    void begin_attempt();
    AssignmentSurvey::Effort effort() const;
    AssignmentPlan all_leading();
    /// Starts the integral, or starts it again with the grids that it has trained.
    void integrate(AssignmentPlan plan);
    /// Starts again if the integral shows that the ranking was poor.
    void review_ranking();

    const WeighCard& card_;
    const Hypothesis& hypothesis_;
    const WeightPrograms& programs_;
    ItemRandom random_;
    Assignments assignments_;
    std::optional<AssignmentSurvey> survey_;
    bool is_surveying_ = false;
    /// This stays empty if the event has no possible assignment.
    std::optional<WeightIntegral> integral_;
    std::size_t attempts_ = 0;
    std::size_t promotions_ = 0;
    /// The number of points of the surveys, and of the integrals that were given up.
    double spent_ = 0;
};

}  // namespace hemera
