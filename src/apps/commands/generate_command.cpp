// The commands `generate` and `reweight`, and their results as text and as JSON.

#include <algorithm>
#include <numeric>
#include <span>

#include "apps/commands/context.hpp"
#include "apps/commands/histogram_command.hpp"
#include "core/support/error.hpp"
#include "core/support/files.hpp"
#include "input/runs/runs.hpp"
#include "jobs/generate/generate.hpp"
#include "jobs/generate/gridpack.hpp"
#include "jobs/generate/reweight.hpp"
#include "physics/histograms/histogram_files.hpp"

namespace hemera::commands {

namespace {

/// Lists the largest contributions to the cross section. A last row holds the sum of all the others.
std::string parts_table(const GenerateResult& result) {
    constexpr std::size_t most_rows = 10;
    const std::vector<Estimate>& parts = result.integral.parts;
    if (parts.size() < 2) return "";
    std::vector<std::size_t> order(parts.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t i) { return -std::abs(parts[i].value); });
    const auto row = [](const Estimate& estimate, const std::string& label) {
        return fmt::format("  {:12.6g} +- {:<9.2g} {}\n", estimate.value, estimate.error(), label);
    };
    std::string text;
    for (const std::size_t i : std::span(order).first(std::min(most_rows, order.size()))) {
        const std::vector<std::string>& names = result.subprocesses[i];
        text += row(parts[i], names.size() > 1 ? fmt::format("{} and {} alike", names[0], names.size() - 1) : names[0]);
    }
    if (parts.size() <= most_rows) return text;
    Estimate rest;
    for (const std::size_t i : std::span(order).subspan(most_rows)) rest += parts[i];
    return text + row(rest, fmt::format("in {} smaller ones", parts.size() - most_rows));
}

std::string in_percent(double central, double plus, double minus) {
    return fmt::format("{:.6g} +{:.3g}% -{:.3g}%", central, 100 * plus / std::abs(central),
                       100 * minus / std::abs(central));
}

void add_uncertainties(const WeightSummary& weights, Json& json, std::string& text) {
    if (weights.scale_envelope) {
        const auto [central, low, high] = *weights.scale_envelope;
        json["scale_envelope"] = {{"central", central}, {"low", low}, {"high", high}};
        text += fmt::format("Scale envelope: {}\n", in_percent(central, high - central, central - low));
    }
    for (const auto& [set, error_type, uncertainty] : weights.pdf_errors) {
        const auto& [central, of_fit, of_parameters, total] = uncertainty;
        json["pdf_errors"][set] = {{"error_type", error_type},
                                   {"central", central},
                                   {"plus", total.plus},
                                   {"minus", total.minus},
                                   {"fit_plus", of_fit.plus},
                                   {"fit_minus", of_fit.minus},
                                   {"parameters_plus", of_parameters.plus},
                                   {"parameters_minus", of_parameters.minus}};
        text += fmt::format("PDF error of {} ({}, at 68% CL): {}\n", set, error_type,
                            in_percent(central, total.plus, total.minus));
    }
}

void add_weights(const WeightSummary& weights, Json& json, std::string& text) {
    const auto& means = weights.means;
    constexpr std::size_t most_rows = 20;
    if (!means.empty()) text += "Means of the further weights:\n";
    for (std::size_t row = 0; const auto& [name, mean] : means) {
        json["weights"][name] = mean;
        if (row++ < most_rows) text += fmt::format("  {:12.6g}  {}\n", mean, name);
    }
    if (means.size() > most_rows) text += fmt::format("  and {} more\n", means.size() - most_rows);
    add_uncertainties(weights, json, text);
}

std::pair<Json, std::string> summary_of(const GenerateResult& result, const GenerateFiles& files, Context& context,
                                        Reporter& reporter) {
    const Integral& integral = result.integral;
    const Estimate total = integral.total();
    const double chi_square = integral.chi_square_per_degree();
    Json json = Json::parse(summary_json(result));
    json["report"]["card"] = result.card;
    std::string text = fmt::format("{}: {:.6g} +- {:.2g} {}", result.is_decay ? "Width" : "Cross section", total.value,
                                   total.error(), result.is_decay ? "GeV" : "pb");
    if (integral.iterations > 1)
        text += fmt::format("  (chi2/dof {:.2f} over {} iterations)", chi_square, integral.iterations);
    text += "\n" + parts_table(result);
    if (result.events > 0) {
        const UnweightedPoints::Summary& summary = result.unweighting;
        json["output"] = files.events.string();
        if (result.decay_overweights.events > 0) json["overweight_decays"] = result.decay_overweights.events;
        text += fmt::format("Events: {} in {}  (efficiency {:.2g}%; {} overweight, carrying an excess of {:.2f}%)\n",
                            result.events, files.events.string(), 100 * summary.efficiency, summary.overweight_points,
                            100 * summary.excess);
    }
    add_weights(result.weights, json, text);
    if (context.precision != Precision::full)
        text += fmt::format("Redone in double precision: {} of {:.0f} points\n", integral.irregular.redone,
                            integral.evaluations);
    if (integral.irregular.non_finite > 0)
        reporter.note(
            fmt::format("Warning: {} points had no finite weight and count as zero.", integral.irregular.non_finite));
    context.add_statistics(json, reporter);
    return {json, text};
}

/// Puts a run's number into a file's name, so that events.lhe.gz becomes events_2.lhe.gz.
std::filesystem::path numbered(const std::filesystem::path& path, std::size_t number) {
    if (is_stream(path)) return path;
    std::string name = path.filename();
    const bool has_two_endings = name.ends_with(".gz") || path.stem().extension() == ".tar";
    const std::size_t dot = name.rfind('.', has_two_endings ? name.rfind('.') - 1 : std::string::npos);
    return path.parent_path() / name.insert(std::min(dot, name.size()), fmt::format("_{}", number));
}

/// The files of one run. If there are several runs, each file's name gets the run's number.
GenerateFiles files_of(const Options& options, std::optional<std::size_t> number) {
    const auto own = [&](const std::optional<std::string>& path) -> std::optional<std::filesystem::path> {
        if (!path) return std::nullopt;
        return number ? numbered(*path, *number) : std::filesystem::path(*path);
    };
    GenerateFiles files{*own(options.output.value_or("events.lhe.gz")),
                        own(options.grid),
                        own(options.save_grid),
                        pdf_folders(),
                        {own(options.journal), options.restart}};
    std::vector<std::filesystem::path> cards(options.further_cards.begin(), options.further_cards.end());
    cards.emplace_back(options.card_or_process);
    refuse_to_replace(files.events, cards);
    if (files.save_grid) refuse_to_replace(*files.save_grid, cards);
    return files;
}

/// Checks before the work is done that the histograms' file can be written.
std::optional<std::filesystem::path> histogram_file_of(const Options& options, const Card& card,
                                                       const GenerateFiles& files, std::optional<std::size_t> number) {
    if (!options.histograms) return std::nullopt;
    if (histograms_in(card.histograms).empty())
        throw InputError("{}: there are no histograms to write. Add a table such as [histograms.pt_z] to the card.",
                         *options.histograms);
    const std::filesystem::path given = *options.histograms;
    std::filesystem::path path = number ? numbered(given, *number) : given;
    require_histogram_file(path);
    for (const std::optional<std::filesystem::path>& other :
         {std::optional(files.events), files.grid, files.save_grid}) {
        if (other && is_same_file(*other, path))
            throw InputError("the histograms would replace '{}'. Give them another name.", other->string());
    }
    refuse_to_replace(path, {options.card_or_process});
    return path;
}

/// A run card's `gridpack = True` makes a gridpack beside the events, unless the command line says which events to
/// make.
std::optional<std::filesystem::path> gridpack_to_make(const Options& options, const Card& card, Reporter& reporter) {
    if (options.gridpack) {
        const std::filesystem::path given = *options.gridpack;
        return given.has_filename() ? given : given.parent_path();
    }
    if (!card.gridpack) return std::nullopt;
    if (!options.output && !options.save_grid && std::ranges::count(options.overrides, "events", &Override::key) == 0)
        return "gridpack.tar.gz";
    reporter.note("The command line overrides gridpack = True. To make a gridpack, add --gridpack gridpack.tar.gz.");
    return std::nullopt;
}

std::vector<PlannedRun> planned_runs(const Options& options, Reporter& reporter) {
    if (!options.hypothesis.empty()) return runs_of(cards_of(options, reporter));
    return runs_of(
        {options.card_or_process, {options.further_cards.begin(), options.further_cards.end()}, options.overrides},
        reporter);
}

std::optional<OpenedGridpack> gridpack_to_run(const Options& options, Reporter& reporter) {
    const std::string& path = options.card_or_process;
    if (is_archive_name(path))
        throw InputError("{}: this is an archive. Unpack it with tar -xf, and name its folder.", path);
    if (!is_gridpack(path)) return std::nullopt;
    if (options.grid || options.gridpack || !options.further_cards.empty())
        throw InputError("{}: a gridpack has its cards and its grid. Give no others, and no --gridpack.", path);
    return OpenedGridpack(path, options.overrides, reporter);
}

}  // namespace

