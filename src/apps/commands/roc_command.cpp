// The commands that present results: `roc` measures how well discriminants separate samples, and `report` writes a
// page.

#include <algorithm>
#include <set>

#include "apps/commands/context.hpp"
#include "apps/report/report.hpp"
#include "core/support/error.hpp"
#include "core/support/files.hpp"
#include "core/support/text.hpp"
#include "io/tables/file_list.hpp"
#include "jobs/mem/separation.hpp"

namespace hemera::commands {

namespace {

constexpr std::size_t max_discriminants = 20;

/// Parses an argument of --by, which is either "NAME=FORMULA" or a formula that serves as its own name.
std::pair<std::string, UserFormula> discriminant_of(const std::string& text) {
    const std::size_t sign = text.find_first_of("=<>!");
    const bool is_named = sign != std::string::npos && text[sign] == '=' && text[sign + 1] != '=';
    const std::string formula(trimmed(std::string_view(text).substr(is_named ? sign + 1 : 0)));
    return {is_named ? std::string(trimmed(std::string_view(text).substr(0, sign))) : formula,
            {formula, "--by " + excerpt(text)}};
}

SeparationRequest request_of(const Options::Roc& options) {
    SeparationRequest request{list_files(options.signal), list_files(options.background), {}, {}, {}};
    if (options.discriminants.size() > max_discriminants)
        throw InputError("give --by at most {} times.", max_discriminants);
    std::set<std::string> names{"", "error"};
    for (const std::string& text : options.discriminants) {
        const auto& [name, formula] = request.discriminants.emplace_back(discriminant_of(text));
        if (!names.insert(name).second || !names.insert(name + "_error").second)
            throw InputError("{}: the name '{}' is taken. Give another, as in --by NAME=FORMULA.", formula.place,
                             excerpt(name));
    }
    for (const std::string& text : options.selection) request.selection.push_back({text, "--select " + excerpt(text)});
    if (!options.weight.empty()) request.weight = {options.weight, "--weight"};
    return request;
}

}  // namespace

Outcome run_roc(const Options& options, Ranks& ranks, Reporter& reporter) {
    if (!ranks.is_leader()) return {};
    const SeparationRequest request = request_of(options.roc);
    std::vector<std::filesystem::path> outputs;
    if (options.roc.templates)
        outputs = {*options.roc.templates + "signal.csv", *options.roc.templates + "background.csv"};
    if (options.plot) require_drawable(outputs.emplace_back(*options.plot));
    for (const std::filesystem::path& output : outputs) {
        refuse_to_replace(output, request.signal);
        refuse_to_replace(output, request.background);
        require_writable(output);
    }

    const std::vector<RankedSample> samples = read_ranked_samples(request, reporter);
    Json json = Json::object();
    std::string text;
    for (const RankedSample& sample : samples) {
        json["samples"].push_back({{"file", sample.file.string()},
                                   {"signal", sample.is_signal},
                                   {"events", sample.weights.size()},
                                   {"weight", sample.total()},
                                   {"without_value", sample.without_value}});
        text += fmt::format("{} {}: {} events, of weight {:.4g}\n", sample.is_signal ? "Signal" : "Background",
                            sample.file.string(), sample.weights.size(), sample.total());
    }
    text += "Areas under the ROC curves:\n";
    std::vector<RocCurve> curves;
    for (const auto& [name, formula] : request.discriminants) {
        const RocCurve& curve = curves.emplace_back(samples, curves.size());
        if (curves.size() == 1) json.update({{"auc", curve.area}, {"auc_error", curve.error}});
        json.update({{"auc_" + name, curve.area}, {"auc_" + name + "_error", curve.error}});
        text += fmt::format("  {:.4f} +- {:.4f}  {}\n", curve.area, curve.error, name);
    }
    if (options.roc.templates) {
        write_template(outputs[0], samples, true, options.roc.bins);
        write_template(outputs[1], samples, false, options.roc.bins);
    }
    if (options.plot) write_figure(separation_figure(request, samples, curves, options.roc.bins), *options.plot);
    return outcome_of(json, text);
}

Outcome run_report(const Options& options, Ranks& ranks, Reporter& reporter) {
    if (!ranks.is_leader()) return {};
    const std::string output = options.output.value_or("report.html");
    write_report({options.reported.begin(), options.reported.end()}, request_of(options.roc).discriminants, output,
                 reporter);
    return outcome_of({{"output", output}}, fmt::format("The report is in {}\n", output));
}

}  // namespace hemera::commands
