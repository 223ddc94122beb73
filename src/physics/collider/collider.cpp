#include "physics/collider/collider.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/support/error.hpp"
#include "physics/collider/beam_choice.hpp"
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

void require_partons(const std::vector<Subprocess>& subprocesses, std::size_t beam, const Model& model, const Pdf& pdf,
                     const std::string& set) {
    for (const Subprocess& subprocess : subprocesses) {
        if (pdf.has_flavour(subprocess.incoming[beam])) continue;
        throw InputError(
            "the PDF set {} has no {}. Choose another set, or beams = \"ee\", \"ep\" or \"pe\" for point-like beams.",
            set, model.particle(subprocess.incoming[beam]).name);
    }
}

ElectroweakInputs electroweak_inputs_of(const Model& model) {
    const auto mass_of = [&](int pdg) { return model.particles().contains(pdg) ? model.particle(pdg).mass : 0; };
    const ElectroweakInputs inputs{.w_mass = mass_of(24), .z_mass = mass_of(23), .alpha = model.alpha_qed()};
    if (inputs.w_mass > 0 && inputs.z_mass > inputs.w_mass && inputs.alpha > 0) return inputs;
    throw InputError("effective bosons need a model with a W, a heavier Z, and aEW or aEWM1. Choose another model.");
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
        if (!card.polarisations.empty() && card.polarisations[beam] != 0) continue;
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
    const std::vector<int> incoming = subprocesses.at(0).incoming;
    const std::shared_ptr<const ProcessDefaults> defaults = std::exchange(card.process_defaults, nullptr);
    if (defaults) defaults->complete(card, model, subprocesses, pdf_folders, reporter);
    if (incoming.size() == 1) {
        require_one_initial_state(subprocesses, model);
        for (const char* key : {"collider.beams", "collider.sqrt_s", "collider.energies", "collider.polarisation",
                                "collider.energy_spread", "collider.pdf", "collider.factorisation_scale"}) {
            if (card.places.contains(key))
                throw InputError("{}: a decay has no use for {}. Remove it.", card.place_of(key), key);
        }
        beams = {incoming[0], 0};
        sides[0].energy = sqrt_s = std::abs(model.particle(incoming[0]).mass);
        energy = {sqrt_s, true};
        if (card.scale && card.alpha_s != "fixed") alpha_s = running_from_card(model);
        scale = card.scale.value_or(UserFormula{"sqrt_shat", ""});
        factorisation_scales = {scale, scale};
        if (needs_clustering(card, *this))
            throw InputError("{}: a decay is not clustered or merged. Give the scale as a formula, and no [merging].",
                             card.merging ? card.place_of("merging.xqcut") : scale.place);
        return;
    }

    const ChosenBeams chosen = choose_beams(card, model, subprocesses, reporter);
    sides = chosen.beams;
    beams = {sides[0].particle, sides[1].particle};
    sqrt_s = chosen.sqrt_s;
    boost = chosen.boost;
    const double spread = std::hypot(sides[0].spread, sides[1].spread);
    const auto is_broad = [](const Beam& beam) { return !beam.collides_itself(); };
    energy = {.greatest = sqrt_s * (1 + spread_limit * spread / 2), .is_fixed = !radiates() && spread == 0};
    energy.is_given = !energy.is_fixed && (spread > 0 || !std::ranges::all_of(sides, is_broad));
    polarise_neutrinos(card, defaults.get(), model, subprocesses, reporter);
    at_place(card.place_of("collider.pdf"), [&] { load_densities(card, model, subprocesses, pdf_folders); });

    if (card.merging && !card.merging->ickkw && card.merging->xqcut == 0) card.merging.reset();
    if (!card.scale) card.scale = {is_mlm(card) ? clustering_times(1) : "HT/2", ""};
    scale = *card.scale;
    factorisation_scales = {scale, scale};
    if (const std::vector<UserFormula>& own = card.factorisation_scales; !own.empty())
        factorisation_scales = {own.front(), own.back()};
    refuse_unused_scales(card);
    if (card.alpha_s == "fixed") return;
    if (!pdf) {
        alpha_s = running_from_card(model);
    } else {
        alpha_s = card.alpha_s == "running" ? pdf->alpha_s() : running_as_in_madevent(pdf->alpha_s().at(z_mass));
    }
}

void Collider::load_densities(const Card& card, const Model& model, const std::vector<Subprocess>& subprocesses,
                              const std::vector<std::filesystem::path>& pdf_folders) {
    for (const std::size_t beam : {0, 1}) {
        if (sides[beam].has_effective_bosons()) electroweak = electroweak_inputs_of(model);
        if (!sides[beam].has_partons()) continue;
        const std::string& set = beam == 0 ? card.pdfs.front() : card.pdfs.back();
        if (!pdf || card.pdfs.size() > 1) (pdf ? second_pdf : pdf).emplace(read_pdf(set, pdf_folders));
        require_partons(subprocesses, beam, model, pdf_of(beam), set);
    }
    if (sides[0].is_ultraperipheral()) ultraperipheral.emplace(sides[0].spectrum, sqrt_s);
}

void Collider::refuse_unused_scales(const Card& card) const {
    if (!card.factorisation_scales.empty() && (!radiates() || ultraperipheral))
        throw InputError("{}: {} have no factorisation scale. Remove it.", card.factorisation_scales[0].place,
                         ultraperipheral ? "the photons of edff and chff" : "point-like beams");
    if (is_mlm(card) && radiates() && !has_one_pdf())
        throw InputError(
            "{}: MLM merging (ickkw = 1) needs two proton beams with one PDF, or two point-like beams. Set ickkw to 0.",
            card.place_of(card.places.contains("merging.ickkw") ? "merging.ickkw" : "merging.xqcut"));
}

double Collider::share_of_helicities(const Subprocess& subprocess) const {
    double share = 1;
    for (const std::size_t beam : {0, 1}) {
        if (sides[beam].polarisation == 0 || !sides[beam].collides_itself()) continue;
        share *= (1 + (subprocess.incoming_polarisations[beam].allows(1) ? 1 : -1) * sides[beam].polarisation) / 2;
    }
    return share;
}

}  // namespace hemera
