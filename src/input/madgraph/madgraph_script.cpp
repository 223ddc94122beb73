#include "input/madgraph/madgraph_script.hpp"

#include <algorithm>
#include <utility>

#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "input/madgraph/madgraph_definitions.hpp"
#include "input/madgraph/madgraph_parameters.hpp"
#include "physics/model/inputs.hpp"

namespace hemera {

namespace {

/// MadGraph reads these words as False (ConfigFile.format_variable in madgraph/various/banner.py).
constexpr std::string_view false_words = "false f .false. off 0";

/// Follows MadGraph's two modes. At first, a line is a command of MadGraphCmd in
/// madgraph/interface/madgraph_interface.py. After `launch`, lines answer the questions about the run, up to the next
/// command that starts something new.
class ScriptReader {
  public:
    ScriptReader(std::filesystem::path folder, Reporter& reporter) : folder_(std::move(folder)), reporter_(reporter) {}

    std::vector<MadGraphRun> read(std::vector<MadGraphCommand> commands, const std::string& source) && {
        MadGraphDefinitions::remove_echo_of_defaults(commands);
        for (const MadGraphCommand& command : commands) {
            place_ = command.place;
            at_place(place_, [&] { run(split(command.text)); });
        }
        if (is_launching_ || !is_launched_) at_place(source, [&] { finish_run(); });
        return std::move(runs_);
    }

    /// Takes the commands as the answers after a `launch` of that run.
    MadGraphRun amend(MadGraphRun launched, const std::vector<MadGraphCommand>& commands) && {
        current_ = std::move(launched);
        if (!current_.run_card) current_.run_card.emplace();
        for (const MadGraphCommand& command : commands) {
            place_ = command.place;
            if (!is_among(lower_case(command.text), "done 0")) at_place(place_, [&] { answer(split(command.text)); });
        }
        return std::move(current_);
    }

  private:
    void run(CommandWords words) {
        const std::string verb = lower_case(words[0]);
        const std::string object = words.size() > 1 ? lower_case(words[1]) : "";
        if (is_launching_ && is_among(verb, "import define generate add output launch exit quit")) finish_run();
        if (verb == "import") return import_model(model_in(words.subspan(1)));
        if (verb == "add" && object == "model") return add_model(model_in(words.subspan(1)));
        if (verb == "define") return definitions_.define(words.subspan(1));
        if (verb == "generate") return start_process(words.subspan(1));
        if (verb == "add" && object == "process") return add_process(words.subspan(2));
        if (verb == "output") return output(words.subspan(1));
        if (verb == "launch") return launch(words.subspan(1));
        if (is_among(verb, "display help history open done exit quit 0")) return;
        if (verb == "set" && !is_launching_) return set_option(without_equals_sign(words.subspan(1)));
        if (is_launching_) return answer(words);
        if (verb == "compute_widths")
            return reporter_.note(fmt::format(
                "Warning: {}: as in MadGraph, compute_widths changes a run only if it follows 'launch'.", place_));
        throw InputError(
            "the command '{}' is not supported. Use import model, define, generate, add, output, launch and set.",
            excerpt(joined_words(words)));
    }

    /// Finds the model's name in the words after `import` or `add`. They may also hold the word "model" and options.
    static std::string model_in(CommandWords words) {
        std::vector<std::string_view> names;
        for (const std::string_view word : words) {
            if (!word.starts_with('-')) names.push_back(word);
        }
        if (!names.empty() && lower_case(names[0]) == "model") names.erase(names.begin());
        if (names.size() == 1) return std::string(names[0]);
        throw InputError(
            "'{}' names no model. Write 'import model NAME', and give a banner or command file on the command line.",
            excerpt(joined_words(words)));
    }

    static std::string folder_in(CommandWords words) {
        const auto name = std::ranges::find_if(
            words, [](std::string_view word) { return !word.starts_with('-') && word != "madevent"; });
        return name == words.end() ? "" : (std::filesystem::path(*name) / "").lexically_normal().string();
    }

    /// MadGraphCmd.do_output writes a new folder with default cards, so the settings of earlier runs are dropped.
    void output(CommandWords words) {
        if (!words.empty() &&
            (words[0].starts_with("standalone") || is_among(words[0], "pythia8 matrix aloha madweight")))
            throw InputError("'output {}' makes no events. For an amplitude's source, use `hemera export`.",
                             excerpt(words[0]));
        output_ = folder_in(words);
        reset_cards();
    }

    void launch(CommandWords words) {
        if (!words.empty() && !words[0].starts_with('-') && folder_in(words) != output_)
            throw InputError("'launch {}' is not the last output. Launch each process right after its output.",
                             excerpt(words[0]));
        is_launching_ = is_launched_ = true;
    }

