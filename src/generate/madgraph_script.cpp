#include "generate/madgraph_script.hpp"

#include <algorithm>
#include <set>

#include <fmt/ranges.h>

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace hemera {

namespace {

using Words = std::span<const std::string_view>;

struct Command {
    std::string text;
    std::string place;
};

/// Without comments, split at ';', and joined after '\'.
std::vector<Command> commands_in(std::string_view text, const std::string& source) {
    std::vector<Command> commands;
    std::string joined;
    for (std::size_t number = 0; std::string_view line : lines_of(text)) {
        ++number;
        line = trimmed(line.substr(0, line.find('#')));
        joined += line.substr(0, line.size() - (line.ends_with('\\') ? 1 : 0));
        if (line.ends_with('\\')) continue;
        for (const std::string_view part : split(joined, ";")) {
            if (!trimmed(part).empty())
                commands.push_back({std::string(trimmed(part)), fmt::format("{}:{}", source, number)});
        }
        joined.clear();
    }
    if (!joined.empty()) throw InputError("{}: the last line ends in a backslash. Is the file complete?", source);
    return commands;
}

std::string joined_words(Words words) {
    return fmt::to_string(fmt::join(words, " "));
}

/// From what follows `set`: "MT 172", "mass 6 172" or "width 6 auto".
std::pair<std::string, ModelChoice::Value> parameter_in(Words words, const std::string& place) {
    if (!words.empty() && lower_case(words[0]) == "param_card") words = words.subspan(1);
    if (words.size() < 2) throw InputError("write a name and a value after 'set'.");
    const auto is_scan = [](std::string_view word) { return lower_case(word).starts_with("scan"); };
    const auto value = std::find_if(words.begin() + 1, words.end() - 1, is_scan);
    Words name(words.begin(), value);
    if (name.size() == 2 && !to_integer(name[1])) name = name.subspan(1);  // a block and then a name
    std::string key = joined_words(name);
    if (lower_case(key).starts_with("width ")) key.replace(0, key.find(' '), "decay");
    return {key, ModelChoice::Value::of_text(joined_words({value, words.end()}), place)};
}

void read_reweight_card(Card& card, std::string_view text, const std::string& source) {
    std::vector<WeightChoice::Point>& points = card.weights.points;
    points.clear();
    for (const Command& command : commands_in(text, source)) {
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
                points.back().values.push_back(parameter_in(Words(words).subspan(1), command.place));
            } else if (!command.text.starts_with("change rwgt_dir") &&
                       lower_case(command.text) != "change helicity false") {
                throw InputError("'{}' is not supported in a reweight card. Use 'launch' and 'set' alone.",
                                 excerpt(command.text));
            }
        });
    }
}

class ScriptReader {
  public:
    ScriptReader(std::filesystem::path folder, Reporter& reporter) : folder_(std::move(folder)), reporter_(reporter) {}

    std::vector<MadGraphRun> read(const std::vector<Command>& commands, const std::string& source) && {
        for (const Command& command : commands) {
            place_ = command.place;
            at_place(place_, [&] { run(split(command.text)); });
        }
        if (is_launching_ || !is_launched_) at_place(source, [&] { finish_run(); });
        return std::move(runs_);
    }

  private:
    void run(Words words) {
        const std::string verb = lower_case(words[0]);
        const std::string object = words.size() > 1 ? lower_case(words[1]) : "";
        if (is_launching_ && is_among(verb, "import define generate add output launch exit quit")) finish_run();
        if (verb == "import" && object == "model" && words.size() > 2) return import_model(std::string(words[2]));
        if (verb == "add" && object == "model" && words.size() > 2)
            return current_.card.model.add(std::string(words[2]), base_for(words[2]));
        if (verb == "define" && words.size() > 2) return define(object, words.subspan(words[2] == "=" ? 3 : 2));
        if (verb == "generate") return start_process(words.subspan(1));
        if (verb == "add" && object == "process") return add_process(words.subspan(2));
        if (verb == "output") return output(words.subspan(1));
        if (verb == "launch") return launch(words.subspan(1));
        if (is_among(verb, "display help history open done exit quit 0")) return;
        if (verb == "set" && !is_launching_) return set_option(words.subspan(1));
        if (verb == "set" && is_among(object, "nb_core run_mode automatic_html_opening stdout_level")) return;
        if (is_launching_) return answer(words);
        throw InputError(
            "the command '{}' is not supported. Use import model, define, generate, add, output, launch and set.",
            excerpt(joined_words(words)));
    }

    static std::string folder_in(Words words) {
        const auto name = std::ranges::find_if(
            words, [](std::string_view word) { return !word.starts_with('-') && word != "madevent"; });
        return name == words.end() ? "" : (std::filesystem::path(*name) / "").lexically_normal().string();
    }

