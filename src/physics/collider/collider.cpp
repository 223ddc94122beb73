#include "physics/collider/collider.hpp"

#include <algorithm>
#include <utility>

#include "core/support/error.hpp"
#include "physics/collider/scale_choice.hpp"

namespace hemera {

namespace {

void require_one_initial_state(const std::vector<Subprocess>& subprocesses, const Model& model) {
    for (const Subprocess& other : subprocesses) {
        if (other.incoming == subprocesses[0].incoming && !other.mirrored) continue;
        throw InputError(
            "without PDFs there can be only one initial state, but {} has another than {}. Name single "
            "incoming particles, or use beams = \"pp\".",
            other.name(model), other.mirrored ? "its mirror image" : subprocesses[0].name(model));
    }
}

void require_partons(const std::vector<Subprocess>& subprocesses, const Model& model, const Pdf& pdf,
                     const std::string& set) {
    for (const Subprocess& subprocess : subprocesses) {
        if (subprocess.incoming.size() != 2)
            throw InputError("a decay cannot be listed with collisions. Run it on its own.");
        for (const int pdg : subprocess.incoming) {
            if (pdf.has_flavour(pdg)) continue;
            throw InputError("the PDF set {} has no {}. Choose another set, or beams = \"ee\" for point-like beams.",
                             set, model.particle(pdg).name);
        }
    }
}

/// Writes a helicity such as "{L}" after that incoming particle, unless the process string has one there.
std::string with_beam_helicity(std::string process, std::size_t beam, const std::string& braces) {
    std::size_t end = 0;
    for (std::size_t particle = 0; particle <= beam; ++particle) {
        const std::size_t start = process.find_first_not_of(" \t", end);
        end = process.find_first_of(" \t>{", start);
        if (end == start || end == std::string::npos || (process[end] == '{' && particle == beam)) return process;
        if (process[end] == '{') end = process.find('}', end) + 1;
    }
    return process.insert(end, braces);
}

/// A beam of neutrinos is left-handed, and one of antineutrinos right-handed, unless the process or a run card's
/// polbeam says otherwise. The helicity is written into the card's processes, so that a stored card states it.
void polarise_neutrinos(Card& card, const ProcessDefaults* defaults, const Model& model,
                        std::vector<Subprocess>& subprocesses, Reporter& reporter) {
    for (const std::size_t beam : {0, 1}) {
        const Particle& particle = model.particle(subprocesses[0].incoming[beam]);
        const int code = std::abs(particle.pdg);
        if ((code != 12 && code != 14 && code != 16) || !particle.is_fermion()) continue;
        const bool has_both = defaults != nullptr && defaults->is_unpolarised(beam);
        const std::string helicity = has_both ? "LR" : (particle.pdg > 0 ? "L" : "R");
        bool was_open = false;
        for (Subprocess& subprocess : subprocesses) {
            if (subprocess.incoming_polarisations.at(beam).is_set()) continue;
            subprocess.incoming_polarisations.at(beam) = Polarisation(helicity);
            was_open = true;
        }
        const std::string braces = "{" + helicity + "}";
        for (std::string& process : card.processes) process = with_beam_helicity(process, beam, braces);
        if (was_open && !has_both)
            reporter.note(fmt::format("The {0} beam is {1}-handed. To average over both helicities, write {0}{{LR}}.",
                                      particle.name, particle.pdg > 0 ? "left" : "right"));
    }
}

StrongCoupling running_as_in_madevent(double at_z_pole) {
    return StrongCoupling::running(z_mass, at_z_pole, 2, {3, {1.42, 4.7}});
}

}  // namespace

StrongCoupling running_from_card(const Model& model) {
    return running_as_in_madevent(model.alpha_s());
}

Collider::Collider(Card& card, const Model& model, std::vector<Subprocess>& subprocesses,
                   const std::vector<std::filesystem::path>& pdf_folders, Reporter& reporter) {
    const std::vector<int>& incoming = subprocesses.at(0).incoming;
    const std::shared_ptr<const ProcessDefaults> defaults = std::exchange(card.process_defaults, nullptr);
    if (defaults) defaults->complete(card, model, subprocesses, pdf_folders, reporter);
    if (incoming.size() == 1) {
        require_one_initial_state(subprocesses, model);
        for (const char* key : {"collider.beams", "collider.sqrt_s", "collider.pdf", "collider.factorisation_scale"}) {
            if (card.places.contains(key))
                throw InputError("{}: a decay has no use for {}. Remove it.", card.place_of(key), key);
        }
        beams = {incoming[0], 0};
        energy = {std::abs(model.particle(incoming[0]).mass), true};
        if (card.scale && card.alpha_s != "fixed") alpha_s = running_from_card(model);
        scale = card.scale.value_or(UserFormula{"sqrt_shat", ""});
        factorisation_scales = {scale, scale};
        if (needs_clustering(card, *this))
            throw InputError("{}: a decay is not clustered or merged. Give the scale as a formula, and no [merging].",
                             card.merging ? card.place_of("merging.xqcut") : scale.place);
        return;
    }

    const auto is_parton = [&](int pdg) { return model.particle(pdg).colour != 1 || pdg == 22; };
    if (!card.beams) card.beams = std::ranges::all_of(incoming, is_parton) ? "pp" : "ee";
    if (!card.sqrt_s)
        card.sqrt_s = std::map<std::string, double>{{"pp", 13000}, {"ppbar", 1960}, {"ee", 1000}}.at(*card.beams);
    if (card.merging && !card.merging->ickkw && card.merging->xqcut == 0) card.merging.reset();
    if (!card.scale) card.scale = {is_mlm(card) ? clustering_times(1) : "HT/2", ""};
    scale = *card.scale;
    factorisation_scales = {scale, scale};
    if (const std::vector<UserFormula>& own = card.factorisation_scales; !own.empty()) {
        if (card.beams == "ee")
            throw InputError("{}: point-like beams have no factorisation scale. Remove it.", own[0].place);
        factorisation_scales = {own.front(), own.back()};
    }
    energy = {*card.sqrt_s, card.beams == "ee"};
    if (energy.is_fixed) {
        at_place(card.place_of("collider.beams"), [&] {
            if (std::ranges::any_of(incoming, [&](int pdg) { return model.particle(pdg).colour != 1; })) {
                throw InputError(
                    "point-like beams (\"ee\") hold no quarks or gluons, so {} cannot occur. Use beams = \"pp\" "
                    "with two partons, or two leptons.",
                    subprocesses[0].name(model));
            }
            require_one_initial_state(subprocesses, model);
        });
        beams = {incoming[0], incoming[1]};
        polarise_neutrinos(card, defaults.get(), model, subprocesses, reporter);
        if (card.alpha_s != "fixed") alpha_s = running_from_card(model);
        if (card.pdf) reporter.note("Point-like beams have no PDF, so collider.pdf is not used.");
        card.pdf.reset();
        return;
    }
    beams = {proton, card.beams == "pp" ? proton : -proton};
    if (!card.pdf) card.pdf = Card::default_pdf;
    at_place(card.place_of("collider.pdf"), [&] { pdf.emplace(read_pdf(*card.pdf, pdf_folders)); });
    require_partons(subprocesses, model, *pdf, *card.pdf);
    if (card.alpha_s == "running") alpha_s = pdf->alpha_s();
    if (card.alpha_s == "two_loops") alpha_s = running_as_in_madevent(pdf->alpha_s().at(z_mass));
}

}  // namespace hemera
