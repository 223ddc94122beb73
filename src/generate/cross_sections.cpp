#include "generate/cross_sections.hpp"

namespace hemera {

CrossSections::CrossSections(const Setup& setup, Precision precision, Dispatcher& dispatcher, Reporter& reporter)
    : setup_(setup),
      dispatcher_(dispatcher),
      reporter_(reporter),
      parts_(setup.classes.size()),
      tallies_(build(precision), dispatcher) {
    define_passes(tallies_, dispatcher);
    define_trials(tallies_, dispatcher);
}

Integrands CrossSections::build(Precision precision) {
    std::vector<std::vector<kernel::Kernel>> traced(parts_.size());
    std::vector<kernel::Kernel> kernels;
    dispatcher_.for_each(
        parts_.size(),
        [&](std::size_t i) {
            parts_[i] = std::make_unique<CrossSection>(setup_, setup_.classes[i]);
            traced[i] = parts_[i]->trace_kernels(precision);
        },
        [&](std::size_t i) {
            std::ranges::move(traced[i], std::back_inserter(kernels));
            reporter_.progress("tracing", static_cast<double>(i + 1) / static_cast<double>(parts_.size()));
        });
    reporter_.progress("compiling", 0);
    const Programs programs = dispatcher_.load(std::move(kernels));
    Integrands integrands;
    for (auto first = programs.begin(); const auto& part : parts_) {
        const auto end = first + std::ssize(traced[integrands.size()]);
        part->set_programs({std::exchange(first, end), end});
        integrands.push_back(part.get());
    }
    return integrands;
}

Integral CrossSections::integrate(const IntegrationGoal& goal) const {
    Integral integral = setup_.card.regular_grid ? integrate_on_grid(tallies_, setup_.card.points_per_axis, goal.seed,
                                                                     dispatcher_, reporter_)
                                                 : integrate_with_vegas(tallies_, goal, dispatcher_, reporter_);
    if (integral.total().value == 0) {
        throw HopelessIntegral(
            "none of {:.0f} points has a weight: the cuts leave no phase space, or the amplitude "
            "vanishes. Check the cuts and the process.",
            integral.evaluations);
    }
    return integral;
}

IntegrationGoal goal_of(const Card& card) {
    // The unweighting's own points improve on the accuracy.
    return {card.seed, card.accuracy.value_or(card.events > 0 ? 0.005 : 0.002), card.events, card.overweight};
}

}  // namespace hemera
