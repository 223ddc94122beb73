#include "input/madgraph/run_card_beams.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include <fmt/ranges.h>

#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "physics/collider/beam.hpp"

namespace hemera {

namespace {

/// The run card's settings lpp, ebeam (in GeV) and polbeam (in per cent) for one beam.
struct MadGraphBeam {
    /// The kind is 0 for a point-like beam, 1 for a proton's partons, 2 for its elastic photons, 3 for an electron and
    /// 4 for a muon that radiate. An antiparticle has the negative number.
    double kind = 1;
    double energy = 6500;
    double polarisation = 0;
};

bool has_incoming(const std::vector<Subprocess>& subprocesses, std::size_t beam, const std::set<int>& codes) {
    return std::ranges::any_of(subprocesses, [&](const Subprocess& subprocess) {
        return subprocess.incoming.size() == 2 &&
               (codes.contains(subprocess.incoming[beam]) ||
                (subprocess.mirrored && codes.contains(subprocess.incoming[1 - beam])));
    });
}

std::array<MadGraphBeam, 2> default_beams(const std::vector<Subprocess>& subprocesses) {
    const auto has = [&](std::size_t beam, const std::set<int>& codes) {
        return has_incoming(subprocesses, beam, codes);
    };
    const std::set partons{-5, -4, -3, -2, -1, 1, 2, 3, 4, 5, 21, 22};
    const std::set leptons{-13, -11, 11, 13};
    const bool has_lepton = has(0, leptons) || has(1, leptons);
    std::array<MadGraphBeam, 2> beams;
    if (has_lepton && (has(0, partons) || has(1, partons))) {
        beams.at(has(0, leptons) ? 0 : 1) = {0, 1000};
    } else if (has_lepton) {
        beams.fill({0, 500});
    }
    if (has_weak_boson(subprocesses, 0) && has_weak_boson(subprocesses, 1)) beams = {{{-3, 15000}, {3, 15000}}};
    for (const std::size_t beam : {0, 1}) {
        if (!has_weak_boson(subprocesses, 1 - beam) || has_weak_boson(subprocesses, beam)) continue;
        for (const auto& [lepton, kind] : {std::pair(11, 3.0), {-11, -3.0}, {13, 4.0}, {-13, -4.0}}) {
            if (!has(beam, {lepton})) continue;
            beams.at(beam) = {kind, 15000};
            beams.at(1 - beam) = {-kind, 15000};
        }
    }
    for (const std::size_t beam : {0, 1}) {
        if (has(beam, {12, 14, 16})) {
            beams.at(beam) = {0, 1000, -100};
        } else if (has(beam, {-12, -14, -16})) {
            beams.at(beam) = {0, 1000, 100};
        }
    }
    return beams;
}

class BeamCompletion {
  public:
    BeamCompletion(const RunCard& run, Card& card, const std::vector<Subprocess>& subprocesses)
        : run_(run), card_(card), subprocesses_(subprocesses), defaults_(default_beams(subprocesses)) {}

    void complete(const std::function<std::string(std::size_t)>& set_of) {
        const bool has_own_beams = !card_.beams.empty();
        if (!has_own_beams) choose_particles();
        if (!card_.sqrt_s && card_.energies.empty() && (!has_own_beams || run_.has("ebeam1") || run_.has("ebeam2")))
            choose_energies();
        if (!card_.places.contains("collider.polarisation")) choose_polarisations();
        if (!card_.pdfs.empty()) return;
        if (kind(0) == 0 && kind(1) == 0) refuse_unused_labels();
        for (const std::size_t beam : {0, 1})
            card_.pdfs.push_back(std::abs(kind(beam)) == 1 ? checked_set(beam, set_of) : spectrum_of(beam));
        note_place("pdf", run_.has("pdlabel1") || run_.has("pdlabel2") ? "pdlabel" : "lpp");
        if (card_.pdfs[0] == card_.pdfs[1]) card_.pdfs.resize(1);
    }

  private:
    static std::string key_of(const char* stem, std::size_t beam) { return fmt::format("{}{}", stem, beam + 1); }

    /// The key as the user wrote it.
    std::string label_key(std::size_t beam) const {
        const std::string own = key_of("pdlabel", beam);
        return run_.has("pdlabel") && run_.place("pdlabel") == run_.place(own) ? "pdlabel" : own;
    }

    /// Errors about Hemera's key will name the run card's.
    void note_place(const std::string& card_key, const char* stem) {
        const std::string key = key_of(stem, run_.has(key_of(stem, 0)) ? 0 : 1);
        card_.places["collider." + card_key] =
            run_.has(key) ? fmt::format("{} ({})", run_.place(key), key) : fmt::format("MadGraph's default {}", stem);
    }

    /// The lpp of the card's beam, which the card itself may have chosen.
    int kind(std::size_t beam) const {
        if (kinds_) return kinds_->at(beam);
        if (card_.beams.size() == 2) return is_among(card_.beams[beam], "p pbar") ? 1 : own_lepton_kind(beam);
        return card_.beams[0][beam] == 'p' ? 1 : 0;
    }
    int own_lepton_kind(std::size_t beam) const { return card_.beams[beam] == "point" || is_lepton(beam) ? 0 : 3; }
    bool is_lepton(std::size_t beam) const { return has_incoming(subprocesses_, beam, {-13, -11, 11, 13}); }

