#include "physics/cross_section/process_integrator.hpp"

#include <ranges>

#include <fmt/ranges.h>

#include "numerics/integrate/learning.hpp"
#include "numerics/integrate/regular_grid.hpp"
#include "physics/cross_section/diagram_cross_section.hpp"
#include "physics/cross_section/jet_cross_section.hpp"

namespace hemera {

ProcessIntegrator::ProcessIntegrator(const Setup& setup, Precision precision, Dispatcher& dispatcher, Device& host,
                                     Reporter& reporter)
    : ProcessIntegrator(setup, precision, dispatcher, reporter, best_parts(setup, dispatcher, host), "") {}

ProcessIntegrator::ProcessIntegrator(const Setup& setup, Precision precision, Dispatcher& dispatcher,
                                     Reporter& reporter, const Acceptance& acceptance, const std::string& name)
    : ProcessIntegrator(setup, precision, dispatcher, reporter, MakePart([&](std::size_t i) {
                            return std::make_unique<DiagramCrossSection>(setup, setup.classes[i], acceptance);
                        }),
                        name) {}

ProcessIntegrator::ProcessIntegrator(const Setup& setup, Precision precision, Dispatcher& dispatcher,
                                     Reporter& reporter, const MakePart& make_part, std::string name)
    : setup_(setup),
      dispatcher_(dispatcher),
      reporter_(reporter),
      parts_(setup.classes.size()),
      tallies_(build(precision, make_part), dispatcher, std::move(name)) {
    define_lessons(tallies_, dispatcher);
    define_passes(tallies_, dispatcher);
    define_trials(tallies_, dispatcher);
}

ProcessIntegrator::MakePart ProcessIntegrator::best_parts(const Setup& setup, Dispatcher& dispatcher, Device& host) {
    return [&setup, &host,
            classes = find_jet_classes(setup, dispatcher, host)](std::size_t i) -> std::unique_ptr<CrossSection> {
        if (classes[i].sampling) return std::make_unique<JetCrossSection>(setup, setup.classes[i], classes[i], host);
        return std::make_unique<DiagramCrossSection>(setup, setup.classes[i], Acceptance());
    };
}

Integrands ProcessIntegrator::build(Precision precision, const MakePart& make_part) {
    std::vector<std::vector<jit::Kernel>> traced(parts_.size());

    dispatcher_.for_each(
        parts_.size(),
        [&](std::size_t i) {
            parts_[i] = make_part(i);
            traced[i] = parts_[i]->trace_kernels(precision);
        },
        [&](std::size_t i) {
            reporter_.progress("tracing", static_cast<double>(i + 1) / static_cast<double>(parts_.size()));
        });
    reporter_.progress("compiling", 0);
    Integrands integrands;
    for (Programs& programs : dispatcher_.load_groups(std::move(traced))) {
        parts_[integrands.size()]->set_programs(std::move(programs));
        integrands.push_back(parts_[integrands.size()].get());
    }
    return integrands;
}

Integral ProcessIntegrator::integrate(const IntegrationGoal& goal) const {
    Integral integral = setup_.card.regular_grid ? integrate_on_grid(tallies_, setup_.card.points_per_axis, goal.seed,
                                                                     dispatcher_, reporter_)
                                                 : integrate_with_vegas(tallies_, goal, dispatcher_, reporter_);
    if (integral.total().is_empty()) {
        throw FutileWork(
            "none of {:.0f} points has a weight: the cuts leave no phase space, or the amplitude "
            "vanishes. Check the cuts and the process.",
            integral.evaluations);
    }
    warn_of_empty_parts(integral);
    return integral;
}

void ProcessIntegrator::warn_of_empty_parts(const Integral& integral) const {
    constexpr std::size_t most_named = 10;
    std::vector<std::string> names;
    for (std::size_t i = 0; i < parts_.size(); ++i) {
        if (integral.parts[i].is_empty()) names.push_back(parts_[i]->members()[0].name(setup_.model));
    }
    if (names.empty()) return;
    reporter_.note(
        fmt::format("Warning: a search found no point with a weight for {}{}. These subprocesses and those like them "
                    "count as zero: "
                    "the cuts leave them little or no phase space, or their amplitudes or PDFs vanish.",
                    fmt::join(names | std::views::take(most_named), "; "),
                    names.size() > most_named ? fmt::format("; and {} more", names.size() - most_named) : ""));
}

IntegrationGoal goal_of(const Card& card) {
    // A run with events needs less accuracy here, since the unweighting's trials improve it.
    return {.seed = card.seed,
            .accuracy = card.accuracy.value_or(card.events > 0 ? 0.005 : 0.002),
            .events = card.events,
            .overweight = card.overweight};
}

}  // namespace hemera
