#include "physics/collider/beam_choice.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include <fmt/ranges.h>

#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace hemera {

namespace {

constexpr int photon_code = 22;

BeamSpectrum spectrum_named(const std::string& name) {
    return static_cast<BeamSpectrum>(std::ranges::find(spectrum_names, lower_case(name)) - spectrum_names.begin());
}

bool is_electron_or_muon(int pdg) {
    return std::abs(pdg) == 11 || std::abs(pdg) == 13;
}

/// The PDG codes of the card's beams. The code 0 stands for whichever particle the process has there.
std::array<int, 2> particles_named(const std::vector<std::string>& names) {
    static const std::map<std::string, std::array<int, 2>> pairs{{"pp", {proton, proton}},
                                                                 {"ppbar", {proton, -proton}},
                                                                 {"ee", {0, 0}},
                                                                 {"ep", {0, proton}},
                                                                 {"pe", {proton, 0}}};
    static const std::map<std::string, int> single{{"p", proton}, {"pbar", -proton}, {"e-", 11},  {"e+", -11},
                                                   {"mu-", 13},   {"mu+", -13},      {"point", 0}};
    return names.size() == 1 ? pairs.at(names[0]) : std::array{single.at(names[0]), single.at(names[1])};
}

double momentum_at(double energy, double mass) {
    return std::sqrt((energy - mass) * (energy + mass));
}

class BeamChooser {
  public:
    BeamChooser(Card& card, const Model& model, std::vector<Subprocess>& subprocesses, Reporter& reporter)
        : card_(card), model_(model), subprocesses_(subprocesses), reporter_(reporter) {}

    ChosenBeams choose() {
        if (std::ranges::any_of(subprocesses_, [](const Subprocess& one) { return one.incoming.size() != 2; }))
            throw InputError("a decay cannot be listed with collisions. Run it on its own.");
        choose_particles();
        at_key("pdf", [&] { choose_spectra(); });
        if (!beams_[0].has_partons() || card_.pdfs.size() > 1) separate_mirror_images();
        at_key("beams", [&] {
            for (const std::size_t side : {0, 1}) require_incoming(side);
        });
        at_key("polarisation", [&] { choose_polarisations(); });
        at_key("energy_spread", [&] { choose_spreads(); });
        if (card_.energies.empty()) return collide_at_rest();
        return at_place(card_.place_of("collider.energies"), [&] { return collide_in_laboratory(); });
    }

  private:
    void at_key(const std::string& key, const std::function<void()>& action) const {
        at_place(card_.place_of("collider." + key), action);
    }
    bool is_hadron(std::size_t side) const { return std::abs(beams_[side].particle) == proton; }
    int first_incoming(std::size_t side) const { return subprocesses_[0].incoming[side]; }
    bool has_only(std::size_t side, int pdg) const {
        return std::ranges::all_of(subprocesses_,
                                   [&](const Subprocess& one) { return one.incoming[side] == pdg && !one.mirrored; });
    }
    /// Whether the beam is a lepton that the card names, and something else comes from it.
    bool is_emitter(std::size_t side) const {
        return is_electron_or_muon(beams_[side].particle) && !has_only(side, beams_[side].particle);
    }

    void choose_particles() {
        const auto is_coloured = [&](std::size_t side) { return model_.particle(first_incoming(side)).colour != 1; };
        const auto is_parton = [&](std::size_t side) { return is_coloured(side) || first_incoming(side) == 22; };
        if (card_.beams.empty()) {
            const char* with_lepton = is_coloured(0) ? "pe" : (is_coloured(1) ? "ep" : "ee");
            card_.beams = {is_parton(0) && is_parton(1) ? "pp" : with_lepton};
        }
        const std::array particles = particles_named(card_.beams);
        for (const std::size_t side : {0, 1}) beams_[side].particle = particles[side];
    }

