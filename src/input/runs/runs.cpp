#include "input/runs/runs.hpp"

#include "core/support/error.hpp"
#include "input/card/card_reader.hpp"
#include "input/madgraph/madgraph_parameters.hpp"
#include "input/madgraph/madgraph_script.hpp"
#include "input/runs/card_scan.hpp"

namespace hemera {

namespace {

/// A banner holds both commands and cards. It is appended to `further`, so that its cards are read last and only fill
/// in what the other files leave open.
std::vector<MadGraphRun> read_main(const CardSources& sources, std::vector<std::filesystem::path>& further,
                                   Reporter& reporter) {
    const std::string& main = sources.main;
    MadGraphRun run;
    std::error_code no_file;
    const bool is_toml = main.ends_with(".toml");
    if (main.find_first_of("> ") != std::string::npos && !is_toml && !std::filesystem::exists(main, no_file)) {
        read_into(run.card, "process", Entry::of({.key = "process", .value = main, .flag = "", .is_text = true}));
        return {run};
    }
    if (!is_toml && std::filesystem::is_regular_file(main, no_file)) {
        const std::string text = read_madgraph_text(main, 1);
        const std::filesystem::path folder = std::filesystem::path(main).parent_path();
        if (const std::optional<std::string> commands = banner_section(text, "MG5ProcCard")) {
            further.emplace_back(main);
            return read_script(*commands, main, folder, reporter);
        }
        if (resembles_script(text)) return read_script(text, main, folder, reporter);
        if (resembles_madspin_card(text))
            throw InputError("{}: a MadSpin card has no process. Give that, or a command file, before it.", main);
        if (RunCard::resembles(text))
            throw InputError("{}: a run card has no process. Give that, or a command file, before it.", main);
    }
    Entry file = Entry::of_file(main);
    for (const Override& given : sources.replacements) file.set(Entry::of(given));
    if (const Entry* version = file.find("version")) require_card_version(*version);
    read_into(run.card, "", file);
    return {run};
}

/// Files of changes are read after the cards that they change, wherever they stand.
void read_further(MadGraphRun& run, const std::vector<std::filesystem::path>& paths, Reporter& reporter) {
    std::vector<std::filesystem::path> changes;
    for (const std::filesystem::path& path : paths) {
        if (path.filename().string().ends_with("extramodels.dat")) {
            reporter.note(
                fmt::format("{}: no model is fetched. Models are sought along HEMERA_MODEL_PATH.", path.string()));
        } else if (holds_changes(path)) {
            changes.push_back(path);
        } else {
            run.read_file(path, MadGraphRun::OnConflict::keep_earlier);
        }
    }
    for (const std::filesystem::path& path : changes) read_changes(run, path, reporter);
    if (run.run_card) drop_dependent_parameters(run.card, reporter);
}

/// Adds a run for each card and each point of its model's scan. `outer` has the values that were scanned before.
void add_runs(const std::vector<Card>& cards, const ScanPoint& outer, std::vector<PlannedRun>& runs) {
    for (const Card& card : cards) {
        std::vector<ScanPoint> points = scan_points(card.model);
        if (points.empty()) points.emplace_back();
        for (const ScanPoint& point : points) {
            PlannedRun& run = runs.emplace_back(PlannedRun{card, outer});
            run.scanned.insert(run.scanned.end(), point.begin(), point.end());
            for (const auto& [name, value] : point) run.card.model.set(name, {value, "the scan"});
            // The runs' seeds are 2^32 apart, so that batch jobs with neighbouring seeds never use the same one.
            run.card.seed += std::uint64_t{runs.size() - 1} << 32U;
        }
    }
}

}  // namespace

std::vector<Card> load_cards(const CardSources& sources, Reporter& reporter) {
    std::vector<Card> cards;
    std::vector<std::filesystem::path> further = sources.further;
    for (MadGraphRun& run : read_main(sources, further, reporter)) {
        read_further(run, further, reporter);
        if (run.run_card) {
            for (const std::string& warning : run.run_card->warnings()) reporter.note("Warning: " + warning);
            run.run_card->apply_to(run.card);
        }
        run.madspin.apply_to(run.card, reporter);
        for (const Override& given : sources.overrides) read_into(run.card, given.key, Entry::of(given));
        if (run.card.processes.empty())
            throw InputError("{}: there is no process. Add a line such as process = \"p p > t t~\" at the top.",
                             sources.main);
        if (run.fills_missing_parameters) run.fill_missing_parameters(reporter);
        cards.push_back(std::move(run.card));
    }
    return cards;
}

std::vector<PlannedRun> runs_of(const std::vector<Card>& cards) {
    std::vector<PlannedRun> runs;
    add_runs(cards, {}, runs);
    return runs;
}

std::vector<PlannedRun> runs_of(const CardSources& sources, Reporter& reporter) {
    const CardScan scan(sources);
    if (scan.points().empty()) return runs_of(load_cards(sources, reporter));
    std::vector<PlannedRun> runs;
    Reporter silent;
    for (const ScanPoint& point : scan.points())
        add_runs(load_cards(scan.sources_at(point), runs.empty() ? reporter : silent), point, runs);
    return runs;
}

}  // namespace hemera
