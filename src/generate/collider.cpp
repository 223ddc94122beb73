#include "generate/collider.hpp"

#include <algorithm>

#include "support/error.hpp"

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

StrongCoupling running_as_in_madevent(double at_z_pole) {
    return StrongCoupling::running(z_mass, at_z_pole, 2, {3, {1.42, 4.7}});
}

}  // namespace

StrongCoupling running_from_card(const Model& model) {
    return running_as_in_madevent(model.alpha_s());
}

Collider::Collider(Card& card, const Model& model, const std::vector<Subprocess>& subprocesses,
                   const std::vector<std::filesystem::path>& pdf_folders, Reporter& reporter) {
    const std::vector<int>& incoming = subprocesses.at(0).incoming;
    if (incoming.size() == 1) {
        require_one_initial_state(subprocesses, model);
        for (const char* key : {"collider.beams", "collider.sqrt_s", "collider.pdf"}) {
            if (card.places.contains(key))
                throw InputError("{}: a decay has no use for {}. Remove it.", card.place_of(key), key);
        }
        beams = {incoming[0], 0};
        energy = {std::abs(model.particle(incoming[0]).mass), true};
        if (card.scale && card.alpha_s != "fixed") alpha_s = running_from_card(model);
        scale = card.scale.value_or(UserFormula{"sqrt_shat", ""});
        return;
    }

    const auto is_parton = [&](int pdg) { return model.particle(pdg).colour != 1 || pdg == 22; };
    if (!card.beams) card.beams = std::ranges::all_of(incoming, is_parton) ? "pp" : "ee";
    if (!card.sqrt_s)
        card.sqrt_s = std::map<std::string, double>{{"pp", 13000}, {"ppbar", 1960}, {"ee", 1000}}.at(*card.beams);
    if (!card.scale) card.scale = {"HT/2", ""};
    scale = *card.scale;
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
