// Translates the settings of a run card whose defaults depend on the process: the beams, the PDF and the scale. Unless
// a comment names another source, the defaults are those of RunCardLO.create_default_for_process in
// madgraph/various/banner.py.

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "core/support/contracts.hpp"
#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "input/madgraph/run_card_scales.hpp"
#include "physics/pdf/lhapdf_files.hpp"

namespace hemera {

namespace {

/// The run card's settings lpp, ebeam (in GeV) and polbeam (in per cent) for one beam.
struct MadGraphBeam {
    /// The kind is 0 for a point-like beam, 1 for protons, -1 for antiprotons, and 3 for leptons that radiate the
    /// incoming particle.
    double kind = 1;
    double energy = 6500;
    double polarisation = 0;
};

std::array<MadGraphBeam, 2> default_beams(const std::vector<Subprocess>& subprocesses) {
    const auto has = [&](std::size_t beam, const std::set<int>& codes) {
        return std::ranges::any_of(subprocesses, [&](const Subprocess& subprocess) {
            return subprocess.incoming.size() == 2 && codes.contains(subprocess.incoming[beam]);
        });
    };
    const std::set partons{-5, -4, -3, -2, -1, 1, 2, 3, 4, 5, 21, 22};
    const std::set leptons{-13, -11, 11, 13};
    const std::set bosons{-24, 23, 24};
    const bool has_lepton = has(0, leptons) || has(1, leptons);
    std::array<MadGraphBeam, 2> beams;
    if (has_lepton && (has(0, partons) || has(1, partons))) {
        beams.at(has(0, leptons) ? 0 : 1) = {0, 1000};
    } else if (has_lepton) {
        beams.fill({0, 500});
    }
    if ((has(0, bosons) && has(1, bosons)) || (has_lepton && (has(0, bosons) || has(1, bosons))))
        beams.fill({3, 15000});
    for (const std::size_t beam : {0, 1}) {
        if (has(beam, {12, 14, 16})) {
            beams.at(beam) = {0, 1000, -100};
        } else if (has(beam, {-12, -14, -16})) {
            beams.at(beam) = {0, 1000, 100};
        }
    }
    return beams;
}

class RunCardCompletion {
  public:
    RunCardCompletion(const RunCard& run, Card& card, const Model& model, const std::vector<Subprocess>& subprocesses,
                      const std::vector<std::filesystem::path>& pdf_folders, Reporter& reporter)
        : run_(run),
          card_(card),
          model_(model),
          subprocesses_(subprocesses),
          pdf_folders_(pdf_folders),
          reporter_(reporter),
          defaults_(default_beams(subprocesses)) {}

    void complete() {
        refuse_polarised_beams();
        warn_of_dropped_cut();
        choose_merging_particles();
        if (subprocesses_[0].incoming.size() == 1) return complete_decay();
        const bool has_own_beams = card_.beams.has_value();
        if (!has_own_beams) choose_beams();
        if (!card_.sqrt_s && (!has_own_beams || run_.has("ebeam1") || run_.has("ebeam2"))) choose_energy();
        if (has_pdf()) choose_pdf();
        complete_scales_and_merging(run_, card_, model_, subprocesses_);
        choose_pdf_weights();
    }

  private:
    static constexpr double usual_lhaid = 230000;

    bool has_pdf() const { return card_.beams != "ee"; }

    /// Sets one of Hemera's dotted keys. Its errors name the place of the run card's `key`.
    void put(const std::string& card_key, const std::string& key, const std::string& value) {
        run_.translate(key, card_, card_key, value);
    }

    /// As in Template/LO/SubProcesses/setcuts.f, a decay takes alpha_s at the parent's mass unless the scale is fixed.
    void complete_decay() {
        if (card_.scale) return;
        put("collider.scale", "scale",
            run_.flag("fixed_ren_scale") ? fmt::to_string(run_.number("scale", z_mass)) : "sqrt_shat");
    }

