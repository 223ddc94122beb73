#include "input/madgraph/madspin_card.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include <fmt/ranges.h>

#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "input/card/decay_card.hpp"
#include "input/madgraph/madgraph_definitions.hpp"

namespace hemera {

namespace {

SpinMode spin_mode_named(std::string_view name) {
    if (is_among(name, "full madspin")) return SpinMode::full;
    if (is_among(name, "onshell")) return SpinMode::onshell;
    if (is_among(name, "none")) return SpinMode::none;
    throw InputError("there is no spin mode '{}'. Choose from: full, onshell, none.", excerpt(name));
}

double number_for(const std::string& name, std::string_view value) {
    if (const std::optional<double> number = to_number(value)) return *number;
    throw InputError("{} must be a number, not '{}'.", name, excerpt(value));
}

class MadSpinReader {
  public:
    explicit MadSpinReader(std::filesystem::path source) : source_(std::move(source)) {}

    DecayChoice read(std::string_view text) && {
        for (const MadGraphCommand& command : commands_in(text, source_.string()))
            at_place(command.place, [&] { run(split(command.text), command.place); });
        if (keeps_events_undecayed_) {
            choice_.chains.clear();
        } else if (choice_.chains.empty()) {
            throw InputError("{}: there is nothing to decay. Add a line such as 'decay w+ > all all'.",
                             source_.string());
        }
        choice_.definitions = definitions_.for_card();
        return std::move(choice_);
    }

  private:
    void run(CommandWords words, const std::string& place) {
        const std::string verb = lower_case(words[0]);
        const bool imports_model = verb == "import" && words.size() > 2 && lower_case(words[1]) == "model";
        is_launched_ = is_launched_ || verb == "launch";
        // Where two cards were joined without a line break, MadSpin passes over the first one's `launch`. Any other
        // `import` names the events, which the command line gives.
        if (verb.starts_with("launch") || is_among(verb, "exit quit done") || (verb == "import" && !imports_model))
            return;
        if (is_launched_)
            throw InputError("MadSpin has finished its work at 'launch'. Move this line before it, or remove it.");
        if (verb == "decay") return choice_.chains.push_back({joined_words(words.subspan(1)), place});
        if (verb == "define") return definitions_.define(words.subspan(1));
        if (verb == "set") return set(without_equals_sign(words.subspan(1)));
        if (imports_model) return import_model(words.subspan(2));
        throw InputError("a MadSpin card has no command '{}'. Use decay, define, set, import model and launch.",
                         excerpt(verb));
    }

    /// The words are the model's name, and perhaps a parameter card and options.
    void import_model(CommandWords words) {
        std::vector<std::string> names;
        for (const std::string_view word : words) {
            if (!word.starts_with('-')) names.emplace_back(word);
        }
        if (names.empty() || names.size() > 2) throw InputError("write 'import model NAME', or add a parameter card.");
        ModelChoice& model = choice_.model.emplace();
        model.choose(names[0], source_.parent_path());
        if (names.size() == 1) return;
        // A card often names the model's own file by a path that holds only where MadGraph runs.
        const std::filesystem::path given = source_.parent_path() / names[1];
        const std::filesystem::path in_model = model.name / given.filename();
        std::error_code unknown;
        const bool is_in_model = given.parent_path().filename() == in_model.parent_path().filename();
        model.param_card = ParamCard::read(is_in_model && !std::filesystem::exists(given, unknown) ? in_model : given);
    }

    void set(CommandWords words) {
        if (words.empty()) throw InputError("write a name and a value after 'set'.");
        const std::string name = lower_case(words[0]);
        if (name == "onlyhelicity") return set_only_helicity(words.size() > 1 ? words[1] : "true");
        if (words.size() < 2) throw InputError("write a value after 'set {}'.", excerpt(name));
        if (name == "run_card") return set_cut(words.subspan(1));
        if (name == "bw_cut") return set_window(number_for("BW_cut", words[1]));
        if (name == "seed") return set_seed(words[1]);
        if (name == "spinmode") {
            choice_.spinmode = spin_mode_named(words[1]);
            return;
        }
        // These options steer MadSpin's folders and its search for the greatest weight.
        if (is_among(name,
                     "ms_dir curr_dir use_old_dir max_running_process max_weight max_weight_ps_point nb_sigma "
                     "nevents_for_max_weight nevents_for_max_weigth identical_particle_in_prod_and_decay"))
            return;
        // Of these, only the listed values are supported.
        const std::map<std::string, std::string_view> allowed{{"fixed_order", "false f .false. off 0"},
                                                              {"input_format", "auto lhe lhe_no_banner"},
                                                              {"new_wgt", "cross-section"},
                                                              {"frame_id", "6"}};
        if (!allowed.contains(name) || !is_among(words[1], allowed.at(name)))
            throw InputError("'set {}' is not supported in a MadSpin card. Remove it.", excerpt(joined_words(words)));
    }

    void set_only_helicity(std::string_view value) {
        keeps_events_undecayed_ = is_among(value, "true t .true. on 1");
        if (!keeps_events_undecayed_ && !is_among(value, "false f .false. off 0"))
            throw InputError("onlyhelicity must be True or False, not '{}'.", excerpt(value));
    }