    void reset_cards() {
        current_.card.model.param_card.reset();
        current_.card.model.parameters.clear();
        current_.card.weights = {};
        current_.card.decays.reset();
        current_.madspin = {};
        current_.run_card.emplace();
        current_.fills_missing_parameters = false;
        is_reweighted_.reset();
        has_computed_widths_ = false;
    }

    /// Gives the command file's folder if it holds the named file or model, and otherwise the current folder.
    std::filesystem::path base_for(std::string_view name) const {
        std::error_code unknown;
        const auto exists = [&](std::string_view part) { return std::filesystem::exists(folder_ / part, unknown); };
        return exists(name) || exists(name.substr(0, name.rfind('-'))) ? folder_ : "";
    }

    void import_model(const std::string& name) {
        leave_process();
        current_.card.model = {.complex_mass_scheme = current_.card.model.complex_mass_scheme};
        current_.card.model.choose(name, base_for(name));
        definitions_.follow_model(current_.card.model, reporter_);
    }

    void add_model(const std::string& name) { current_.card.model.add(name, base_for(name)); }

    void leave_process() {
        if (!current_.card.processes.empty() && !is_launched_)
            reporter_.note(fmt::format("{}: the process before this line is never launched, and is left out.", place_));
        current_.card.processes.clear();
        current_.card.places.erase("process");
        reset_cards();
        definitions_.leave_processes();
        is_launched_ = false;
    }

    void start_process(CommandWords words) {
        leave_process();
        add_process(words);
    }

    void add_process(CommandWords words) {
        std::vector<std::string_view> kept;
        std::ranges::copy_if(words, std::back_inserter(kept),
                             [](std::string_view word) { return word != "--no_warning=duplicate"; });
        definitions_.use_in_process(kept);
        current_.card.processes.push_back(joined_words(kept));
        current_.card.places.try_emplace("process", place_);
    }

