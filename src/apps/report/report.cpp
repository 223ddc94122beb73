#include "apps/report/report.hpp"

#include <algorithm>
#include <deque>

#include "apps/report/comparison.hpp"
#include "apps/report/scan_section.hpp"
#include "apps/report/sections.hpp"
#include "core/support/json_limits.hpp"
#include "core/support/text.hpp"
#include "io/events/lhe_copy.hpp"
#include "io/streams/result_format.hpp"
#include "io/tables/table_record.hpp"

namespace hemera {

namespace {

namespace fs = std::filesystem;
using report::Json;

constexpr std::size_t max_reported_files = 32;
constexpr std::size_t max_result_megabytes = 64;

std::string unescaped(std::string_view text) {
    std::string plain;
    while (!text.empty()) {
        const std::size_t length =
            text.starts_with("&amp;") ? 5 : (text.starts_with("&lt;") || text.starts_with("&gt;") ? 4 : 1);
        plain += length == 4 ? (text[1] == 'l' ? '<' : '>') : text[0];
        text.remove_prefix(length);
    }
    return plain;
}

Json parsed(const std::string& text, const fs::path& source) {
    at_place(source.string(), [&] { check_json_limits(text); });
    return Json::parse(text);
}

class Report {
  public:
    Report(const std::vector<fs::path>& files, Reporter& reporter) : files_(files), reporter_(reporter) {}

    void add(const fs::path& path) {
        if (std::error_code absent; fs::is_other(path, absent))
            throw InputError("{}: a report reads its files more than once, which a pipe does not allow. Give a file.",
                             path.string());
        at_source(path,
                  [&] { trimmed(LineReader(path).head()).starts_with('{') ? add_result(path) : add_table(path); });
    }

    std::string html(const Discriminants& discriminants) {
        if (!discriminants.empty() && weights_.size() < 2)
            throw InputError("a ROC curve needs the weights of a signal and of a background. Give both files.");
        report::compare_histograms(page_, histograms_);
        report::compare_events(page_, runs_, reporter_);
        for (const report::ReportedRun& run : runs_)
            at_source(run.name,
                      [&] { report::add_generation(page_, run.name, run.summary, run.card, run.events, reporter_); });
        if (!weights_.empty()) report::add_weights(page_, weights_, weigh_card_, discriminants, reporter_);
        for (const auto& [source, result] : fits_)
            at_source(source, [&, &name = source, &own = result] { report::add_fit(page_, name, own); });
        return page_.html();
    }

    /// The tables and event files that were read, including those that only a result's JSON named.
    std::vector<fs::path> inputs;

  private:
    static void at_source(const std::string& source, const std::function<void()>& action) {
        try {
            action();
        } catch (const Json::exception& error) {
            throw InputError("{}: this is not a result as Hemera writes it ({}). Save the output of --json unchanged.",
                             source, excerpt(error.what()));
        }
    }

    static void require_known_version(const Json& result, const fs::path& path) {
        if (!result.contains("report"))
            throw InputError(
                "{}: this is no result of generate, derive, weigh, fit or tracks. Give their --json, or their output.",
                path.string());
        if (result.at("report").at("version").get<double>() > result_version)
            throw InputError("{}: this result needs a newer Hemera. Update it.", path.string());
    }

    /// Finds a command's output file where the command left it, or else beside the JSON, in case both were moved.
    static std::optional<fs::path> output_of(const Json& result, const fs::path& path) {
        if (!result.contains("output")) return std::nullopt;
        const fs::path output = result.at("output").get<std::string>();
        for (const fs::path& place : {path.parent_path() / output, output, path.parent_path() / output.filename()}) {
            if (std::error_code absent; fs::is_regular_file(place, absent)) return place;
        }
        return std::nullopt;
    }

    /// A run is named by its file, with the folder if another file has that name, and by any parameters of a scan.
    std::string name_of(const Json& result, const fs::path& path) const {
        const bool is_unique = std::ranges::count(files_, path.filename(), &fs::path::filename) <= 1;
        std::string name = is_unique ? path.filename() : path;
        if (!result.contains("parameters")) return name;
        for (const auto& entry : result.at("parameters").items())
            name += fmt::format(", {} = {}", entry.key(), entry.value().dump());
        return name;
    }