    /// The value -1 stands for the default.
    void set_window(double widths) {
        if (widths != -1 && !(widths > 0 && widths <= DecayChoice::greatest_bwcutoff))
            throw InputError("BW_cut must be above 0 and at most {}.", DecayChoice::greatest_bwcutoff);
        choice_.bwcutoff = widths > 0 ? std::optional(widths) : std::nullopt;
    }

    void set_seed(std::string_view value) {
        const double seed = number_for("seed", value);
        if (seed < 0 || seed > 0x1p53 || seed != std::floor(seed))
            throw InputError("seed must be a whole number that is not negative.");
        choice_.seed = static_cast<std::uint64_t>(seed);
    }

    void set_cut(CommandWords words) {
        const std::string name = lower_case(words[0]);
        if (words.size() != 2 || std::ranges::count(DecayChoice::cut_names, name) == 0) {
            throw InputError("'set run_card {}' is not supported. A decay can have these cuts: {}.",
                             excerpt(joined_words(words)), fmt::join(DecayChoice::cut_names, ", "));
        }
        choice_.cuts[name] = number_for(name, words[1]);
    }

    std::filesystem::path source_;
    DecayChoice choice_;
    MadGraphDefinitions definitions_;
    bool keeps_events_undecayed_ = false;
    bool is_launched_ = false;
};

/// The decays of Template/Common/Cards/madspin_card_default.dat.
std::vector<DecayChoice::Chain> default_chains() {
    std::vector<DecayChoice::Chain> chains;
    for (const char* text :
         {"t > w+ b, w+ > all all", "t~ > w- b~, w- > all all", "w+ > all all", "w- > all all", "z > all all"})
        chains.push_back({text, "MadSpin's default card"});
    return chains;
}

/// As in AskforEditCard.do_decay, a decay replaces those of its parent, unless it has the option --add.
void edit_decays(DecayChoice& choice, std::vector<std::string_view> words, const std::string& place) {
    const bool adds = std::erase_if(words, [](std::string_view word) { return is_among(word, "--add -add"); }) > 0;
    const std::string text = joined_words(words);
    const auto parent_of = [](std::string_view decay) { return lower_case(trimmed(decay.substr(0, decay.find('>')))); };
    std::erase_if(choice.chains,
                  [&](const DecayChoice::Chain& chain) { return !adds && parent_of(chain.text) == parent_of(text); });
    choice.chains.push_back({text, place});
}

}  // namespace

bool resembles_madspin_card(std::string_view text) {
    return std::ranges::any_of(lines_of(text), [](std::string_view line) {
        return std::ranges::any_of(split(line.substr(0, line.find('#')), ";"), [](std::string_view command) {
            const std::vector<std::string_view> words = split(command, " \t=");
            if (words.size() < 2) return false;
            return (is_among(words[0], "decay") && (!to_number(words[1]) || command.find('>') != std::string::npos)) ||
                   (is_among(words[0], "set") && is_among(words[1], "onlyhelicity ms_dir max_weight_ps_point"));
        });
    });
}

void read_madspin_card(Card& card, std::string_view text, const std::filesystem::path& source) {
    card.decays = std::make_shared<const DecayChoice>(MadSpinReader(source).read(text));
    card.places["decays"] = source.string();
}

bool MadSpinAnswers::take(CommandWords words, const std::string& place) {
    const std::string text = joined_words(words);
    const std::vector<std::string_view> parts = split(text, "= ");
    if (parts.size() == 2 && is_among(parts[0], "madspin")) {
        is_on_ = !is_among(parts[1], "off");
        if (is_among(parts[1], "on off")) return true;
        spin_mode_named(parts[1]);
        edits_.push_back({fmt::format("set spinmode {}", parts[1]), place});
    } else if (parts.size() == 3 && is_among(parts[0], "set") && is_among(parts[1], "spinmode")) {
        spin_mode_named(parts[2]);
        edits_.push_back({joined_words(parts), place});
    } else if (is_among(words[0], "decay") || lower_case(text) == "set nodecay") {
        is_on_ = is_on_.value_or(true);
        edits_.push_back({text, place});
    } else {
        return false;
    }
    return true;
}

void MadSpinAnswers::apply_to(Card& card, Reporter& reporter) const {
    if (is_on_ == false && card.decays) {
        reporter.note("Warning: the command file has madspin=OFF, so the MadSpin card is not used.");
        card.decays.reset();
    }
    if (!is_on_.value_or(card.decays != nullptr)) return;
    if (!card.decays) decays_to_change(card).chains = default_chains();
    DecayChoice& choice = decays_to_change(card);
    for (const MadGraphCommand& edit : edits_) {
        const std::vector<std::string_view> words = split(edit.text);
        if (is_among(words[0], "decay")) {
            edit_decays(choice, {words.begin() + 1, words.end()}, edit.place);
        } else if (is_among(words[1], "nodecay")) {
            choice.chains.clear();
        } else {
            choice.spinmode = spin_mode_named(words[2]);
        }
    }
}

}  // namespace hemera