    /// Handles a `set` before `launch`, which names an option of MadGraphCmd.do_set.
    void set_option(CommandWords words) {
        if (words.empty()) throw InputError("write a name and a value after 'set'.");
        const std::string name = lower_case(words[0]);
        const std::string value = words.size() > 1 ? lower_case(words[1]) : "";
        if (name == "zerowidth_tchannel") {
            current_.card.widths = is_among(value, false_words) ? Widths::all : Widths::madevent;
            return;
        }
        if (name == "complex_mass_scheme") {
            const bool is_on = value.empty() || is_among(value, "true t .true. 1 on");
            if (!is_on && !is_among(value, false_words))
                throw InputError("complex_mass_scheme cannot be '{}'. Write True or False.", excerpt(words[1]));
            current_.card.model.complex_mass_scheme = is_on;
            return;
        }
        // These options change the physics, and only the listed values are supported.
        const std::map<std::string, std::string_view> allowed{{"gauge", "unitary"},
                                                              {"ignore_six_quark_processes", false_words},
                                                              {"default_unset_couplings", "99"},
                                                              {"ewscheme", ""}};
        if (allowed.contains(name) && !is_among(value, allowed.at(name)))
            throw InputError("'set {}' is not supported. Remove it.", excerpt(joined_words(words)));
        if (RunCard::has_key(name)) throw InputError("{} is a setting of a run. Put it after 'launch'.", name);
        // The remaining options only configure MadGraph's own tools and algorithms, so they are ignored.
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

    /// Handles a line after `launch`. MadGraph first asks for switches such as shower=OFF (AskRun in
    /// madgraph/interface/madevent_interface.py), and then for changes to the cards (AskforEditCard in
    /// madgraph/interface/common_run_interface.py).
    void answer(CommandWords words) {
        const std::string text = joined_words(words);
        if (current_.madspin.take(words, place_)) return;
        if (lower_case(words[0]) == "set") return set_for_run(without_equals_sign(words.subspan(1)));
        if (lower_case(words[0]) == "update" && words.size() > 1) return update(lower_case(words[1]));
        if (lower_case(words[0]) == "compute_widths") {
            has_computed_widths_ = true;
            return make_widths_automatic(current_.card.model, words.subspan(1), place_, reporter_);
        }
        if (const std::vector<std::string_view> sides = split(text, "= ");
            sides.size() == 2 && is_among(sides[0], "shower detector analysis reweight madanalysis")) {
            if (is_among(sides[0], "reweight")) is_reweighted_ = !is_among(sides[1], "off");
            if (is_among(sides[1], "off") || is_among(sides[0], "reweight")) return;
            if (is_among(sides[0], "analysis madanalysis"))
                return reporter_.note(fmt::format("{}: no analysis is run.", place_));
            throw InputError("'{}' is not supported: Hemera stops at the partons. Set it to OFF.", excerpt(text));
        }
        std::error_code unknown;
        if (!std::filesystem::is_regular_file(base_for(text) / text, unknown))
            throw InputError("'{}' is neither 'set', a switch such as shower=OFF, nor a card's file. Check it.",
                             excerpt(text));
        current_.read_file(base_for(text) / text, MadGraphRun::OnConflict::replace);
    }

    /// Of the choices of AskforEditCard.do_update, only `missing` has an effect here. Dependent parameters are always
    /// up to date, and the other choices only make MadGraph show more lines of the run card.
    void update(const std::string& what) {
        if (what == "missing") {
            current_.fills_missing_parameters = true;
        } else if (!is_among(what,
                             "dependent to_full ion_pdf beam_pol syscalc ecut frame eva_scale mlm ckkw psoptim pdlabel "
                             "fixed_fact_scale running")) {
            throw InputError("'update {}' is not supported. Remove it.", excerpt(what));
        }
    }

    /// Replaces the value by the model's default. An unknown name is left alone, and is reported when the model is
    /// built.
    void take_default(const std::string& parameter, ModelChoice::Value& value) const {
        const ModelDefinition model = current_.card.model.definition();
        if (const std::optional<std::size_t> index = find_input(model, parameter))
            value = {model.inputs[*index].value, place_, model.inputs[*index].is_automatic ? "auto" : ""};
    }

    /// Handles a `set` after `launch`, which names a setting of the run card or a parameter (AskforEditCard.do_set).
    void set_for_run(CommandWords words) {
        const std::string line = lower_case(joined_words(words));
        if (!words.empty() && is_among(lower_case(words[0]), "nb_core run_mode automatic_html_opening stdout_level"))
            return;
        if (line == "run_card default") {
            current_.run_card = RunCard();
            return;
        }
        if (line == "param_card default") {
            current_.card.model.param_card.reset();
            return current_.card.model.parameters.clear();
        }
        const bool is_of_run = !words.empty() && lower_case(words[0]) == "run_card";
        const CommandWords rest = words.subspan(is_of_run ? 1 : 0);
        if (!rest.empty() && current_.run_card->set(rest[0], joined_words(rest.subspan(1)), place_)) return;
        if (is_of_run) throw InputError("the setting '{}' is not supported. Remove it.", excerpt(joined_words(rest)));
        auto [name, value] = parameter_in(words, place_);
        if (lower_case(value.word) == "default") take_default(name, value);
        if (std::exchange(has_computed_widths_, false))
            reporter_.note(
                fmt::format("Warning: {}: the widths of the compute_widths above follow this parameter too. MadGraph "
                            "keeps them as they were.",
                            place_));
        current_.card.model.set(name, value);
    }

    void finish_run() {
        constexpr std::size_t max_runs = 1000;
        if (current_.card.processes.empty())
            throw InputError("there is no process. Add a line such as 'generate p p > t t~'.");
        if (runs_.size() == max_runs) throw InputError("a file may launch at most {} runs.", max_runs);
        if (is_reweighted_ == true && current_.card.weights.points.empty())
            reporter_.note("reweight=ON has no effect without a reweight card.");
        current_.card.definitions = definitions_.for_card();
        runs_.push_back(current_);
        if (is_reweighted_ == false) runs_.back().card.weights.points.clear();
        is_launching_ = false;
    }

    std::filesystem::path folder_;
    Reporter& reporter_;
    std::string place_;
    MadGraphRun current_{{}, RunCard()};
    std::vector<MadGraphRun> runs_;
    MadGraphDefinitions definitions_;
    std::string output_;
    /// The state of the switch `reweight`, if the file has set it.
    std::optional<bool> is_reweighted_;
    /// Whether compute_widths was the last change of a parameter.
    bool has_computed_widths_ = false;
    /// Whether the lines now answer the questions of a `launch`.
    bool is_launching_ = false;
    /// Whether the present process has been launched at least once.
    bool is_launched_ = false;
};

}  // namespace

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

bool holds_changes(const std::filesystem::path& path) {
    if (path.filename().string().ends_with("customizecards.dat")) return true;
    // A pipe can be read only once.
    if (std::error_code unknown; !std::filesystem::is_regular_file(path, unknown)) return false;
    const std::string text = read_madgraph_text(path, 16);
    std::size_t changes = 0;
    for (const std::string_view line : lines_of(text)) {
        const std::vector<std::string_view> words = split(line.substr(0, line.find('#')));
        if (words.empty()) continue;
        if (!is_among(lower_case(words[0]), "set compute_widths update done")) return false;
        ++changes;
    }
    return changes > 0;
}

void read_changes(MadGraphRun& run, const std::filesystem::path& path, Reporter& reporter) {
    const std::vector<MadGraphCommand> commands = commands_in(read_madgraph_text(path, 16), path.string());
    run = ScriptReader(path.parent_path(), reporter).amend(std::move(run), commands);
}

}  // namespace hemera