    void note_histograms(const Json& result, const fs::path& path) {
        if (result.contains("histograms")) histograms_.emplace_back(name_of(result, path), result.at("histograms"));
    }

    void add_run(const Json& result, const fs::path& path) {
        require_known_version(result, path);
        const auto command = result.at("report").at("command").get<std::string>();
        const auto card = result.at("report").at("card").get<std::string>();
        std::optional<fs::path> output = output_of(result, path);
        if (command == "weigh") {
            if (!output)
                throw InputError("{}: the weights that it names are not there. Give their file.", path.string());
            weigh_card_ = card;
            return add_table(*output);
        }
        if (output && (open_table(*output)->format() != TableFormat::lhe || card_in(*output) != trimmed(card)))
            output.reset();
        if (!output && result.contains("output"))
            reporter_.note(
                fmt::format("{}: its events are not at hand as LHE, so there are no distributions.", path.string()));
        if (output) inputs.push_back(*output);
        runs_.push_back({name_of(result, path), result, card, output});
    }

    void add_result(const fs::path& path) {
        Json result = parsed(read_text(path, "result", max_result_megabytes), path);
        for (const Json& run : result.value("runs", Json::array({result}))) note_histograms(run, path);
        if (result.contains("runs")) {
            report::add_scan(page_, path.filename(), result.at("runs"));
            for (const Json& run : result.at("runs")) add_run(run, path);
            return;
        }
        require_known_version(result, path);
        if (result.at("report").at("command") == "tracks") return report::add_tracks(page_, path.filename(), result);
        if (result.at("report").at("command") == "histogram") {
            page_.section("Events", path.filename().string());
            report::add_histograms(page_, result);
            return page_.card(result.at("report").at("card").get<std::string>());
        }
        if (result.at("report").at("command") == "calibrate")
            return report::add_calibration(page_, path.filename(), result);
        if (result.at("report").at("command") == "derive")
            return report::add_derivation(page_, path.filename(), result);
        if (result.at("report").at("command") != "fit") return add_run(result, path);
        fits_.emplace_back(path.filename(), std::move(result));
    }

    static std::string element_in(const fs::path& events, const std::string& tag) {
        LineReader lines(events);
        return unescaped(trimmed(LheHeader(lines).element(tag)));
    }
    static std::string card_in(const fs::path& events) { return element_in(events, "hemeracard"); }

    void add_table(const fs::path& path) {
        inputs.push_back(path);
        const std::unique_ptr<TableReader> table = open_table(path);
        if (table->format() == TableFormat::lhe) {
            const std::string run = element_in(path, "hemerarun");
            const Json summary = run.empty() ? Json() : parsed(run, path);
            if (!run.empty()) require_known_version(summary, path);
            return runs_.push_back({name_of(summary, path), summary, card_in(path), path});
        }
        if (!find_field(*table, weights_marker)) {
            throw InputError("{}: this is neither LHE nor a table of weights. For any other run, give its --json.",
                             path.string());
        }
        if (const auto record = read_record(*table); record && weigh_card_.empty()) weigh_card_ = record->card;
        if (std::ranges::none_of(weights_, [&](const fs::path& other) { return is_same_file(other, path); }))
            weights_.push_back(path);
    }

    const std::vector<fs::path>& files_;
    Reporter& reporter_;
    report::Page page_;
    std::vector<report::ReportedRun> runs_;
    std::vector<std::pair<std::string, Json>> histograms_;
    std::vector<fs::path> weights_;
    std::string weigh_card_;
    std::deque<std::pair<std::string, Json>> fits_;
};

}  // namespace

void write_report(const std::vector<fs::path>& files, const Discriminants& discriminants, const fs::path& output,
                  Reporter& reporter) {
    if (files.empty() || files.size() > max_reported_files)
        throw InputError("a report takes 1 to {} files, and there are {}.", max_reported_files, files.size());
    refuse_to_replace(output, files);
    PendingFile file(output);
    Report report(files, reporter);
    for (const fs::path& path : files) report.add(path);
    refuse_to_replace(output, report.inputs);
    file.write(report.html(discriminants));
    file.commit();
}

}  // namespace hemera