    /// A new folder has fresh cards.
    void output(Words words) {
        if (!words.empty() &&
            (words[0].starts_with("standalone") || is_among(words[0], "pythia8 matrix aloha madweight")))
            throw InputError("'output {}' makes no events. For an amplitude's source, use `hemera export`.",
                             excerpt(words[0]));
        output_ = folder_in(words);
        reset_cards();
    }

    void launch(Words words) {
        if (!words.empty() && !words[0].starts_with('-') && folder_in(words) != output_)
            throw InputError("'launch {}' is not the last output. Launch each process right after its output.",
                             excerpt(words[0]));
        is_launching_ = is_launched_ = true;
    }

    void reset_cards() {
        current_.card.model.param_card.reset();
        current_.card.model.parameters.clear();
        current_.card.weights = {};
        current_.run_card.emplace();
        is_reweighted_.reset();
    }

    std::filesystem::path base_for(std::string_view name) const {
        std::error_code unknown;
        const auto exists = [&](std::string_view part) { return std::filesystem::exists(folder_ / part, unknown); };
        return exists(name) || exists(name.substr(0, name.rfind('-'))) ? folder_ : "";
    }

    /// MadGraph's own definitions of p and j, which its histories repeat, follow the model.
    void import_model(const std::string& name) {
        leave_process();
        current_.card.model = {};
        current_.card.model.choose(name, base_for(name));
        const std::set<std::string_view> usual{"g", "u", "c", "d", "s", "u~", "c~", "d~", "s~"};
        std::erase_if(current_.card.definitions, [&](const auto& definition) {
            const std::vector<std::string_view> members = split(definition.second);
            return is_among(definition.first, "p j") && std::set(members.begin(), members.end()) == usual;
        });
    }

    /// A definition uses the others as they are at that moment.
    void define(const std::string& name, Words words) {
        constexpr std::size_t max_length = 100000;
        std::map<std::string, std::string>& definitions = current_.card.definitions;
        std::string members;
        for (const std::string_view word : words) {
            const auto known = definitions.find(lower_case(word));
            members += (known == definitions.end() || known->second.find('/') != std::string::npos ? std::string(word)
                                                                                                   : known->second) +
                       " ";
            if (members.size() > max_length)
                throw InputError("a definition may have at most {} characters.", max_length);
        }
        if (used_.contains(name))
            throw InputError("'{}' is defined anew after a process has used it. Give the new one another name.",
                             excerpt(name));
        for (const auto& [other, text] : definitions) {
            if (const std::string lower = lower_case(text);
                other != name && std::ranges::count(split(lower, " /"), name) > 0)
                throw InputError("'{}' is defined anew after '{}' has used it. Give the new one another name.",
                                 excerpt(name), excerpt(other));
        }
        definitions[name] = trimmed(members);
    }

    void leave_process() {
        if (!current_.card.processes.empty() && !is_launched_)
            reporter_.note(fmt::format("{}: the process before this line is never launched, and is left out.", place_));
        current_.card.processes.clear();
        current_.card.places.erase("process");
        reset_cards();
        used_.clear();
        is_launched_ = false;
    }

    void start_process(Words words) {
        leave_process();
        add_process(words);
    }

    void add_process(Words words) {
        std::vector<std::string_view> kept;
        std::ranges::copy_if(words, std::back_inserter(kept),
                             [](std::string_view word) { return word != "--no_warning=duplicate"; });
        for (const std::string_view word : kept) {
            for (const std::string_view name : split(word, ">,()/$|{}")) used_.insert(lower_case(name));
        }
        current_.card.processes.push_back(joined_words(kept));
        current_.card.places.try_emplace("process", place_);
    }

    void set_option(Words words) {
        if (words.empty()) throw InputError("write a name and a value after 'set'.");
        const std::string name = lower_case(words[0]);
        const std::string value = words.size() > 1 ? lower_case(words[1]) : "";
        if (name == "zerowidth_tchannel") {
            current_.card.widths = is_among(value, "false f") ? Widths::all : Widths::madevent;
            return;
        }
        const std::map<std::string, std::string_view> allowed{{"complex_mass_scheme", "false f"},
                                                              {"gauge", "unitary"},
                                                              {"ignore_six_quark_processes", "false"},
                                                              {"default_unset_couplings", "99"},
                                                              {"ewscheme", ""}};
        if (allowed.contains(name) && !is_among(value, allowed.at(name)))
            throw InputError("'set {}' is not supported. Remove it.", excerpt(joined_words(words)));
        if (RunCard::has_key(name)) throw InputError("{} is a setting of a run. Put it after 'launch'.", name);
        // All others choose MadGraph's tools and workings.
        const bool is_path = name.ends_with("_path") || name.ends_with("_dir") || name.ends_with("_compiler") ||
                             name.starts_with("cluster_") || name.starts_with("lhapdf");
        if (allowed.contains(name) || is_path ||
            is_among(name,
                     "group_subprocesses low_mem_multicore_nlo_generation loop_optimized_output loop_color_flows "
                     "include_lepton_initiated_processes "
                     "max_t_for_channel max_npoint_for_channel nlo_mixed_expansion automatic_html_opening auto_update "
                     "auto_convert_model run_mode nb_core "
                     "stdout_level timeout notification_center text_editor web_browser eps_viewer crash_on_error "
                     "fastjet collier ninja golem samurai "
                     "pineappl ollp olp output_dependencies acknowledged_v3.1_syntax f2py_compiler_py3"))
            return;
        throw InputError("'set {}' is no option that is known here. A parameter is set after 'launch'.", excerpt(name));
    }