    void choose_particles() {
        static const std::map<double, std::string> names{{0, "point"}, {1, "p"},     {-1, "pbar"},
                                                         {2, "p"},     {-2, "pbar"}, {3, "e-"},
                                                         {-3, "e+"},   {4, "mu-"},   {-4, "mu+"}};
        static const std::map<std::vector<std::string>, std::string> pairs{{{"p", "p"}, "pp"},
                                                                           {{"p", "pbar"}, "ppbar"},
                                                                           {{"point", "point"}, "ee"},
                                                                           {{"point", "p"}, "ep"},
                                                                           {{"p", "point"}, "pe"}};
        std::array<int, 2>& kinds = kinds_.emplace();
        for (const std::size_t beam : {0, 1}) {
            const double given = run_.number(key_of("lpp", beam), defaults_.at(beam).kind);
            if (!names.contains(given)) run_.refuse(key_of("lpp", beam), "Give a whole number from -4 to 4.");
            kinds.at(beam) = static_cast<int>(given);
            card_.beams.push_back(names.at(given));
        }
        if (pairs.contains(card_.beams)) card_.beams = {pairs.at(card_.beams)};
        note_place("beams", "lpp");
    }

    /// As in Template/LO/SubProcesses/genps.f, a proton with less energy than its mass is at rest.
    void choose_energies() {
        for (const std::size_t beam : {0, 1}) {
            const std::string key = key_of("ebeam", beam);
            const double energy = run_.number(key, defaults_.at(beam).energy);
            const bool is_proton = std::abs(kind(beam)) == 1 || std::abs(kind(beam)) == 2;
            if (energy < 0 || energy > 5e6) run_.refuse(key, "Give an energy from 0 to 5e6 GeV.");
            card_.energies.push_back(is_proton ? std::max(energy, proton_mass) : energy);
        }
        note_place("energies", "ebeam");
    }

    /// A neutrino's natural handedness is left to the collider.
    void choose_polarisations() {
        card_.polarisations.clear();
        for (const std::size_t beam : {0, 1}) {
            const std::string key = key_of("polbeam", beam);
            const double natural = defaults_.at(beam).polarisation;
            const double given = run_.number(key, natural);
            if (std::abs(given) > 100) run_.refuse(key, "Give a percentage from -100 to 100.");
            if (given != 0 && (std::abs(kind(beam)) == 1 || std::abs(kind(beam)) == 2))
                run_.refuse(key, "Protons cannot be polarised. Set it to 0.");
            card_.polarisations.push_back(given == natural ? 0 : given / 100);
        }
        note_place("polarisation", "polbeam");
    }

    static bool is_spectrum(const std::string& label) { return is_among(label, "eva iww edff chff isronlyll"); }

    void refuse_unused_labels() const {
        for (const std::size_t beam : {0, 1}) {
            if (is_spectrum(run_.word(key_of("pdlabel", beam), "")))
                run_.refuse(label_key(beam), "It does not apply to point-like beams. Set lpp1 and lpp2, or remove it.");
        }
    }

    std::string checked_set(std::size_t beam, const std::function<std::string(std::size_t)>& set_of) const {
        if (is_spectrum(run_.word(key_of("pdlabel", beam), "")))
            run_.refuse(
                label_key(beam),
                fmt::format("It does not apply to a proton's partons (lpp{} = {}). Change one.", beam + 1, kind(beam)));
        return set_of(beam);
    }

    /// A label that does not suit the beam is replaced as in RunCardLO.check_validity. With "none", pdg2pdf.f gives the
    /// equivalent photons.
    std::string spectrum_of(std::size_t beam) const {
        if (kind(beam) == 0) return "none";
        std::string label = run_.word(key_of("pdlabel", beam), "");
        if (is_among(label, "iww none")) return "iww";
        if (label.ends_with("ll") && label != "isronlyll")
            run_.refuse(
                label_key(beam),
                "There is no beamstrahlung. Use isronlyll, to which collider.energy_spread can add a Gaussian.");
        if (label == "isronlyll") return "isr";
        if (is_among(label, "edff chff")) return label;
        if (std::abs(kind(beam)) == 2 && label != "eva") return std::abs(kind(1 - beam)) == 2 ? "edff" : "iww";
        if (is_lepton(beam))
            throw InputError(
                "{0}: with lpp{1} = {2}, beam {1} radiates effective W and Z bosons or photons, but the process has a "
                "lepton there. Set lpp{1} to 0, or pdlabel to isronlyll.",
                card_.place_of("collider.beams"), beam + 1, kind(beam));
        return run_.number("ievo_eva", 0) == 0 ? "eva" : "eva_pt";
    }

    const RunCard& run_;
    Card& card_;
    const std::vector<Subprocess>& subprocesses_;
    std::array<MadGraphBeam, 2> defaults_;
    /// It is absent if the card has its own beams.
    std::optional<std::array<int, 2>> kinds_;
};

}  // namespace

bool has_weak_boson(const std::vector<Subprocess>& subprocesses, std::size_t beam) {
    return has_incoming(subprocesses, beam, {-24, 23, 24});
}

void complete_beams(const RunCard& run, Card& card, const std::vector<Subprocess>& subprocesses,
                    const std::function<std::string(std::size_t)>& set_of) {
    BeamCompletion(run, card, subprocesses).complete(set_of);
}

}  // namespace hemera