    void refuse_polarised_beams() const {
        for (const std::size_t beam : {0, 1}) {
            const std::string key = fmt::format("polbeam{}", beam + 1);
            if (const double given = run_.number(key, 0); given != 0 && given != defaults_.at(beam).polarisation)
                run_.refuse(key, "Set it to 0. A fully polarised beam is written in the process, as in e-{L}.");
        }
    }

    /// For two leptons, Template/LO/SubProcesses/setcuts.f lowers the limit mmllmax to mmnlmax. If mmnlmax is -1, that
    /// switches the limit off.
    void warn_of_dropped_cut() const {
        if (run_.number("mmnl", 0) <= 0 || run_.number("mmnlmax", -1) >= 0 || run_.number("mmllmax", -1) < 0) return;
        reporter_.note(
            "Warning: mmllmax holds here. MadEvent 3.5.7 drops it from events with just two leptons when mmnl is set "
            "without mmnlmax, and then gives another cross section.");
    }

    /// By default the merging cuts apply to all coloured particles of the model.
    void choose_merging_particles() {
        if (!card_.cuts || card_.places.contains("cuts.pdgs_for_merging_cut")) return;
        card_.cuts->pdgs_for_merging_cut.clear();
        for (const auto& [pdg, particle] : model_.particles()) {
            if (pdg > 0 && particle.colour != 1) card_.cuts->pdgs_for_merging_cut.push_back(pdg);
        }
    }

    void choose_beams() {
        const std::array kinds{run_.number("lpp1", defaults_[0].kind), run_.number("lpp2", defaults_[1].kind)};
        const std::map<std::array<double, 2>, std::string> known{{{1, 1}, "pp"}, {{1, -1}, "ppbar"}, {{0, 0}, "ee"}};
        if (known.contains(kinds)) return put("collider.beams", "lpp1", known.at(kinds));
        if (run_.has("lpp1") || run_.has("lpp2"))
            run_.refuse(run_.has("lpp1") && (kinds[0] != 1 || !run_.has("lpp2")) ? "lpp1" : "lpp2",
                        "The beams lpp1 and lpp2 may be 1 and 1, 1 and -1, or 0 and 0.");
        if (kinds[0] == 3)
            throw InputError(
                "for an incoming W or Z, MadGraph's default is effective W and Z beams that leptons radiate (pdlabel = "
                "eva), which is not supported. For point-like beams, set lpp1 and lpp2 to 0, and give their ebeam.");
        throw InputError(
            "for this process MadGraph's default is a lepton on a proton (lpp1 = {} and lpp2 = {}), which is not "
            "supported. For point-like beams, set both to 0, and give their ebeam.",
            kinds[0], kinds[1]);
    }

    void choose_energy() {
        const std::array energies{run_.number("ebeam1", defaults_[0].energy),
                                  run_.number("ebeam2", defaults_[1].energy)};
        const std::string key = run_.has("ebeam1") ? "ebeam1" : "ebeam2";
        if (energies[0] == energies[1]) {
            put("collider.sqrt_s", key, fmt::to_string(2 * energies[0]));
            return require_collision_at_rest(energies[0], key);
        }
        if (run_.has(key))
            run_.refuse(key, fmt::format("Give both beams the same energy; the other has {} GeV.",
                                         energies.at(key == "ebeam1" ? 1 : 0)));
        throw InputError(
            "for this process MadGraph's default is ebeam1 = {} and ebeam2 = {}, and beams of unequal energy are not "
            "supported. Give both the same, as with 'set ebeam 500'.",
            energies[0], energies[1]);
    }

