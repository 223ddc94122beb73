#include "input/runs/decay_run.hpp"

#include <algorithm>
#include <utility>

#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "input/card/card_reader.hpp"
#include "input/madgraph/madgraph_script.hpp"
#include "input/madgraph/madspin_card.hpp"
#include "physics/collider/decay_choice.hpp"

namespace hemera {

namespace {

Card given_card(const CardSources& sources) {
    MadGraphRun run;
    const bool is_toml = sources.main.empty() || sources.main.ends_with(".toml");
    if (const std::string text = is_toml ? "" : read_madgraph_text(sources.main, 1); resembles_madspin_card(text)) {
        read_madspin_card(run.card, text, sources.main);
    } else if (!is_toml && text.find("[decays") == std::string::npos) {
        throw InputError("{}: this is no MadSpin card, since it has no line such as 'decay w+ > all all'.",
                         sources.main);
    } else {
        read_into(run.card, "", is_toml ? Entry::of_file(sources.main) : Entry::of_text(text, sources.main));
    }
    for (const Override& given : sources.overrides) read_into(run.card, given.key, Entry::of(given));
    if (!run.card.decays)
        throw InputError("no decay is asked for. Give a MadSpin card, or a table [decays] with its chains.");
    return std::move(run.card);
}

std::string without_entities(std::string text) {
    for (const auto& [entity, letter] : {std::pair("&lt;", "<"), {"&gt;", ">"}, {"&amp;", "&"}}) {
        for (std::size_t at = text.find(entity); at != std::string::npos; at = text.find(entity, at + 1))
            text.replace(at, std::string_view(entity).size(), letter);
    }
    return text;
}

/// A model's folder on the machine that made the events is sought by its last name, and `loop_sm` is `sm` at tree
/// level.
std::string local_model_name(const std::string& name) {
    std::error_code unknown;
    if (name.starts_with('/') && std::filesystem::is_directory(name, unknown)) return name;
    const std::string last = (std::filesystem::path(name) / "").parent_path().filename();
    return last == "loop_sm" || last.starts_with("loop_sm-") ? last.substr(last.find('_') + 1) : last;
}

/// Keeps the commands that state the model and the process, each in its line. Brackets for corrections are dropped.
std::string tree_level_commands(std::string_view text, const std::string& source, bool keeps_model) {
    std::string kept;
    for (const MadGraphCommand& command : commands_in(text, source)) {
        std::vector<std::string_view> words = split(command.text);
        std::erase_if(words, [](std::string_view word) { return word.starts_with("--") || word == "-modelname"; });
        const bool names_model = words.size() > 2 && is_among(words[0], "import add") && is_among(words[1], "model");
        if (names_model ? !keeps_model : words.empty() || !is_among(words[0], "define generate add")) continue;
        std::string line = names_model ? fmt::format("{} model {}", words[0], local_model_name(std::string(words[2])))
                                       : joined_words(words);
        if (const std::size_t open = line.find('['); open != std::string::npos && !names_model)
            line.erase(open, std::max(line.find(']', open) + 1, open + 1) - open);
        const auto number = to_integer(std::string_view(command.place).substr(command.place.rfind(':') + 1)).value();
        kept.append(std::max<std::ptrdiff_t>(number - 1 - std::ranges::count(kept, '\n'), 0), '\n');
        kept += line + ";";
    }
    return kept;
}

/// The value of a line such as "15.0 = bwcutoff ! comment" in a run card.
std::string_view setting_in(std::string_view run_card, std::string_view name) {
    for (std::string_view line : lines_of(run_card)) {
        line = line.substr(0, line.find_first_of("!#"));
        const std::size_t sign = line.rfind('=');
        if (sign != std::string_view::npos && is_among(trimmed(line.substr(sign + 1)), name))
            return trimmed(line.substr(0, sign));
    }
    return "";
}

Card card_of_madgraph(std::string_view header, const std::string& commands, const std::string& source,
                      bool keeps_model) {
    Reporter silent;
    Card card = read_script(tree_level_commands(commands, source, keeps_model), source, "", silent).back().card;
    const std::string run_card = banner_section(header, "MGRunCard").value_or("");
    if (const std::optional<double> window = to_number(setting_in(run_card, "bwcutoff")); window > 0)
        card.cuts.emplace().bwcutoff = *window;
    for (const std::string_view leg : split(setting_in(run_card, "me_frame"), " ,[]"))
        card.me_frame.push_back(std::max(to_integer(leg).value_or(1), 1));
    return card;
}

/// Takes only what the amplitudes depend on, so that nothing else in the card needs to exist on this machine.
Card card_of_hemera(const std::string& text, const std::string& source, bool keeps_model) {
    Card card;
    const Entry file = Entry::of_text(without_entities(text), source);
    for (const Entry& table : file.members()) {
        if (is_among(table.name(), "version process define")) read_into(card, table.key(), table);
        if (!is_among(table.name(), "model cuts")) continue;
        for (const Entry& entry : table.members()) {
            if (keeps_model && entry.key() == "model.name") {
                at_place(entry.place(), [&] { card.model.choose(local_model_name(entry.text()), ""); });
            } else if (is_among(entry.name(), "widths me_frame bwcutoff") || (keeps_model && table.name() == "model")) {
                read_into(card, entry.key(), entry);
            }
        }
    }
    return card;
}

Card card_in_header(std::string_view header, const std::string& source, bool keeps_model) {
    if (const std::optional<std::string> text = banner_section(header, "hemeracard"))
        return card_of_hemera(*text, source, keeps_model);
    const std::optional<std::string> commands = banner_section(header, "MG5ProcCard");
    const std::string text = without_entities(commands.value_or(""));
    return resembles_script(text) ? card_of_madgraph(header, text, source, keeps_model) : Card();
}

}  // namespace

Card card_for_decays(const CardSources& sources, std::string_view header, const std::filesystem::path& events,
                     Reporter& reporter) {
    Card card = given_card(sources);
    if (card.decays->model && card.decays->spinmode == SpinMode::none) return card;
    const bool names_model = card.places.contains("model.name");
    Card made = card_in_header(header, events.string(), !names_model);
    if (!names_model) {
        if (card.model.restriction) made.model.restrict_to(*card.model.restriction);
        if (card.places.contains("model.complex_mass_scheme"))
            made.model.complex_mass_scheme = card.model.complex_mass_scheme;
        if (card.model.param_card) made.model.parameters.clear();
        made.model.param_card = std::move(card.model.param_card);
        std::ranges::move(card.model.parameters, std::back_inserter(made.model.parameters));
        card.model = std::move(made.model);
    }
    if (const std::optional<std::string> slha = banner_section(header, "slha"); slha && !card.model.param_card) {
        MadGraphRun run{std::move(card), {}};
        run.card.model.param_card = ParamCard::parse(*slha, events.string());
        run.fill_missing_parameters(reporter);
        card = std::move(run.card);
    }
    if (card.processes.empty()) {
        card.processes = std::move(made.processes);
        card.places["process"] = made.place_of("process");
        card.definitions.merge(made.definitions);
    }
    if (!card.cuts) card.cuts = std::move(made.cuts);
    if (!card.widths) card.widths = made.widths;
    if (card.me_frame.empty()) card.me_frame = std::move(made.me_frame);
    return card;
}

}  // namespace hemera
