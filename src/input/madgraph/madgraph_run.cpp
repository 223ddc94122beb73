#include "input/madgraph/madgraph_run.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "core/support/error.hpp"
#include "core/support/files.hpp"
#include "core/support/text.hpp"
#include "input/madgraph/madgraph_commands.hpp"

namespace hemera {

namespace {

using OnConflict = MadGraphRun::OnConflict;

/// These options of ReweightInterface.do_change steer MadGraph's own work. Events of leading order are reweighted in
/// the same way in every mode, and Hemera always sums over helicities.
bool has_no_effect_on_weights(CommandWords words) {
    if (words.size() < 3 || lower_case(words[0]) != "change") return lower_case(words[0]) == "done";
    const std::string option = lower_case(words[1]);
    const std::string value = lower_case(words[2]);
    if (option == "mode") return is_among(value, "lo nlo lo+nlo nlo_tree");
    if (option == "output") return value == "default";
    return is_among(option, "rwgt_dir helicity keep_ordering use_eventid multicore allow_missing_finalstate");
}

/// Each `launch` starts a parameter point, which is named by --rwgt_name or else rwgt_1, rwgt_2 and so on. This follows
/// ReweightInterface.do_launch in madgraph/interface/reweight_interface.py.
void read_reweight_card(Card& card, std::string_view text, const std::string& source) {
    std::vector<WeightChoice::Point>& points = card.weights.points;
    points.clear();
    for (const MadGraphCommand& command : commands_in(text, source)) {
        at_place(command.place, [&] {
            const std::vector<std::string_view> words = split(command.text);
            if (lower_case(words[0]) == "launch") {
                constexpr std::string_view flag = "--rwgt_name=";
                const auto named =
                    std::ranges::find_if(words, [&](std::string_view word) { return word.starts_with(flag); });
                points.push_back({named == words.end() ? fmt::format("rwgt_{}", points.size() + 1)
                                                       : std::string(named->substr(flag.size())),
                                  {}});
            } else if (lower_case(words[0]) == "set" && !points.empty()) {
                points.back().values.push_back(
                    parameter_in(without_equals_sign(CommandWords(words).subspan(1)), command.place));
            } else if (!has_no_effect_on_weights(words)) {
                throw InputError("'{}' is not supported in a reweight card. Use 'launch' and 'set' alone.",
                                 excerpt(command.text));
            }
        });
    }
}

void read_run_card(MadGraphRun& run, std::string_view text, const std::string& source, OnConflict on_conflict) {
    RunCard given;
    given.read(text, source);
    if (run.run_card && on_conflict == OnConflict::keep_earlier) given.amend_by(*run.run_card);
    run.run_card = std::move(given);
}

void read_param_card(Card& card, std::string_view text, const std::string& source, OnConflict on_conflict) {
    card.model.param_card = ParamCard::parse(text, source);
    if (on_conflict == OnConflict::replace) card.model.parameters.clear();
}

void read_banner(MadGraphRun& run, std::string_view text, const std::string& source, OnConflict on_conflict) {
    const std::optional<std::string> settings = banner_section(text, "MGRunCard");
    const std::optional<std::string> parameters = banner_section(text, "slha");
    if (!settings || !parameters)
        throw InputError("{}: this banner has no whole <{}>. Is the file complete?", source,
                         settings ? "slha" : "MGRunCard");
    read_run_card(run, *settings, source, on_conflict);
    const bool replaces = on_conflict == OnConflict::replace;
    if (replaces || !run.card.model.param_card) read_param_card(run.card, *parameters, source, on_conflict);
    const std::optional<std::string> points = banner_section(text, "reweight_card");
    if (points && (replaces || run.card.weights.points.empty())) read_reweight_card(run.card, *points, source);
    const std::optional<std::string> decays = banner_section(text, "madspin");
    if (decays && (replaces || !run.card.decays)) read_madspin_card(run.card, *decays, source);
}

}  // namespace

void MadGraphRun::read_file(const std::filesystem::path& path, OnConflict on_conflict) {
    if (is_among(lower_case(path.extension().string()), ".f .f90 .inc"))
        throw InputError(
            "{}: Hemera runs no Fortran. Leave the file out, and write its cut or scale as a formula, as in --set "
            "'cuts.formulas=pt(j1) > 100' or --set collider.scale=HT/4.",
            path.string());
    const std::string text = read_madgraph_text(path, 16);
    const auto has_line = [&](std::string_view first_word) {
        return std::ranges::any_of(lines_of(text), [&](std::string_view line) {
            return !split(line).empty() && lower_case(split(line)[0]) == first_word;
        });
    };
    if (banner_section(text, "MG5ProcCard") || banner_section(text, "MGRunCard")) {
        read_banner(*this, text, path.string(), on_conflict);
    } else if (resembles_madspin_card(text)) {
        read_madspin_card(card, text, path);
    } else if (has_line("block") || has_line("decay")) {
        read_param_card(card, text, path.string(), on_conflict);
    } else if (has_line("launch")) {
        read_reweight_card(card, text, path.string());
    } else {
        read_run_card(*this, text, path.string(), on_conflict);
    }
}

void MadGraphRun::fill_missing_parameters(Reporter& reporter) {
    if (!card.model.param_card) return;
    const ModelDefinition model = card.model.definition();
    std::vector<std::string> added;
    for (const ModelDefinition::Input& input : model.inputs) {
        const ParamCard::Entry entry{input.is_automatic ? "auto" : fmt::to_string(input.value), 0};
        if (input.is_free() && !input.is_scale &&
            card.model.param_card->entries.try_emplace({input.block, input.code}, entry).second)
            added.push_back(input.name);
    }
    if (added.empty()) return;
    reporter.note(fmt::format("{} lacks these parameters, which keep the model's defaults: {}.",
                              card.model.param_card->source, fmt::join(added, ", ")));
}

std::string read_madgraph_text(const std::filesystem::path& path, std::size_t limit_megabytes) {
    constexpr std::string_view no_break_space = "\xc2\xa0";
    std::string text = read_text(path, "card", limit_megabytes);
    for (std::size_t at = text.find(no_break_space); at != std::string::npos; at = text.find(no_break_space, at))
        text.replace(at, no_break_space.size(), no_break_space.size(), ' ');
    return text;
}

std::optional<std::string> banner_section(std::string_view banner, std::string_view tag) {
    const std::string lower = lower_case(banner);
    const std::string opening = lower_case(fmt::format("<{}>", tag));
    const std::size_t start = lower.find(opening);
    const std::size_t end = lower.find(lower_case(fmt::format("</{}>", tag)), start);
    if (end == std::string::npos) return std::nullopt;
    std::string section(lines_of(banner.substr(0, start + 1)).size() - 1, '\n');
    section += banner.substr(start + opening.size(), end - start - opening.size());
    for (const std::string_view mark : {"<![CDATA[", "]]>"}) {
        if (const std::size_t at = section.find(mark); at != std::string::npos) section.erase(at, mark.size());
    }
    return section;
}

}  // namespace hemera
