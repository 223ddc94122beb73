// The command `histogram`, and the histograms in a result.
#include "apps/commands/histogram_command.hpp"

#include <algorithm>
#include <cmath>

#include "apps/report/stored_results.hpp"
#include "core/support/error.hpp"
#include "core/support/files.hpp"
#include "input/card/card_reader.hpp"
#include "physics/histograms/histogram_figure.hpp"
#include "physics/histograms/histogram_files.hpp"
#include "physics/histograms/lhe_histograms.hpp"
#include "physics/setup/setup.hpp"

namespace hemera::commands {

namespace {

std::string histogram_line(const Histogram& histogram, const std::string& unit) {
    const auto& [values, variances] = histogram.by_weight[0];
    double inside = 0;
    double outside = 0;
    double worst = 0;
    for (std::size_t cell = 0; cell < histogram.definition.cells(); ++cell) {
        const bool is_flow = histogram.definition.is_flow(cell);
        (is_flow ? outside : inside) += values[cell];
        if (!is_flow && values[cell] != 0) worst = std::max(worst, std::sqrt(variances[cell]) / std::abs(values[cell]));
    }
    return fmt::format("  {}: {:.6g} {} in its bins and {:.3g} outside; the worst bin has an error of {:.3g}%\n",
                       histogram.definition.name, inside, unit, outside, 100 * worst);
}

/// The card needs no process, since the events have theirs.
Card card_of_histograms(const Options& options) {
    Card card;
    const Entry file = Entry::of_file(options.card_or_process);
    if (const Entry* version = file.find("version")) require_card_version(*version);
    read_into(card, "", file);
    for (const Override& given : options.overrides) read_into(card, given.key, Entry::of(given));
    return card;
}

}  // namespace

void add_histograms(const HistogramSet& set, const std::optional<std::filesystem::path>& file, Json& json,
                    std::string& text) {
    if (set.histograms.empty()) return;
    json["histograms"] = Json::parse(histograms_json(set));
    json["report"]["panels"] = report_part("histogram", "", figure_of(set))["panels"];
    if (file) {
        write_histograms(set, *file);
        json["histogram_file"] = file->string();
    }
    text += file ? fmt::format("Histograms in {}:\n", file->string())
                 : "Histograms, which --json prints and --histograms FILE writes:\n";
    for (const Histogram& histogram : set.histograms) text += histogram_line(histogram, set.unit);
}

Outcome run_histogram(const Options& options, Ranks& ranks, Reporter& reporter) {
    if (!ranks.is_leader()) return {};
    const Card card = card_of_histograms(options);
    const HistogramDefinitions definitions = histograms_in(card.histograms);
    if (definitions.empty())
        throw InputError("{}: there are no histograms. Add a table such as [histograms.pt_z].",
                         options.card_or_process.empty() ? "the card" : options.card_or_process);
    if (options.histograms) {
        require_histogram_file(*options.histograms);
        refuse_to_replace(*options.histograms, {options.card_or_process, options.events});
    }
    if (std::ranges::any_of(definitions, [](const HistogramDefinition& each) { return each.accuracy.has_value(); }))
        reporter.note("The events decide the errors, so the histograms' accuracy has no effect.");
    const HistogramSet set = fill_from_lhe(options.events, definitions, model_of(card, reporter),
                                           card.cuts ? card.cuts->maxjetflavor : 0, reporter);
    set.warn_of_losses(reporter);
    Json json{{"report", report_part("histogram", histogram_tables_text(card.histograms), {})}};
    std::string text;
    add_histograms(set, options.histograms, json, text);
    return outcome_of(json, text);
}

}  // namespace hemera::commands