    /// To the questions that follow `launch`.
    void answer(Words words) {
        const std::string text = joined_words(words);
        if (lower_case(words[0]) == "set") return set_for_run(words.subspan(1));
        if (lower_case(words[0]) == "compute_widths")
            throw InputError("write 'set width 6 auto' for each particle, in place of compute_widths.");
        if (const std::vector<std::string_view> sides = split(text, "= ");
            sides.size() == 2 && is_among(sides[0], "shower detector analysis madspin reweight madanalysis")) {
            if (is_among(sides[0], "reweight")) is_reweighted_ = !is_among(sides[1], "off");
            if (is_among(sides[1], "off") || is_among(sides[0], "reweight")) return;
            if (is_among(sides[0], "analysis madanalysis"))
                return reporter_.note(fmt::format("{}: no analysis is run.", place_));
            throw InputError(
                "'{}' is not supported: Hemera stops at the partons. Set it to OFF, and write decays into the process.",
                excerpt(text));
        }
        std::error_code unknown;
        if (!std::filesystem::is_regular_file(base_for(text) / text, unknown))
            throw InputError("'{}' is neither 'set', a switch such as shower=OFF, nor a card's file. Check it.",
                             excerpt(text));
        current_.read_file(base_for(text) / text, true);
    }

    void set_for_run(Words words) {
        const bool is_of_run = !words.empty() && lower_case(words[0]) == "run_card";
        const Words rest = words.subspan(is_of_run ? 1 : 0);
        if (!rest.empty() && current_.run_card->set(rest[0], joined_words(rest.subspan(1)), place_)) return;
        if (is_of_run) throw InputError("the setting '{}' is not supported. Remove it.", excerpt(joined_words(rest)));
        const auto [name, value] = parameter_in(words, place_);
        current_.card.model.set(name, value);
    }

    void finish_run() {
        constexpr std::size_t max_runs = 1000;
        if (current_.card.processes.empty())
            throw InputError("there is no process. Add a line such as 'generate p p > t t~'.");
        if (runs_.size() == max_runs) throw InputError("a file may launch at most {} runs.", max_runs);
        if (is_reweighted_ == true && current_.card.weights.points.empty())
            reporter_.note("reweight=ON has no effect without a reweight card.");
        runs_.push_back(current_);
        if (is_reweighted_ == false) runs_.back().card.weights.points.clear();
        is_launching_ = false;
    }

    std::filesystem::path folder_;
    Reporter& reporter_;
    std::string place_;
    MadGraphRun current_{{}, RunCard()};
    std::vector<MadGraphRun> runs_;
    /// By the processes so far.
    std::set<std::string> used_;
    std::string output_;
    std::optional<bool> is_reweighted_;
    bool is_launching_ = false;
    bool is_launched_ = false;
};

}  // namespace

void MadGraphRun::read_file(const std::filesystem::path& path, bool replaces) {
    const std::string text = read_text(path, "card", 16);
    const auto has_line = [&](std::string_view first_word) {
        return std::ranges::any_of(lines_of(text), [&](std::string_view line) {
            return !split(line).empty() && lower_case(split(line)[0]) == first_word;
        });
    };
    if (has_line("block") || has_line("decay")) {
        card.model.param_card = ParamCard::parse(text, path.string());
        if (replaces) card.model.parameters.clear();
    } else if (has_line("launch")) {
        read_reweight_card(card, text, path.string());
    } else {
        RunCard given;
        given.read(text, path.string());
        if (run_card && !replaces) given.amend_by(*run_card);
        run_card = std::move(given);
    }
}

bool resembles_script(std::string_view text) {
    return std::ranges::any_of(lines_of(text), [](std::string_view line) {
        const std::vector<std::string_view> words = split(line);
        return words.size() > 2 && (is_among(words[0], "generate") ||
                                    (is_among(words[0], "import add") && is_among(words[1], "model process")));
    });
}

std::vector<MadGraphRun> read_script(std::string_view text, const std::string& source,
                                     const std::filesystem::path& folder, Reporter& reporter) {
    return ScriptReader(folder, reporter).read(commands_in(text, source), source);
}

}  // namespace hemera
