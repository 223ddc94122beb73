#include "generate/run_card.hpp"

#include <algorithm>
#include <set>

#include "pdf/lhapdf_files.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace hemera {

namespace {

constexpr std::string_view translated_keys =
    "nevents iseed lpp1 lpp2 ebeam1 ebeam2 pdlabel pdlabel1 pdlabel2 lhaid fixed_ren_scale fixed_fac_scale "
    "fixed_fac_scale1 "
    "fixed_fac_scale2 scale dsqrt_q2fact1 dsqrt_q2fact2 dynamical_scale_choice scalefact bwcutoff cut_decays "
    "maxjetflavor "
    "use_syst systematics_program systematics_arguments";

/// They steer MadGraph's own workings, or count only beside a setting that is refused.
constexpr std::string_view idle_keys =
    "run_tag gridpack bypass_check python_seed keep_log nhel clusinfo lhe_version frame_id gridrun fixed_couplings "
    "gseed "
    "mc_grouped_subproc d issgridfile job_strategy hard_survey tmin_for_channel second_refine_treshold "
    "survey_splitting survey_nchannel_per_job refine_evt_by_job hel_recycling hel_filtering "
    "hel_splitamp "
    "hel_zeroamp sde_strategy global_flag aloha_flag matrix_flag vector_size nb_warp wrap_size limhel highestmult "
    "ktscheme alpsfact chcluster pdfwgt "
    "asrwgtflavor auto_ptj_mjj r0gamma xn epsgamma isoem dparameter pdgs_for_merging_cut bias_parameters ptonium "
    "etaonium "
    "mxx_only_part_antipart ievo_eva fixed_extra_scale mue_ref_fixed mue_over_ref sys_scalefact sys_alpsfact "
    "sys_matchscale "
    "sys_pdf sys_scalecorrelation";

/// Each with the only value that is supported. A negative number stands for any, since all mean "off".
const std::map<std::string_view, std::string_view>& refused_keys() {
    static const std::map<std::string_view, std::string_view> keys{
        {"time_of_flight", "-1"}, {"xmtcentral", "0"},  {"small_width_treatment", "1e-6"},
        {"polbeam1", "0"},        {"polbeam2", "0"},    {"nb_proton1", "1"},
        {"nb_proton2", "1"},      {"nb_neutron1", "0"}, {"nb_neutron2", "0"},
        {"mass_ion1", "-1"},      {"mass_ion2", "-1"},  {"bias_module", "none"},
        {"ickkw", "0"},           {"xqcut", "0"},       {"custom_fcts", ""},
        {"boost_event", "false"}, {"me_frame", "1,2"},  {"event_norm", "average"},
        {"cutuse", "0"},          {"ht2min", "0"},      {"ht3min", "0"},
        {"ht4min", "0"},          {"ht2max", "-1"},     {"ht3max", "-1"},
        {"ht4max", "-1"},         {"ptgmin", "0"},      {"xetamin", "0"},
        {"ktdurham", "-1"},       {"ptlund", "-1"},     {"pt_min_pdg", ""},
        {"pt_max_pdg", ""},       {"e_min_pdg", ""},    {"e_max_pdg", ""},
        {"eta_min_pdg", ""},      {"eta_max_pdg", ""},  {"mxx_min_pdg", ""}};
    return keys;
}

bool is_cut(std::string_view key) {
    static const std::vector<std::string> names = CutSettings::names();
    return std::ranges::count(names, key) > 0;
}

bool has_several_jet_counts(const Card& card) {
    constexpr std::string_view partons = "j p g u d s c b u~ d~ s~ c~ b~";
    const auto is_jet = [&](std::string_view name) {
        const auto own = card.definitions.find(std::string(name));
        return is_among(name, partons) ||
               (own != card.definitions.end() && std::ranges::all_of(split(own->second), [&](std::string_view member) {
                    return is_among(member, partons);
                }));
    };
    std::set<std::ptrdiff_t> jets;
    std::set<std::ptrdiff_t> others;
    for (const std::string& process : card.processes) {
        const std::string core = lower_case(process.substr(0, process.find_first_of(",/$")));
        std::vector<std::string_view> names = split(std::string_view(core).substr(core.rfind('>') + 1));
        std::erase_if(names, [](std::string_view word) { return word.find_first_of("=@") != std::string_view::npos; });
        jets.insert(std::ranges::count_if(names, is_jet));
        others.insert(std::ranges::count_if(names, std::not_fn(is_jet)));
    }
    return jets.size() > 1 && others.size() == 1;
}

/// In lower case, without quotes, brackets or spaces; and Fortran's truth values as words.
std::string plain_value(std::string_view value) {
    std::string text = lower_case(value);
    std::erase_if(text,
                  [](char letter) { return std::string_view("'\"[]{} \t").find(letter) != std::string_view::npos; });
    if (is_among(text, "t .true.")) return "true";
    return is_among(text, "f .false.") ? "false" : text;
}

/// The value and the key of a line; or nothing for a comment.
std::optional<std::pair<std::string_view, std::string_view>> setting_in(std::string_view line) {
    line = trimmed(line.substr(0, line.find_first_of("#!")));
    if (line.empty()) return std::nullopt;
    const std::size_t sign = line.rfind('=');
    if (sign == std::string_view::npos) return {{line, ""}};
    return {{trimmed(line.substr(0, sign)), trimmed(line.substr(sign + 1))}};
}

}  // namespace