    bool suits(BeamSpectrum spectrum, std::size_t side) const {
        const int own = beams_[side].particle;
        switch (spectrum) {
            case BeamSpectrum::none: return !is_hadron(side) && !is_emitter(side);
            case BeamSpectrum::isr:
                return is_electron_or_muon(first_incoming(side)) && (own == 0 || own == first_incoming(side));
            case BeamSpectrum::eva:
            case BeamSpectrum::eva_pt: return is_emitter(side);
            case BeamSpectrum::iww: return own != 0 && has_only(side, photon_code);
            case BeamSpectrum::edff:
            case BeamSpectrum::chff: return is_hadron(side) && has_only(side, photon_code);
            default: return is_hadron(side);
        }
    }

    [[noreturn]] void refuse_spectrum(const std::string& name, std::string_view which) const {
        static const std::map<BeamSpectrum, const char*> needs{
            {BeamSpectrum::none, "a beam that is itself the incoming particle"},
            {BeamSpectrum::isr, "an incoming electron or muon that is the beam itself"},
            {BeamSpectrum::eva, R"(W, Z or photons from leptons, as with beams = ["mu+", "mu-"])"},
            {BeamSpectrum::eva_pt, R"(W, Z or photons from leptons, as with beams = ["mu+", "mu-"])"},
            {BeamSpectrum::iww, R"(photons from protons or leptons, as with beams = ["e+", "e-"])"},
            {BeamSpectrum::edff, "photons from two protons"},
            {BeamSpectrum::chff, "photons from two protons"},
            {BeamSpectrum::partons, "protons"}};
        throw InputError("collider.pdf = \"{}\" does not apply to {} of '{}' in {}. It is for {}. Change or remove it.",
                         excerpt(name), which, fmt::join(card_.beams, " "), subprocesses_[0].name(model_),
                         needs.at(spectrum_named(name)));
    }

    /// Cards of version 1 may name a PDF set beside `ee`. Unlike a misspelt spectrum, a set's name has a digit.
    bool is_unused_set(const std::vector<std::string>& given) const {
        return card_.beams == std::vector<std::string>{"ee"} && given.size() == 1 && is_pdf_set(given[0]) &&
               given[0].find_first_of("0123456789") != std::string::npos;
    }

    /// A single name serves each beam that it suits, and the other keeps its default.
    void choose_spectra() {
        std::vector<std::string> given = std::exchange(card_.pdfs, {});
        if (is_unused_set(given)) {
            reporter_.note("Point-like beams have no PDF, so collider.pdf is not used.");
            given.clear();
        }
        for (const std::size_t side : {0, 1}) {
            std::string name = is_hadron(side) ? Card::default_pdf : (is_emitter(side) ? "eva" : "none");
            if (!given.empty()) {
                const std::string& own = side == 0 ? given.front() : given.back();
                const BeamSpectrum spectrum = spectrum_named(own);
                if (suits(spectrum, side)) {
                    name = is_pdf_set(own) ? own : lower_case(own);
                } else if (given.size() > 1) {
                    refuse_spectrum(own, side == 0 ? "the first beam" : "the second beam");
                } else if (!suits(spectrum, 1 - side)) {
                    refuse_spectrum(own, "either beam");
                }
            }
            beams_[side].spectrum = spectrum_named(name);
            card_.pdfs.push_back(std::move(name));
        }
        if (card_.pdfs[0] == card_.pdfs[1]) card_.pdfs.resize(beams_[0].radiates() ? 1 : 0);
        if (card_.pdfs.size() > 1 && std::ranges::any_of(beams_, &Beam::is_ultraperipheral))
            throw InputError(
                "edff and chff are joint fluxes of two protons, so collider.pdf must give both beams the same. For "
                "elastic photons from one proton, use iww.");
    }

