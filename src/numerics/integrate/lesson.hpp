// One step in the learning of one integrand's sampler: a work item draws some points, and fits the flow and the
// estimate of the weight to them.
#pragma once

#include "numerics/integrate/tallies.hpp"

namespace hemera {

struct Lesson {
    std::size_t integrand;
    /// Points are drawn until about this many have a weight, or until there are `most_points`.
    double hits;
    double most_points;
    /// The points are drawn in this state, and the fits start from it.
    LearnedState state;
    /// The numbers of unweighted points that the state's flow and estimate count for.
    double points_in_flow;
    double points_in_estimate;
    /// The number of points with which other integrands have taught the flow.
    double points_of_fellows;
    bool fits_estimate;

    static auto fields(auto& self) {
        return std::tie(self.integrand, self.hits, self.most_points, self.state, self.points_in_flow,
                        self.points_in_estimate, self.points_of_fellows, self.fits_estimate);
    }
};

struct LessonResult {
    std::size_t integrand;
    LearnedState state;
    double points = 0;
    /// The number of points with a weight, and their mean size. Those without one are not counted in the mean.
    double hits = 0;
    double mean_of_hits = 0;
    /// These two are as in WeightModel. The second is known only if the estimate was fitted.
    double variance_of_estimate = 0;
    double variance_of_ratio = 0;
    /// The numbers of unweighted points that this lesson's fits were worth. They are 0 if there was no fit.
    double points_in_flow = 0;
    double points_in_estimate = 0;

    static auto fields(auto& self) {
        return std::tie(self.integrand, self.state, self.points, self.hits, self.mean_of_hits,
                        self.variance_of_estimate, self.variance_of_ratio, self.points_in_flow,
                        self.points_in_estimate);
    }
};

/// The workers' side of learning. A work item is a packed Lesson, and its result a packed LessonResult.
class LessonTask : public Task {
  public:
    static constexpr const char* name = "lessons";

    /// The description starts with the packed TalliedIntegrands::Settings.
    LessonTask(const Integrands& integrands, std::string_view description);

    std::unique_ptr<Rounds> begin(const Bytes& item) const override;

  private:
    class LessonRounds;

    const Integrands& integrands_;
    TalliedIntegrands::Settings settings_;
    std::vector<Recipe> recipes_;
};

}  // namespace hemera
