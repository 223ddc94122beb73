#include "apps/commands/diagrams_command.hpp"

#include "apps/commands/context.hpp"
#include "apps/report/diagram_pages.hpp"
#include "core/support/files.hpp"
#include "core/support/interrupt.hpp"
#include "io/plots/figure.hpp"
#include "physics/setup/setup.hpp"

namespace hemera::commands {

Outcome run_diagrams(const Options& options, Ranks& ranks, Reporter& reporter) {
    if (!ranks.is_leader()) return {};
    const std::string output = options.output.value_or("diagrams.pdf");
    require_drawable(output);
    require_writable(output);
    refuse_to_replace(output, {options.card_or_process});
    const Card card = only_card(options, reporter);
    const Model model = model_of(card, reporter);
    const std::vector<Subprocess> steps = steps_of(subprocesses_of(card, model), model);

    std::uint64_t total = 0;
    for (const Subprocess& step : steps) {
        throw_if_interrupted();
        total += count_diagrams(model, step);
    }
    report::require_room_for_diagrams(total, output);

    std::vector<report::SubprocessDiagrams> listed;
    listed.reserve(steps.size());
    Json rows = Json::array();
    std::string text;
    for (const Subprocess& step : steps) {
        listed.push_back({step.name(model), list_diagrams(model, step)});
        const auto& [name, diagrams] = listed.back();
        rows.push_back({{"name", name}, {"diagrams", diagrams.size()}});
        text += fmt::format("{:6}  {}\n", diagrams.size(), name);
    }
    report::write_diagrams(listed, output);
    return outcome_of({{"diagrams", total}, {"subprocesses", rows}, {"output", output}},
                      text + fmt::format("Diagrams: {} of {} subprocess(es) in {}\n", total, steps.size(), output));
}

}  // namespace hemera::commands