    void separate_mirror_images() {
        for (Subprocess subprocess : std::exchange(subprocesses_, {})) {
            const bool is_mirrored = std::exchange(subprocess.mirrored, false);
            subprocesses_.push_back(subprocess);
            std::ranges::reverse(subprocess.incoming);
            if (is_mirrored) subprocesses_.push_back(std::move(subprocess));
        }
    }

    void require_incoming(std::size_t side) {
        Beam& beam = beams_[side];
        if (beam.has_effective_bosons()) return keep_radiated_bosons(side);
        if (!beam.collides_itself()) return;
        if (model_.particle(first_incoming(side)).colour != 1)
            throw InputError(
                "point-like beams hold no quarks or gluons, so {} cannot occur with beams = '{}'. Use \"pp\" for two "
                "partons, or \"ep\" or \"pe\" for one.",
                subprocesses_[0].name(model_), fmt::join(card_.beams, " "));
        beam.particle = first_incoming(side);
        for (const Subprocess& other : subprocesses_) {
            if (other.incoming[side] == beam.particle) continue;
            throw InputError(
                "without PDFs there can be only one initial state, but {} has another than {}. Name single "
                "incoming particles, or use beams = \"pp\".",
                other.name(model_), subprocesses_[0].name(model_));
        }
    }

    void keep_radiated_bosons(std::size_t side) {
        const int lepton = beams_[side].particle;
        const int charged_boson = lepton > 0 ? -24 : 24;
        const auto is_foreign = [&](const Subprocess& one) {
            return one.incoming[side] != photon_code && one.incoming[side] != 23 && one.incoming[side] != charged_boson;
        };
        const auto foreign = std::ranges::find_if(subprocesses_, is_foreign);
        if (foreign == subprocesses_.end()) return;
        const std::string reason = fmt::format(
            "{} cannot occur: beam {} is {}{}, whose effective bosons are a, z and {}.", foreign->name(model_),
            side + 1, std::abs(lepton) == 11 ? "e" : "mu", lepton > 0 ? '-' : '+', lepton > 0 ? "w-" : "w+");
        std::erase_if(subprocesses_, is_foreign);
        if (subprocesses_.empty())
            throw InputError("{} Change the beams, or the order of the incoming particles.", reason);
        reporter_.note(reason + " All such subprocesses are left out.");
    }

    void choose_polarisations() {
        if (std::ranges::count(card_.polarisations, 0.0) == 2) card_.polarisations.clear();
        for (std::size_t side = 0; side < card_.polarisations.size(); ++side) {
            Beam& beam = beams_[side];
            beam.polarisation = card_.polarisations[side];
            if (beam.polarisation == 0 || beam.has_effective_bosons()) continue;
            const Particle& incoming = model_.particle(first_incoming(side));
            if (!beam.collides_itself() || incoming.helicity_states() != 2 || incoming.spin > 3)
                throw InputError(
                    "collider.polarisation does not apply to beam {}. It is for point-like fermions and photons, and "
                    "for leptons with isr or eva. Set it to 0.",
                    side + 1);
            const auto has_own = [&](const Subprocess& one) { return one.incoming_polarisations[side].is_set(); };
            if (std::ranges::any_of(subprocesses_, has_own))
                throw InputError("beam {} has both collider.polarisation and a helicity in the process. Remove one.",
                                 side + 1);
        }
    }

    /// A single number serves each beam that is no proton.
    void choose_spreads() {
        std::vector<double>& spreads = card_.energy_spreads;
        if (spreads.empty()) return;
        if (spreads.size() == 1 && is_hadron(0) != is_hadron(1))
            spreads.insert(is_hadron(0) ? spreads.begin() : spreads.end(), 0);
        spreads = {spreads.front(), spreads.back()};
        for (const std::size_t side : {0, 1}) {
            beams_[side].spread = spreads[side];
            if (spreads[side] != 0 && is_hadron(side))
                throw InputError("collider.energy_spread does not apply to protons. Set it to 0 for beam {}.",
                                 side + 1);
        }
        if (std::ranges::count(spreads, 0.0) == 2) spreads.clear();
    }