    /// Beams of one energy E and unequal masses collide with a rapidity of about |m1^2 - m2^2| / (4 E^2).
    void require_collision_at_rest(double energy, const std::string& key) const {
        constexpr double negligible_rapidity = 1e-3;
        const auto mass_squared = [&](std::size_t beam) {
            return std::pow(model_.particle(subprocesses_[0].incoming[beam]).mass, 2);
        };
        if (has_pdf() || std::abs(mass_squared(0) - mass_squared(1)) < negligible_rapidity * 4 * energy * energy)
            return;
        throw InputError(
            "{}: with ebeam = {} these beams of unequal mass have a moving centre of mass, which is not supported. "
            "Give "
            "the energy in that frame, with --set collider.sqrt_s=...",
            run_.place(key), energy);
    }

    /// The lhaid of each pdlabel is that of RunCard.get_pdf_id in madgraph/various/banner.py. With its built-in set
    /// nn23lo1, MadGraph runs alpha_s at two loops (Template/LO/Source/PDF/pdfwrap.f).
    void choose_pdf() {
        constexpr double cteq6l1 = 10042;
        const std::string label = run_.word("pdlabel1", "nn23lo1");
        if (label == "nn23lo1" && card_.pdf.value_or(Card::default_pdf) == Card::default_pdf &&
            !card_.places.contains("collider.alpha_s"))
            card_.alpha_s = "two_loops";
        if (card_.pdf) return;
        const std::string key = run_.word("pdlabel", "") == label ? "pdlabel" : "pdlabel1";
        if (run_.word("pdlabel2", "nn23lo1") != label)
            run_.refuse(run_.has("pdlabel2") ? "pdlabel2" : key, "Give both beams the same PDF.");
        if (!is_among(label, "nn23lo1 lhapdf cteq6l1")) run_.refuse(key, "Use nn23lo1, or lhapdf with its lhaid.");
        if (label != "lhapdf" && lhaid() != usual_lhaid)
            reporter_.note(
                fmt::format("{}: as in MadGraph, lhaid has no effect unless pdlabel is lhapdf.", run_.place("lhaid")));
        if (label != "nn23lo1") card_.pdf = installed_pdf(label == "lhapdf" ? lhaid() : cteq6l1, key);
    }

    /// CMS's cards leave the choice to its scripts, which take the NNPDF3.1 set at NNLO for five or for four flavours
    /// (cms-sw/genproductions, MetaData/pdflist_5f_run3.dat and pdflist_4f_run3.dat).
    double lhaid() const {
        constexpr double five_flavours = 325300;
        constexpr double four_flavours = 325500;
        if (run_.word("lhaid", "") != "$default_pdf_sets") return run_.number("lhaid", usual_lhaid);
        const auto has_b = [](const Subprocess& subprocess) {
            return std::abs(subprocess.incoming[0]) == 5 || std::abs(subprocess.incoming[1]) == 5;
        };
        const double id = model_.heaviest_light_quark() == 5 || std::ranges::any_of(subprocesses_, has_b)
                              ? five_flavours
                              : four_flavours;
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
            if (name != "--pdf" || !has_pdf() || card_.places.contains("weights.pdfs")) continue;
            for (const std::string& value : values) add_pdf_weights(value);
        }
    }

    /// As in madgraph/various/systematics.py, the value is "errorset", "central", or the name or lhaid of a set.
    /// A suffix "@MEMBER" selects a single member.
    void add_pdf_weights(const std::string& given) {
        if (given == "central") return;
        if (given == "errorset" && card_.pdf.value_or(Card::default_pdf).starts_with(Card::default_pdf))
            return reporter_.note(
                "The default PDF comes without its error members, so there are no weights for those.");
        const std::size_t at = std::min(given.find('@'), given.size());
        std::string name = given == "errorset" ? card_.pdf.value() : given.substr(0, at);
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
    std::array<MadGraphBeam, 2> defaults_;
};

}  // namespace

void RunCard::complete(Card& card, const Model& model, const std::vector<Subprocess>& subprocesses,
                       const std::vector<std::filesystem::path>& pdf_folders, Reporter& reporter) const {
    HEMERA_EXPECT(!subprocesses.empty());
    RunCardCompletion(*this, card, model, subprocesses, pdf_folders, reporter).complete();
}

}  // namespace hemera