Outcome run_generate(const Options& options, Ranks& ranks, Reporter& reporter) {
    Context context(options, ranks, reporter);
    const std::optional<OpenedGridpack> source = gridpack_to_run(options, reporter);
    const std::vector<PlannedRun> runs = source ? runs_of({source->card}) : planned_runs(options, reporter);
    const bool is_single = runs.size() == 1 && runs[0].scanned.empty();
    Json all;
    std::string all_text;
    for (std::size_t number = 0; const auto& [card, scanned] : runs) {
        // A rank is dismissed before the last run if the leader has failed.
        if (ranks.is_dismissed()) break;
        const PlaceInJob place{&ranks, ++number == runs.size()};
        GenerateFiles files = files_of(options, is_single ? std::nullopt : std::optional(number));
        if (source) {
            files.grid = source->grid;
            files.pdf_folders.insert(files.pdf_folders.begin(), source->pdf_folder);
        }
        std::optional<std::filesystem::path> gridpack = gridpack_to_make(options, card, reporter);
        if (gridpack && !is_single) gridpack = numbered(*gridpack, number);
        if (gridpack && !histograms_in(card.histograms).empty())
            throw InputError("{}: a gridpack only makes events. Remove the histograms, and fill them from its events.",
                             card.histograms.required("histograms").place());
        const auto histogram_file =
            histogram_file_of(options, card, files, is_single ? std::nullopt : std::optional(number));
        std::string title = fmt::format("Run {} of {}", number, runs.size());
        for (const auto& [name, value] : scanned) title += fmt::format(", {} = {}", name, value);
        if (!is_single) reporter.note(title);
        const std::optional<GenerateResult> result =
            gridpack ? make_gridpack(*gridpack, card, options.output || !options.gridpack, files, context.precision,
                                     context.machine, reporter, place)
                     : generate(card, files, context.precision, context.machine, reporter, place);
        if (!result) continue;
        auto [json, text] = summary_of(*result, files, context, reporter);
        add_histograms(result->histograms, histogram_file, json, text);
        if (gridpack) {
            json["gridpack"] = gridpack->string();
            text += fmt::format("Gridpack: {}\n", gridpack->string());
        }
        json["parameters"] = std::map(scanned.begin(), scanned.end());
        if (is_single) json.erase("parameters");
        (is_single ? all : all["runs"].emplace_back()) = std::move(json);
        all_text += is_single ? text : fmt::format("{}\n{}", title, text);
    }
    return ranks.is_leader() ? context.outcome(all, all_text) : Outcome();
}

Outcome run_reweight(const Options& options, Ranks& ranks, Reporter& reporter) {
    CardContext context(options, ranks, reporter);
    const ReweightFiles files{options.events, options.output.value_or("reweighted.lhe.gz"), pdf_folders()};
    refuse_to_replace(files.output, {options.card_or_process});
    const std::optional<ReweightResult> result =
        reweight(context.card, files, context.precision, context.machine.dispatcher(), reporter);
    if (!result) return {};
    Json json{{"events", result->events}, {"output", files.output.string()}, {"mean_weight", result->mean}};
    std::string text = fmt::format("Events: {} in {}, with a mean weight of {:.6g}\n", result->events,
                                   files.output.string(), result->mean);
    add_weights(result->weights, json, text);
    return context.outcome(json, text);
}

}  // namespace hemera::commands