    /// A beam that only radiates the incoming particle counts as massless.
    double mass_of(std::size_t side) const {
        return beams_[side].collides_itself() ? std::abs(model_.particle(beams_[side].particle).mass) : 0;
    }

    ChosenBeams collide_at_rest() {
        if (!card_.sqrt_s) {
            const double of_hadrons = beams_[0].particle == beams_[1].particle ? 13000 : 1960;
            card_.sqrt_s = is_hadron(0) && is_hadron(1) ? of_hadrons : 1000;
        }
        const double sqrt_s = card_.sqrt_s.value();
        const double shift = (mass_of(0) * mass_of(0) - mass_of(1) * mass_of(1)) / (2 * sqrt_s);
        beams_[0].energy = sqrt_s / 2 + shift;
        beams_[1].energy = sqrt_s / 2 - shift;
        for (const std::size_t side : {0, 1}) {
            Beam& beam = beams_[side];
            beam.light_cone = beam.energy + momentum_at(std::max(beam.energy, mass_of(side)), mass_of(side));
        }
        return {beams_, sqrt_s, 1};
    }

    /// A proton keeps its E + |pz|, so that it may be a target at rest.
    ChosenBeams collide_in_laboratory() {
        if (card_.sqrt_s) throw InputError("collider.energies and collider.sqrt_s are both given. Remove one.");
        for (const std::size_t side : {0, 1}) {
            Beam& beam = beams_[side];
            const double mass = is_hadron(side) ? proton_mass : mass_of(side);
            beam.energy = card_.energies[side];
            if (!(beam.energy >= mass && beam.energy > 0))
                throw InputError("beam {} has the energy {} GeV and the mass {} GeV. Raise it in collider.energies.",
                                 side + 1, beam.energy, mass);
            beam.light_cone = beam.energy + momentum_at(beam.energy, mass);
        }
        // Beams of one energy E and unequal masses collide with a rapidity of about |m1^2 - m2^2| / (4 E^2).
        constexpr double negligible_rapidity = 1e-3;
        const double sum = 2 * beams_[0].energy;
        if (beams_[0].energy == beams_[1].energy &&
            std::abs(mass_of(0) * mass_of(0) - mass_of(1) * mass_of(1)) < negligible_rapidity * sum * sum) {
            card_.sqrt_s = sum;
            card_.energies.clear();
            return collide_at_rest();
        }
        const double forward = beams_[0].light_cone + mass_of(1) * mass_of(1) / beams_[1].light_cone;
        const double backward = beams_[1].light_cone + mass_of(0) * mass_of(0) / beams_[0].light_cone;
        return {beams_, std::sqrt(forward * backward), std::sqrt(forward / backward)};
    }

    Card& card_;
    const Model& model_;
    std::vector<Subprocess>& subprocesses_;
    Reporter& reporter_;
    std::array<Beam, 2> beams_;
};

}  // namespace

ChosenBeams choose_beams(Card& card, const Model& model, std::vector<Subprocess>& subprocesses, Reporter& reporter) {
    return BeamChooser(card, model, subprocesses, reporter).choose();
}

bool is_pdf_set(const std::string& name) {
    return spectrum_named(name) == BeamSpectrum::partons;
}

std::string describe_beams(const Card& card) {
    std::string text = fmt::format("{} at {} GeV", fmt::join(card.beams, " on "),
                                   fmt::join(card.sqrt_s ? std::vector{*card.sqrt_s} : card.energies, " and "));
    if (!card.polarisations.empty()) text += fmt::format(", polarisation {}", fmt::join(card.polarisations, " and "));
    if (!card.energy_spreads.empty()) text += fmt::format(", spread {}", fmt::join(card.energy_spreads, " and "));
    return card.pdfs.empty() ? text : text + fmt::format(", PDF {}", fmt::join(card.pdfs, " and "));
}

}  // namespace hemera
