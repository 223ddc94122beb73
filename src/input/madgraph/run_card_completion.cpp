// Translates the settings of a run card whose defaults depend on the process: the beams, the PDF and the scale. Unless
// a comment names another source, the defaults are those of RunCardLO.create_default_for_process in
// madgraph/various/banner.py.

#include <algorithm>
#include <cmath>
#include <map>

#include "core/support/contracts.hpp"
#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "input/madgraph/run_card_beams.hpp"
#include "input/madgraph/run_card_scales.hpp"
#include "physics/collider/beam_choice.hpp"
#include "physics/pdf/lhapdf_files.hpp"

namespace hemera {

namespace {

class RunCardCompletion {
  public:
    RunCardCompletion(const RunCard& run, Card& card, const Model& model, const std::vector<Subprocess>& subprocesses,
                      const std::vector<std::filesystem::path>& pdf_folders, Reporter& reporter)
        : run_(run),
          card_(card),
          model_(model),
          subprocesses_(subprocesses),
          pdf_folders_(pdf_folders),
          reporter_(reporter) {}

    void complete() {
        warn_of_dropped_cut();
        choose_merging_particles();
        if (subprocesses_[0].incoming.size() == 1) return complete_decay();
        complete_beams(run_, card_, subprocesses_, [&](std::size_t beam) { return pdf_set_of(beam); });
        warn_of_mirrored_cuts();
        choose_running();
        complete_scales_and_merging(run_, card_, model_, subprocesses_);
        choose_pdf_weights();
        drop_missing_variations();
    }

  private:
    static constexpr double usual_lhaid = 230000;

    /// The PDF set of the first beam that has one.
    std::optional<std::string> pdf_set() const {
        const auto found = std::ranges::find_if(card_.pdfs, is_pdf_set);
        return found == card_.pdfs.end() ? std::nullopt : std::optional(*found);
    }

    /// Whether the luminosity has a factor that the further weights cannot vary.
    bool has_other_densities() const {
        const auto is_other = [](const std::string& name) { return name != "none" && !is_pdf_set(name); };
        return std::ranges::any_of(card_.pdfs, is_other) || std::ranges::count_if(card_.pdfs, is_pdf_set) > 1;
    }

    /// Sets one of Hemera's dotted keys. Its errors name the place of the run card's `key`.
    void put(const std::string& card_key, const std::string& key, const std::string& value) {
        run_.translate(key, card_, card_key, value);
    }

    /// As in Template/LO/SubProcesses/setcuts.f, a decay takes alpha_s at the parent's mass unless the scale is fixed.
    void complete_decay() {
        for (const std::string key : {"polbeam1", "polbeam2"}) {
            if (run_.number(key, 0) != 0) run_.refuse(key, "A decay has no beams. Write its helicity as in t{L}.");
        }
        if (card_.scale) return;
        put("collider.scale", "scale",
            run_.flag("fixed_ren_scale") ? fmt::to_string(run_.number("scale", z_mass)) : "sqrt_shat");
    }

    /// For two leptons, Template/LO/SubProcesses/setcuts.f lowers the limit mmllmax to mmnlmax. If mmnlmax is -1, that
    /// switches the limit off.
    void warn_of_dropped_cut() const {
        if (run_.number("mmnl", 0) <= 0 || run_.number("mmnlmax", -1) >= 0 || run_.number("mmllmax", -1) < 0) return;
        reporter_.note(
            "Warning: mmllmax holds here. MadEvent 3.5.7 drops it from events with just two leptons when mmnl is set "
            "without mmnlmax, and then gives another cross section.");
    }

    /// For a mirrored subprocess, MadEvent negates the whole rapidity of the partons' frame, and with it the beams' own
    /// (madgraph/iolibs/template_files/super_auto_dsig_group_v4.inc).
    void warn_of_mirrored_cuts() const {
        if (card_.energies.empty() || card_.energies[0] == card_.energies[1] ||
            std::ranges::none_of(subprocesses_, &Subprocess::mirrored))
            return;
        reporter_.note(
            "Rapidity cuts hold in the laboratory. With unequal beams, MadEvent 3.5.7 agrees only after 'set "
            "group_subprocesses False', since it otherwise cuts half of the subprocesses in another frame.");
    }

    /// By default the merging cuts apply to all coloured particles of the model.
    void choose_merging_particles() {
        if (!card_.cuts || card_.places.contains("cuts.pdgs_for_merging_cut")) return;
        card_.cuts->pdgs_for_merging_cut.clear();
        for (const auto& [pdg, particle] : model_.particles()) {
            if (pdg > 0 && particle.colour != 1) card_.cuts->pdgs_for_merging_cut.push_back(pdg);
        }
    }

    /// With its built-in set nn23lo1, MadGraph runs alpha_s at two loops (Template/LO/Source/PDF/pdfwrap.f).
    void choose_running() {
        const std::string key = is_pdf_set(card_.pdfs[0]) ? "pdlabel1" : "pdlabel2";
        if (run_.word(key, "nn23lo1") == "nn23lo1" && pdf_set() == Card::default_pdf &&
            !card_.places.contains("collider.alpha_s"))
            card_.alpha_s = "two_loops";
    }

