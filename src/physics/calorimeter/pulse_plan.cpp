#include "physics/calorimeter/pulse_plan.hpp"

#include <algorithm>
#include <limits>

#include "physics/calorimeter/pulse_fit.hpp"

namespace hemera::pulses {

namespace {

/// Passes a problem from one kernel to the next. Most of its numbers are constants or repeats, and those need no array.
class StoredProblem {
  public:
    /// Returns the numbers that must be stored.
    Reals store(PulseProblem problem) {
        problem_ = std::move(problem);
        numbers_ = jit::flatten(problem_).numbers;
        stored_.clear();
        Reals stored;
        for (const Real number : numbers_) {
            if (number.is_constant() || std::ranges::count(stored_, number.ref()) > 0) continue;
            stored_.push_back(stored.emplace_back(number).ref());
        }
        return stored;
    }

    PulseProblem restore(const Reals& stored) const {
        PulseProblem problem = problem_;
        auto next = numbers_.begin();
        jit::refill(problem, [&] {
            const Real number = *next++;
            return number.is_constant()
                       ? number
                       : *(stored.begin() + (std::ranges::find(stored_, number.ref()) - stored_.begin()));
        });
        return problem;
    }

  private:
    PulseProblem problem_;
    Reals numbers_;
    std::vector<jit::Ref> stored_;
};

}  // namespace

lists::TracedPlan trace_pulse_fits(const Calorimeter& calorimeter, const PulsePlanOptions& options) {
    const Waveform shape = flat_waveform(calorimeter, 0);
    const double rounding =
        options.is_single_precision ? std::numeric_limits<float>::epsilon() : std::numeric_limits<double>::epsilon();

    lists::ListTracer plan;
    const lists::Input input = plan.input(jit::flatten(shape).numbers.size());
    StoredProblem problem;
    plan.stage("templates");
    const auto problems =
        plan.apply(lists::Arrays<Waveform>{input.list, input.arrays, shape}, {.inline_limit = 0},
                   [&](const Waveform& waveform) { return problem.store(problem_of(calorimeter, waveform)); });
    plan.stage("fit");
    const auto fits = plan.apply(
        problems, {.is_single_precision = options.is_single_precision, .inline_limit = 0},
        [&](const Reals& stored) { return fit_pulses(problem.restore(stored), calorimeter.in_time(), rounding); });
    plan.output(input.part, fits.arrays);
    if (options.returns_templates) plan.output(input.part, problems.arrays);
    return std::move(plan).finish();
}

}  // namespace hemera::pulses