class RunCard::Translation {
  public:
    Translation(const RunCard& run, Card& card, Reporter& reporter)
        : given_(run.given_), card_(card), reporter_(reporter) {}

    void run(const std::vector<std::filesystem::path>& pdf_folders) {
        for (const auto& [key, setting] : given_) {
            if (refused_keys().contains(key)) require_off(key);
            if (is_cut(key) || key == "bwcutoff" || key == "maxjetflavor")
                put("cuts." + key, key, fmt::to_string(number(key, 0)));
        }
        if (given_.contains("cut_decays")) put("cuts.cut_decays", "cut_decays", flag("cut_decays") ? "true" : "false");
        if (given_.contains("nevents")) put("events", "nevents", fmt::to_string(number("nevents", 0)));
        if (number("iseed", 0) != 0) put("seed", "iseed", fmt::to_string(std::abs(number("iseed", 0))));
        if (!card_.widths) card_.widths = Widths::madevent;
        const auto is_decay = [](const std::string& process) {
            return split(process.substr(0, process.find('>'))).size() == 1;
        };
        card_.jets_follow_beams = true;
        if (std::ranges::any_of(card_.processes, is_decay)) {
            if (flag("fixed_ren_scale")) return put("collider.scale", "scale", fmt::to_string(number("scale", z_mass)));
            if (!card_.scale) put("collider.scale", "scale", "sqrt_shat", true);
            return;
        }
        if (has_several_jet_counts(card_) && !(given_.contains("ickkw") && given_.contains("xqcut")))
            throw InputError(
                "with several numbers of jets MadGraph would merge them, which is not supported. To add them as they "
                "are, set ickkw and xqcut to 0.");
        for (const char* key : {"drjj", "drjl"}) {
            if (has_several_jet_counts(card_) && !given_.contains(key)) put(std::string("cuts.") + key, key, "0");
        }
        translate_beams();
        if (card_.beams != "ee") translate_pdf(pdf_folders);
        translate_scale();
        translate_systematics();
    }

  private:
    [[noreturn]] void refuse(const std::string& key, std::string_view remedy) const {
        throw InputError("{}: {} = {} is not supported. {}", given_.at(key).place, key, excerpt(given_.at(key).value),
                         remedy);
    }

    std::string word(const std::string& key, const std::string& otherwise) const {
        return given_.contains(key) ? plain_value(given_.at(key).value) : otherwise;
    }
    double number(const std::string& key, double otherwise) const {
        if (!given_.contains(key)) return otherwise;
        std::string text = word(key, "");
        const double factor = text.ends_with('k') ? 1e3 : (text.ends_with('m') ? 1e6 : 1);
        if (factor > 1) text.pop_back();
        if (const std::optional<double> value = to_number(text)) return *value * factor;
        throw InputError("{}: {} is '{}', which is no number. Write it as 20.0.", given_.at(key).place, key,
                         excerpt(given_.at(key).value));
    }
    bool flag(const std::string& key, bool otherwise = false) const {
        const std::string text = word(key, otherwise ? "true" : "false");
        if (!is_among(text, "true false 1 0")) refuse(key, "Write True or False.");
        return text == "true" || text == "1";
    }

    void put(const std::string& card_key, const std::string& key, const std::string& value, bool is_text = false) {
        card_.read(card_key, Entry::of({card_key, value, given_.contains(key) ? given_.at(key).place : key, is_text}));
    }

    void require_off(const std::string& key) const {
        const std::string_view off = refused_keys().at(key);
        const std::optional<double> wanted = to_number(off);
        if (wanted ? number(key, 0) == *wanted || (*wanted < 0 && number(key, 0) < 0) : word(key, "") == off) return;
        refuse(key, off.empty() ? "Leave it empty." : fmt::format("Set it to {}.", off));
    }