    /// The lhaid of each pdlabel is that of RunCard.get_pdf_id in madgraph/various/banner.py.
    std::string pdf_set_of(std::size_t beam) {
        constexpr double cteq6l1 = 10042;
        const std::string own_key = fmt::format("pdlabel{}", beam + 1);
        const std::string label = run_.word(own_key, "nn23lo1");
        if (const auto known = sets_.find(label); known != sets_.end()) return known->second;
        const std::string key = run_.word("pdlabel", "") == label ? "pdlabel" : own_key;
        if (!is_among(label, "nn23lo1 lhapdf cteq6l1")) run_.refuse(key, "Use nn23lo1, or lhapdf with its lhaid.");
        if (label != "lhapdf" && lhaid() != usual_lhaid)
            reporter_.note(
                fmt::format("{}: as in MadGraph, lhaid has no effect unless pdlabel is lhapdf.", run_.place("lhaid")));
        return sets_[label] =
                   label == "nn23lo1" ? Card::default_pdf : installed_pdf(label == "lhapdf" ? lhaid() : cteq6l1, key);
    }

    /// MadGraph's cards have use_syst on by default, so here the weights that these beams lack are no error.
    void drop_missing_variations() {
        std::vector<double>& factors = card_.weights.factorisation;
        if (!has_other_densities() || factors.empty() || !systematics_options(run_) ||
            card_.places.contains("weights.scales") || card_.places.contains("weights.factorisation"))
            return;
        factors = {1};
        reporter_.note(fmt::format("{}: with these beams, the weights vary only the renormalisation scale.",
                                   run_.place("use_syst")));
    }

    /// CMS's cards leave the choice to its scripts, which take the NNPDF3.1 set at NNLO for five or for four flavours
    /// (cms-sw/genproductions, MetaData/pdflist_5f_run3.dat and pdflist_4f_run3.dat).
    double lhaid() const {
        constexpr double five_flavours = 325300;
        constexpr double four_flavour_set = 325500;
        if (run_.word("lhaid", "") != "$default_pdf_sets") return run_.number("lhaid", usual_lhaid);
        const auto has_b = [](const Subprocess& subprocess) {
            return std::abs(subprocess.incoming[0]) == 5 || std::abs(subprocess.incoming[1]) == 5;
        };
        const double id = model_.heaviest_light_quark() == 5 || std::ranges::any_of(subprocesses_, has_b)
                              ? five_flavours
                              : four_flavour_set;
        reporter_.note(fmt::format("{}: $DEFAULT_PDF_SETS stands for the lhaid {}, as in CMS's scripts for Run 3.",
                                   run_.place("lhaid"), id));
        return id;
    }

    std::string installed_pdf(double id, const std::string& key) const {
        if (const auto name = pdf_with_id(static_cast<int>(std::clamp(id, 0.0, 1e9)), pdf_folders_)) return *name;
        throw InputError(
            "{}: no installed PDF set has the lhaid {}. Get it with 'lhapdf install', and add its parent folder to "
            "LHAPDF_DATA_PATH. Or choose another with --set collider.pdf=NAME.",
            run_.place(key), id);
    }

    void choose_pdf_weights() {
        for (const auto& [name, values] : systematics_options(run_).value_or(SystematicsOptions())) {
            if (!is_among(name, "--mur --muf --pdf"))
                reporter_.note(fmt::format("{}: the weights of '{}' are not written.",
                                           run_.place("systematics_arguments"), excerpt(name)));
            if (name != "--pdf" || !pdf_set() || has_other_densities() || card_.places.contains("weights.pdfs"))
                continue;
            for (const std::string& value : values) add_pdf_weights(value);
        }
    }

    /// As in madgraph/various/systematics.py, the value is "errorset", "central", or the name or lhaid of a set.
    /// A suffix "@MEMBER" selects a single member.
    void add_pdf_weights(const std::string& given) {
        if (given == "central") return;
        if (given == "errorset" && pdf_set().value().starts_with(Card::default_pdf))
            return reporter_.note(
                "The default PDF comes without its error members, so there are no weights for those.");
        const std::size_t at = std::min(given.find('@'), given.size());
        std::string name = given == "errorset" ? pdf_set().value() : given.substr(0, at);
        std::string member = at < given.size() ? "/" + given.substr(at + 1) : "";
        if (const std::optional<int> id = to_integer(name)) {
            const std::optional<int> offset = member.empty() ? 0 : to_integer(member.substr(1));
            name = installed_pdf(static_cast<double>(*id) + offset.value_or(0), "systematics_arguments");
            if (!member.empty() && offset)
                member = name.find('/') == std::string::npos ? "/0" : name.substr(name.find('/'));
        }
        const std::string set = name.substr(0, name.find('/'));
        std::vector<std::string>& pdfs = card_.weights.pdfs;
        if (member.empty()) std::erase_if(pdfs, [&](const std::string& other) { return other.starts_with(set + "/"); });
        if (std::ranges::count(pdfs, set) + std::ranges::count(pdfs, set + member) == 0) pdfs.push_back(set + member);
    }

    const RunCard& run_;
    Card& card_;
    const Model& model_;
    const std::vector<Subprocess>& subprocesses_;
    const std::vector<std::filesystem::path>& pdf_folders_;
    Reporter& reporter_;
    /// The PDF set of each pdlabel that has been looked up.
    std::map<std::string, std::string> sets_;
};

}  // namespace

void RunCard::complete(Card& card, const Model& model, const std::vector<Subprocess>& subprocesses,
                       const std::vector<std::filesystem::path>& pdf_folders, Reporter& reporter) const {
    HEMERA_EXPECT(!subprocesses.empty());
    RunCardCompletion(*this, card, model, subprocesses, pdf_folders, reporter).complete();
}

}  // namespace hemera
