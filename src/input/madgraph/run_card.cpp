#include "input/madgraph/run_card.hpp"

#include <algorithm>
#include <cmath>

#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "input/card/card_reader.hpp"

namespace hemera {

namespace {

/// These keys have a counterpart in Hemera's cards. So have the cuts, whose names are the same in both programs.
constexpr std::string_view translated_keys =
    "nevents iseed gridpack lpp1 lpp2 ebeam1 ebeam2 polbeam1 polbeam2 pdlabel pdlabel1 pdlabel2 lhaid fixed_ren_scale "
    "fixed_fac_scale fixed_fac_scale1 fixed_fac_scale2 scale dsqrt_q2fact1 dsqrt_q2fact2 dynamical_scale_choice "
    "ievo_eva ickkw xqcut auto_ptj_mjj pdfwgt alpsfact asrwgtflavor ktscheme chcluster d "
    "scalefact bwcutoff cut_decays maxjetflavor use_syst systematics_program systematics_arguments";

/// These keys are translated in run_card_options.cpp, as are the cuts by PDG code.
constexpr std::string_view option_keys =
    "isoem pdgs_for_merging_cut mxx_only_part_antipart bias_module bias_parameters custom_fcts event_norm "
    "time_of_flight me_frame small_width_treatment";

/// These keys ask for weights at next-to-leading order. MadGraph ignores them at leading order, where cards that were
/// copied from such a run still have them.
constexpr std::string_view keys_of_nlo_weights =
    "reweight_pdf pdf_set_min pdf_set_max reweight_scale rw_rscale rw_fscale rw_rscale_down rw_rscale_up "
    "rw_fscale_down rw_fscale_up store_rwgt_info";

/// These keys are ignored. They steer MadGraph's own algorithms, or matter only together with a setting that is
/// refused.
constexpr std::string_view ignored_keys =
    "run_tag bypass_check python_seed keep_log nhel clusinfo lhe_version frame_id gridrun fixed_couplings "
    "gseed mc_grouped_subproc issgridfile job_strategy hard_survey tmin_for_channel second_refine_treshold "
    "survey_splitting survey_nchannel_per_job refine_evt_by_job hel_recycling hel_filtering hel_splitamp hel_zeroamp "
    "sde_strategy global_flag aloha_flag matrix_flag vector_size nb_warp wrap_size limhel highestmult "
    "ptonium etaonium fixed_extra_scale mue_ref_fixed mue_over_ref "
    "sys_scalefact sys_alpsfact sys_matchscale sys_pdf sys_scalecorrelation";

/// Lists the keys of unsupported features, each with the value that switches its feature off. Where that value is
/// negative, any negative number will do.
const std::map<std::string, std::string_view, std::less<>>& refused_keys() {
    static const std::map<std::string, std::string_view, std::less<>> keys{
        {"xmtcentral", "0"},  {"nb_proton1", "1"}, {"nb_proton2", "1"}, {"nb_neutron1", "0"},
        {"nb_neutron2", "0"}, {"mass_ion1", "-1"}, {"mass_ion2", "-1"}, {"boost_event", "false"}};
    return keys;
}

bool is_cut(std::string_view key) {
    static const std::vector<std::string> names = CutSettings::names();
    return std::ranges::count(names, key) > 0;
}

bool is_cut_by_code(std::string_view key) {
    return std::ranges::count(CutSettings::names_by_pdg(), key) > 0;
}

/// Gives a value in lower case, without quotes, brackets or spaces. The spellings of True and False that
/// ConfigFile.format_variable accepts in madgraph/various/banner.py become "true" and "false".
std::string plain_value(std::string_view value) {
    std::string text = lower_case(value);
    std::erase_if(text,
                  [](char letter) { return std::string_view("'\"[]{} \t").find(letter) != std::string_view::npos; });
    if (is_among(text, "t .true. on")) return "true";
    return is_among(text, "f .false. off") ? "false" : text;
}

/// Reads a number as ConfigFile.format_variable does in madgraph/various/banner.py. It may end in k or M, or be a chain
/// of products and quotients such as 13*1000/2.
std::optional<double> number_in(std::string_view value) {
    std::string text = lower_case(value);
    std::erase_if(text, [](char letter) { return letter == '\'' || letter == '"'; });
    double result = 1;
    for (std::size_t start = 0; start <= text.size();) {
        const std::size_t end = std::min(text.find_first_of("*/", start), text.size());
        std::string_view digits = trimmed(std::string_view(text).substr(start, end - start));
        const double unit = digits.ends_with('k') ? 1e3 : (digits.ends_with('m') ? 1e6 : 1);
        if (unit > 1) digits.remove_suffix(1);
        const std::optional<double> factor = to_number(digits);
        if (!factor) return std::nullopt;
        result = start > 0 && text[start - 1] == '/' ? result / (*factor * unit) : result * *factor * unit;
        start = end + 1;
    }
    return std::isfinite(result) ? std::optional(result) : std::nullopt;
}

bool mean_the_same(std::string_view one, std::string_view other) {
    const auto meaning = [](std::string_view value) {
        const std::string plain = plain_value(value);
        if (is_among(plain, "true false")) return std::string(plain == "true" ? "1" : "0");
        const std::optional<double> number = number_in(value);
        return number ? fmt::to_string(*number) : plain;
    };
    return meaning(one) == meaning(other);
}

/// Splits a line "value = key ! comment" into its value and its key. The key is empty if the line has no '='. A line
/// that holds only a comment gives no result.
std::optional<std::pair<std::string_view, std::string_view>> setting_in(std::string_view line) {
    line = trimmed(line.substr(0, line.find_first_of("#!")));
    if (line.empty()) return std::nullopt;
    const std::size_t sign = line.rfind('=');
    if (sign == std::string_view::npos) return {{line, ""}};
    return {{trimmed(line.substr(0, sign)), trimmed(line.substr(sign + 1))}};
}

}  // namespace

bool RunCard::has_key(std::string_view key) {
    return is_cut(key) || refused_keys().contains(key) || is_among(key, translated_keys) || is_cut_by_code(key) ||
           is_among(key, option_keys) || is_among(key, keys_of_nlo_weights) || is_among(key, ignored_keys);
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
    std::map<std::string, Setting> written;
    bool has_started = false;
    for (std::size_t number = 0; const std::string_view line : lines_of(text)) {
        const std::string place = fmt::format("{}:{}", source, ++number);
        const auto setting = setting_in(line);
        if (!setting || (!has_started && setting->second.empty())) continue;
        has_started = true;
        const std::string key = lower_case(setting->second);
        if (key.empty() && lower_case(setting->first).starts_with("set ")) {
            warnings_.push_back(fmt::format("{}: as in MadGraph, a 'set' line in a run card has no effect.", place));
            continue;
        }
        if (key.empty())
            throw InputError("{}: cannot read '{}'. Write 'value = key', with comments after '!'.", place,
                             excerpt(line));
        if (!has_key(key))
            throw InputError(
                "{}: the setting '{}' is not supported. Use a run card of leading order, or remove the line.", place,
                excerpt(key));
        if (written.contains(key) && !mean_the_same(written[key].value, setting->first))
            warnings_.push_back(fmt::format("{}: {} was already set at {}. As in MadGraph, the later value holds.",
                                            place, key, written[key].place));
        written[key] = {std::string(setting->first), place};
        assign(key, setting->first, place);
    }
}

void RunCard::assign(const std::string& key, std::string_view value, const std::string& place) {
    given_[key] = {std::string(value), place};
    if (is_among(key, "pdlabel fixed_fac_scale")) given_[key + "1"] = given_[key + "2"] = given_[key];
}

/// Like RunCard.remove_all_cut in madgraph/various/banner.py, this sets lower limits to 0 and upper limits to -1.
void RunCard::remove_cuts(const std::string& place) {
    for (const std::string& name : CutSettings::names()) {
        if (is_among(name, "dparameter r0gamma xn epsgamma")) continue;
        assign(name, name.ends_with("max") || (name.starts_with("eta") && name.size() == 4) ? "-1" : "0", place);
    }
    for (const char* key : {"cut_decays", "xqcut"}) assign(key, "0", place);
    for (const std::string& key : CutSettings::names_by_pdg()) assign(key, "{}", place);
}

bool RunCard::set(std::string_view given_key, std::string_view value, const std::string& place) {
    const std::string key = lower_case(given_key);
    const auto assign_all = [&](std::string_view keys, std::string_view each) {
        for (const std::string_view name : split(keys)) assign(std::string(name), each, place);
    };
    if (is_among(key, "lhc lep ilc lcc")) {
        const std::optional<double> energy = number_in(value);
        if (!energy) throw InputError("{} needs the energy as a number.", key);
        // The collision energy is in TeV for protons and in GeV for leptons. Each beam has half of it.
        const bool has_protons = key == "lhc" || key == "lcc";
        assign_all("lpp1 lpp2", has_protons ? "1" : "0");
        assign_all("ebeam1 ebeam2", fmt::to_string(*energy * (has_protons ? 500 : 0.5)));
    } else if (key == "ebeam" || key == "lpp") {
        assign_all(fmt::format("{0}1 {0}2", key), value);
    } else if (key == "pp") {
        assign_all("lpp1 lpp2", "1");
        assign_all("nb_proton1 nb_proton2 nb_neutron1 nb_neutron2 mass_ion1 mass_ion2", "default");
    } else if (key == "fixed_scale") {
        assign_all("fixed_ren_scale fixed_fac_scale", "true");
        assign_all("scale dsqrt_q2fact1 dsqrt_q2fact2", value);
    } else if (is_among(key, "no_parton_cut nocut no_cut")) {
        remove_cuts(place);
    } else if ((is_cut_by_code(key) || is_among(key, "mxx_only_part_antipart bias_parameters")) && has(key) &&
               !value.starts_with('{') && value != "default") {
        // Without braces, an entry joins the earlier ones.
        assign(key, fmt::format("{}, {}", text(key), value), place);
    } else if (has_key(key)) {
        assign(key, value, place);
    } else {
        return false;
    }
    return true;
}

bool RunCard::has(const std::string& key) const {
    return given_.contains(key) && lower_case(text(key)) != "default";
}

std::string RunCard::word(const std::string& key, const std::string& otherwise) const {
    return has(key) ? plain_value(text(key)) : otherwise;
}

double RunCard::number(const std::string& key, double otherwise) const {
    if (!has(key)) return otherwise;
    if (const std::optional<double> value = number_in(text(key))) return *value;
    throw InputError("{}: {} is '{}', which is no number. Write it as 20.0.", place(key), key, excerpt(text(key)));
}

bool RunCard::flag(const std::string& key, bool otherwise) const {
    const std::string value = word(key, otherwise ? "true" : "false");
    if (!is_among(value, "true false 1 0")) refuse(key, "Write True or False.");
    return value == "true" || value == "1";
}

void RunCard::translate(const std::string& key, Card& card, const std::string& card_key,
                        const std::string& value) const {
    read_into(card, card_key, Entry::of({card_key, value, place(key)}));
}

void RunCard::refuse(const std::string& key, std::string_view remedy) const {
    throw InputError("{}: {} = {} is not supported. {}", place(key), key, excerpt(text(key)), remedy);
}

void RunCard::refuse_unsupported() const {
    for (const auto& [key, off] : refused_keys()) {
        if (!has(key)) continue;
        if (const std::optional<double> wanted = to_number(off)) {
            const double value = number(key, 0);
            if (value == *wanted || (*wanted < 0 && value < 0)) continue;
        } else if (word(key, "") == off) {
            continue;
        }
        refuse(key, fmt::format("Set it to {}.", off));
    }
}

void RunCard::translate_cuts(Card& card) const {
    for (const auto& [key, setting] : given_) {
        if (has(key) && (is_cut(key) || is_among(key, "bwcutoff maxjetflavor")))
            translate(key, card, "cuts." + key, fmt::to_string(number(key, 0)));
    }
    for (const std::string key : {"cut_decays", "isoem"}) {
        if (has(key)) translate(key, card, "cuts." + key, flag(key) ? "true" : "false");
    }
    translate_cuts_by_code(card);
    card.jets_follow_beams = true;
}

/// Without --mur or --muf, the factors are the defaults of the class Systematics in madgraph/various/systematics.py.
void RunCard::translate_scale_weights(Card& card) const {
    const auto options = systematics_options(*this);
    if (!options) return;
    card.weights.renormalisation = card.weights.factorisation = {0.5, 1, 2};
    card.places.erase("weights.pdfs");
    for (const auto& [name, values] : *options) {
        if (name != "--mur" && name != "--muf") continue;
        std::vector<double>& factors = name == "--mur" ? card.weights.renormalisation : card.weights.factorisation;
        factors.clear();
        for (const std::string& value : values) {
            if (!(factors.emplace_back(to_number(value).value_or(0)) > 0))
                refuse("systematics_arguments", "Give positive factors, as in --mur=0.5,1,2.");
        }
    }
}

void RunCard::apply_to(Card& card) const {
    refuse_unsupported();
    translate_cuts(card);
    translate_event_options(card);
    if (has("nevents")) translate("nevents", card, "events", fmt::to_string(number("nevents", 0)));
    // With iseed = 0 MadGraph chooses the seed itself, so the card keeps its own.
    if (number("iseed", 0) != 0) translate("iseed", card, "seed", fmt::to_string(std::abs(number("iseed", 0))));
    card.gridpack = flag("gridpack");
    if (!card.widths) card.widths = Widths::madevent;
    // RunCardLO.create_default_for_process switches the systematics off for a decay.
    const auto is_decay = [](const std::string& process) {
        return split(process.substr(0, process.find('>'))).size() == 1;
    };
    if (std::ranges::none_of(card.processes, is_decay)) translate_scale_weights(card);

    if (has("lpp1") || has("lpp2")) card.beams.clear();
    if (has("ebeam1") || has("ebeam2")) {
        card.sqrt_s.reset();
        card.energies.clear();
    }
    if (has("polbeam1") || has("polbeam2")) card.places.erase("collider.polarisation");
    if (has("pdlabel1") || has("pdlabel2")) card.pdfs.clear();
    if (flag("fixed_ren_scale") || flag("fixed_fac_scale1") || flag("fixed_fac_scale2") ||
        has("dynamical_scale_choice") || has("scalefact")) {
        card.scale.reset();
        card.factorisation_scales.clear();
    }
    card.process_defaults = std::make_shared<const RunCard>(*this);
}

std::optional<SystematicsOptions> systematics_options(const RunCard& run) {
    const std::string key = "systematics_arguments";
    if (!run.flag("use_syst", run.has(key)) || run.word("systematics_program", "") == "none") return std::nullopt;
    const std::string text = run.has(key) ? run.text(key) : "--pdf=errorset";
    SystematicsOptions options;
    for (const std::string_view argument : split(text, " \t[]'\"")) {
        const std::string_view name = argument.substr(0, argument.find('='));
        const std::vector<std::string_view> values = split(argument.substr(name.size()), "=,");
        if (name != ",") options.emplace_back(name, std::vector<std::string>(values.begin(), values.end()));
    }
    return options;
}

}  // namespace hemera