    void translate_beams() {
        const std::array kinds{number("lpp1", number("lpp2", 1) == 0 ? 0 : 1),
                               number("lpp2", number("lpp1", 1) == 0 ? 0 : 1)};
        if (given_.contains("lpp1") || given_.contains("lpp2")) {
            const std::map<std::array<double, 2>, std::string> known{
                {{1, 1}, "pp"}, {{1, -1}, "ppbar"}, {{0, 0}, "ee"}};
            if (!known.contains(kinds))
                refuse(given_.contains("lpp1") && kinds[0] != 1 ? "lpp1" : "lpp2",
                       "The beams may be 1 and 1, 1 and -1, or 0 and 0.");
            put("collider.beams", "lpp1", known.at(kinds), true);
        }
        if (!given_.contains("ebeam1") && !given_.contains("ebeam2")) {
            if (card_.beams == "ppbar") put("collider.sqrt_s", "lpp2", "13000");
            return;
        }
        if (number("ebeam1", 0) != number("ebeam2", 0))
            refuse(given_.contains("ebeam1") ? "ebeam1" : "ebeam2", "Give both beams the same energy.");
        put("collider.sqrt_s", "ebeam1", fmt::to_string(2 * number("ebeam1", 0)));
    }

    void translate_pdf(const std::vector<std::filesystem::path>& pdf_folders) {
        const std::string key = given_.contains("pdlabel1") ? "pdlabel1" : "pdlabel";
        const std::string label = word(key, "nn23lo1");
        if (word("pdlabel2", label) != label) refuse("pdlabel2", "Give both beams the same PDF.");
        if (label == "nn23lo1") return put("collider.alpha_s", key, "two_loops", true);
        constexpr double cteq6l1 = 10042;
        constexpr double usual_id = 230000;
        if (label != "lhapdf" && label != "cteq6l1") refuse(key, "Use nn23lo1, or lhapdf with its lhaid.");
        const double id = label == "lhapdf" ? number("lhaid", usual_id) : cteq6l1;
        card_.pdf = pdf_with_id(static_cast<int>(std::clamp(id, 0.0, 1e9)), pdf_folders);
        if (!card_.pdf)
            throw InputError(
                "{}: no installed PDF set has the lhaid {}. Get it with 'lhapdf install', and add its parent folder to "
                "LHAPDF_DATA_PATH.",
                given_.at(key).place, id);
    }

    void translate_scale() {
        const bool is_fixed = flag("fixed_ren_scale");
        for (const char* beam : {"1", "2"}) {
            const std::string own = std::string("fixed_fac_scale") + beam;
            const std::string value = std::string("dsqrt_q2fact") + beam;
            const bool is_alike = flag(own, flag("fixed_fac_scale")) == is_fixed &&
                                  (!is_fixed || number(value, z_mass) == number("scale", z_mass));
            if (is_alike || card_.beams == "ee") continue;
            const std::array keys{value, own, std::string("fixed_fac_scale"), std::string("fixed_ren_scale"),
                                  std::string("scale")};
            refuse(*std::ranges::find_if(keys,
                                         [&](auto& key) { return given_.contains(key) && (key != value || is_fixed); }),
                   "The renormalisation and factorisation scales must be the same.");
        }
        if (is_fixed) return put("collider.scale", "scale", fmt::to_string(number("scale", z_mass)));
        if (card_.scale && !given_.contains("dynamical_scale_choice") && !given_.contains("scalefact")) return;
        const std::map<double, std::string> formulas{{-1, "HT/2"}, {1, "ET"}, {2, "HT"}, {3, "HT/2"}, {4, "sqrt_shat"}};
        const double choice = number("dynamical_scale_choice", -1);
        if (!formulas.contains(choice))
            refuse("dynamical_scale_choice", "Choose 1 to 4, or give a formula with --set collider.scale=...");
        if (choice == -1)
            reporter_.note(
                "MadGraph's default scale, which comes from clustering, is replaced by HT/2. That is its "
                "dynamical_scale_choice 3.");
        const double factor = number("scalefact", 1);
        put("collider.scale", "dynamical_scale_choice",
            factor == 1 ? formulas.at(choice) : fmt::format("{}*{}", factor, formulas.at(choice)), true);
    }

