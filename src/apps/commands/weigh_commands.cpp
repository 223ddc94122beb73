// The commands of the matrix element method: `weigh` computes weights, and `smear` simulates the detector for tests.

#include <fmt/ranges.h>

#include "apps/commands/context.hpp"
#include "apps/report/stored_results.hpp"
#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "io/tables/table_record.hpp"
#include "io/toml/card_text.hpp"
#include "jobs/mem/smear.hpp"
#include "jobs/mem/weigh.hpp"

namespace hemera::commands {

namespace {

void add_explanations(const Analysis& analysis, Json& json, std::string& text) {
    for (const Hypothesis& hypothesis : analysis.hypotheses) {
        for (auto variables = hypothesis.variables.begin(); const Topology& topology : hypothesis.topologies()) {
            const std::string state = topology.full_names(topology.all_legs());
            const std::string lost = topology.full_names(topology.with_fate(Topology::Leg::Fate::lost));
            std::vector<std::string> steps = explain(*variables++, topology, hypothesis.detector.met());
            if (hypothesis.card.follow) steps.push_back(hypothesis.card.follow->text() + ": follows the event");
            json["variables"].push_back(
                {{"hypothesis", hypothesis.card.name}, {"final_state", state}, {"lost", lost}, {"steps", steps}});
            text += fmt::format("{}, as {}{}\n  {}\n", hypothesis.card.name, state,
                                lost.empty() ? "" : ", with " + lost + " lost", fmt::join(steps, "\n  "));
        }
    }
}

void add_summary(const WeighResult& result, const WeighFiles& files, Json& json, std::string& text) {
    std::size_t entries = 0;
    Json statuses = Json::object();
    std::vector<std::string> counts;
    for (const auto& [status, count] : result.entries_by_status) {
        entries += count;
        statuses[std::string(name_of(status))] = count;
        counts.push_back(fmt::format("{} {}", count, name_of(status)));
    }
    json.update({{"entries", entries},
                 {"statuses", statuses},
                 {"output", files.weights.string()},
                 {"evaluations", static_cast<std::uint64_t>(result.evaluations)},
                 {"weighing_seconds", result.seconds}});
    for (const auto& [name, estimate] : result.cross_sections) {
        json["accepted"][name] = {{"sigma_pb", estimate.value}, {"error_pb", estimate.error()}};
        text +=
            fmt::format("Accepted cross section of {}: {:.6g} +- {:.2g} pb\n", name, estimate.value, estimate.error());
    }
    text +=
        fmt::format("Weights: {} entries in {}  ({}; {:.3g} s)\n", entries, files.weights.string(),
                    counts.empty() ? "the input has none" : fmt::to_string(fmt::join(counts, ", ")), result.seconds);
}

/// Gives the folder of a model by its absolute path, with any "-RESTRICTION". Other names of models stay as they are.
std::string model_from_anywhere(const Entry& model) {
    const std::string name = model.text();
    const std::string stem = name.substr(0, name.rfind('-'));
    std::error_code unknown;
    const bool is_folder = std::filesystem::is_directory(model.path(), unknown) ||
                           std::filesystem::is_directory(model.folder() / stem, unknown);
    return is_folder && lower_case(stem) != "sm" ? std::filesystem::absolute(model.path()).string() : name;
}

/// The record's card has absolute paths, so that it works in any folder.
std::string record_of(const std::string& command, const WeighCard& card, const TableSource& events) {
    TableRecord record = TableRecord::of(command, events);
    record.card = toml_of(card.all, [&](const Entry& entry) {
        if (entry.key() == "model.name" || entry.key() == "model.add") return model_from_anywhere(entry);
        if (entry.named_files().empty()) return entry.text();
        const std::filesystem::path path = std::filesystem::absolute(entry.path());
        record.used.push_back(TableRecord::File::of(path));
        return path.string();
    });
    return record.text();
}

/// Only rank 0 reads the events, so the other ranks need not see their files.
std::optional<TableSource> events_to_weigh(Options options, const Ranks& ranks, Reporter& reporter) {
    if (!ranks.is_leader() && (!options.event_files.empty() || !options.events.empty()))
        options.event_files = {"the events"};
    return joined_events_of(options, reporter);
}

}  // namespace

Outcome run_weigh(const Options& options, Ranks& ranks, Reporter& reporter) {
    Context context(options, ranks, reporter);
    const std::optional<TableSource> events = events_to_weigh(options, ranks, reporter);
    if (!events && !options.explain)
        throw InputError("there are no events to weigh. Name their file after the card, or give --explain.");
    const WeighCard card(options.card_or_process, options.overrides);
    const Analysis analysis(card, pdf_folders(), reporter);
    Json json = Json::object();
    std::string text;
    if (options.explain) add_explanations(analysis, json, text);
    if (!events) return ranks.is_leader() ? context.outcome(json, text) : Outcome();
    WeighFiles files{.events = *events, .pdf_folders = pdf_folders(), .journal = {options.journal, options.restart}};
    if (options.output) files.weights = *options.output;
    files.record = record_of(fmt::format("weigh --precision {}", name_of(context.precision)), card, *events);
    const std::optional<WeighResult> result = weigh(analysis, files, context.precision, context.machine, reporter);
    if (!result) return {};
    add_summary(*result, files, json, text);
    json["seed"] = card.physics.seed;
    json["report"] = report_part("weigh", card.all.as_card(), {});
    context.add_statistics(json, reporter);
    return context.outcome(json, text);
}

Outcome run_smear(const Options& options, Ranks& ranks, Reporter& reporter) {
    if (!ranks.is_leader()) return {};
    const WeighCard card(options.card_or_process, options.overrides);
    const std::string output = options.output.value_or("smeared.csv");
    const std::optional<TableSource> events = joined_events_of(options, reporter);
    if (!events) throw InputError("there are no events to smear. Name their file after the card.");
    if (events->range && options.smeared_events > 0)
        throw InputError("--events reads the files again and again, which a range does not allow. Give one of them.");
    const std::string command =
        fmt::format("smear{}{}", options.hypothesis.empty() ? "" : " --hypothesis " + excerpt(options.hypothesis),
                    options.smeared_events == 0 ? "" : fmt::format(" --events {}", options.smeared_events));
    const SmearResult result =
        smear(card, {*events, output, options.hypothesis, options.smeared_events, record_of(command, card, *events)},
              reporter);
    return outcome_of(
        {{"entries", result.entries},
         {"selected", result.selected},
         {"unusable", result.unusable},
         {"passes", result.passes},
         {"acceptance", result.acceptance},
         {"output", output},
         {"seed", card.physics.seed}},
        fmt::format("Smeared: {} of {} events are selected (acceptance {:.4g}{}{}), in {}\n", result.selected,
                    result.entries, result.acceptance,
                    result.unusable > 0 ? fmt::format("; {} unusable", result.unusable) : "",
                    result.passes > 1 ? fmt::format("; the file was read {} times", result.passes) : "", output));
}

}  // namespace hemera::commands
