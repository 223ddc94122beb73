// The command `decay`, and its result as text and as JSON.

#include "apps/commands/context.hpp"
#include "core/support/error.hpp"
#include "core/support/files.hpp"
#include "input/runs/decay_run.hpp"
#include "io/events/lhe_copy.hpp"
#include "jobs/generate/decay_file.hpp"

namespace hemera::commands {

Outcome run_decay(const Options& options, Ranks& ranks, Reporter& reporter) {
    Context context(options, ranks, reporter);
    const DecayFiles files{
        options.events, options.output.value_or("decayed.lhe.gz"), {options.journal, options.restart}};
    refuse_to_replace(files.output, {options.card_or_process});
    if (std::filesystem::is_other(files.events))
        throw InputError("{}: a pipe cannot be read twice. Give a file.", files.events.string());
    LineReader lines(files.events);
    Card card = card_for_decays({.main = options.card_or_process, .overrides = options.overrides},
                                LheHeader(lines).text, files.events, reporter);
    const std::optional<DecayResult> result = decay_file(std::move(card), files, context.machine, reporter);
    if (!result) return {};
    Json json{{"events", result->events},
              {"events_read", result->events_read},
              {"branching_ratio", result->branching_ratio},
              {"sigma_pb", result->cross_section},
              {"overweight_decays", result->overweight_events},
              {"output", files.output.string()}};
    context.add_statistics(json, reporter);
    return context.outcome(
        json, fmt::format("Events: {} in {}, with a branching ratio of {:.6g} and a cross section of {:.6g} pb\n",
                          result->events, files.output.string(), result->branching_ratio, result->cross_section));
}

}  // namespace hemera::commands