    void translate_systematics() {
        if (!flag("use_syst", given_.contains("systematics_arguments")) || word("systematics_program", "") == "none")
            return;
        card_.weights.renormalisation = card_.weights.factorisation = {0.5, 1, 2};
        const std::string key = "systematics_arguments";
        const std::string text = given_.contains(key) ? given_.at(key).value : "--pdf=errorset";
        for (const std::string_view argument : split(text, " \t[]'\"")) {
            const std::string_view name = argument.substr(0, argument.find('='));
            const std::vector<std::string_view> values = split(argument.substr(name.size()), "=,");
            if (name == "--mur" || name == "--muf") {
                std::vector<double>& factors =
                    name == "--mur" ? card_.weights.renormalisation : card_.weights.factorisation;
                factors.clear();
                for (const std::string_view value : values) {
                    if (!(factors.emplace_back(to_number(value).value_or(0)) > 0))
                        refuse(key, "Give positive factors, as in --mur=0.5,1,2.");
                }
            } else if (name == "--pdf" && card_.beams != "ee") {
                for (const std::string_view value : values) add_pdf_weights(std::string(value));
            } else if (name != "," && name != "--pdf") {
                reporter_.note(
                    fmt::format("{}: the weights of '{}' are not written.", given_.at(key).place, excerpt(argument)));
            }
        }
    }

    void add_pdf_weights(std::string set) {
        if (set == "central") return;
        if (set == "errorset" && (!card_.pdf || card_.pdf->starts_with(Card::default_pdf))) {
            reporter_.note("The default PDF comes without its error members, so there are no weights for those.");
            return;
        }
        std::ranges::replace(set, '@', '/');
        card_.weights.pdfs.push_back(set == "errorset" ? card_.pdf->substr(0, card_.pdf->find('/')) : set);
    }

    const std::map<std::string, Setting>& given_;
    Card& card_;
    Reporter& reporter_;
};

bool RunCard::has_key(std::string_view key) {
    return is_cut(key) || refused_keys().contains(key) || is_among(key, translated_keys) || is_among(key, idle_keys);
}

bool RunCard::resembles(std::string_view text) {
    return std::ranges::any_of(lines_of(text), [](std::string_view line) {
        const auto setting = setting_in(line);
        return setting && has_key(lower_case(setting->second));
    });
}

void RunCard::read(std::string_view text, const std::string& source) {
    if (!resembles(text))
        throw InputError("{}: found no setting. A run card has lines such as '10000 = nevents'.", source);
    given_.clear();
    bool has_started = false;
    for (std::size_t number = 0; const std::string_view line : lines_of(text)) {
        const std::string place = fmt::format("{}:{}", source, ++number);
        const auto setting = setting_in(line);
        if (!setting || (!has_started && setting->second.empty())) continue;
        has_started = true;
        const std::string key = lower_case(setting->second);
        if (key.empty())
            throw InputError("{}: cannot read '{}'. Write 'value = key', with comments after '!'.", place,
                             excerpt(line));
        if (!has_key(key))
            throw InputError(
                "{}: the setting '{}' is not supported. Use a run card of leading order, or remove the line.", place,
                excerpt(key));
        const auto [known, is_new] = given_.try_emplace(key, Setting{std::string(setting->first), place});
        if (!is_new && known->second.value != setting->first)
            throw InputError("{}: {} was already set at {}. Keep one of the two.", place, key, known->second.place);
    }
}

bool RunCard::set(std::string_view given_key, std::string_view value, const std::string& place) {
    const std::string key = lower_case(given_key);
    const auto assign = [&](std::string_view keys, std::string_view each) {
        for (const std::string_view name : split(keys)) given_[std::string(name)] = {std::string(each), place};
    };
    if (is_among(key, "lhc lep ilc lcc")) {
        const std::optional<double> energy = to_number(value);
        if (!energy) throw InputError("{}: {} needs the energy as a number.", place, key);
        const bool has_protons = key == "lhc" || key == "lcc";
        assign("lpp1 lpp2", has_protons ? "1" : "0");
        assign("ebeam1 ebeam2", fmt::to_string(*energy * (has_protons ? 500 : 0.5)));
    } else if (key == "ebeam" || key == "lpp") {
        assign(fmt::format("{0}1 {0}2", key), value);
    } else if (key == "fixed_scale") {
        assign("fixed_ren_scale fixed_fac_scale fixed_fac_scale1 fixed_fac_scale2", "true");
        assign("scale dsqrt_q2fact1 dsqrt_q2fact2", value);
    } else if (key == "no_parton_cut") {
        for (const std::string& name : CutSettings::names())
            assign(name, name.ends_with("max") || (name.starts_with("eta") && name.size() == 4) ? "-1" : "0");
    } else if (key == "pdlabel" || key == "fixed_fac_scale") {
        assign(fmt::format("{0} {0}1 {0}2", key), value);
    } else if (has_key(key)) {
        assign(key, value);
    } else {
        return false;
    }
    return true;
}

void RunCard::apply_to(Card& card, const std::vector<std::filesystem::path>& pdf_folders, Reporter& reporter) const {
    Translation(*this, card, reporter).run(pdf_folders);
}

}  // namespace hemera
