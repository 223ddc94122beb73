#include "physics/amplitude/spin_symmetry.hpp"

#include <algorithm>
#include <array>
#include <set>

namespace hemera {

namespace {

bool conserves_parity(const Vertex::Term& term) {
    return std::ranges::none_of(std::array{"Proj", "Gamma5", "Epsilon"},
                                [&](const char* symbol) { return term.lorentz.find(symbol) != std::string::npos; });
}

bool is_vector_or_scalar_current(const Vertex::Term& term) {
    static const std::set<std::string> structures{"Gamma(3,2,1)", "Identity(2,1)", "Identity(1,2)",
                                                  "ProjM(2,1) + ProjP(2,1)"};
    return structures.contains(term.lorentz) && term.coupling.real() == 0;
}

/// A sufficient test for P and T. It accepts only gauge and Yukawa couplings without a massive vector, and only a
/// vertex that is its own conjugate and so has a real coupling. If such a vertex conserves P, it also conserves T.
bool conserves_p_and_t(const Vertex& vertex, const Model& model) {
    if (std::ranges::any_of(vertex.terms, [](const Vertex::Term& term) { return term.running.has_value(); }))
        return false;
    std::multiset<int> conjugates;
    for (const int pdg : vertex.particles) {
        const Particle& particle = model.particle(pdg);
        const bool is_majorana = particle.is_fermion() && particle.anti == pdg;
        if (particle.spin > 3 || (particle.spin == 3 && particle.mass != 0) || is_majorana) return false;
        conjugates.insert(particle.anti);
    }
    for (std::size_t order = 0; order < vertex.orders.size(); ++order) {
        const std::string& name = model.orders()[order].name;
        if (vertex.orders[order] != 0 && name != "QCD" && name != "QED") return false;
    }
    const bool has_fermions =
        std::ranges::any_of(vertex.particles, [&](int pdg) { return model.particle(pdg).is_fermion(); });
    return std::ranges::is_permutation(conjugates, vertex.particles) &&
           std::ranges::all_of(vertex.terms, has_fermions ? is_vector_or_scalar_current : conserves_parity);
}

}  // namespace

std::optional<LegIndex> mirrored_leg(const Skeleton& skeleton, const WidthRules& widths) {
    const Model& model = *skeleton.model;
    std::set<const Vertex*> vertices;
    for (const Current& current : skeleton.currents) {
        if (current.polarisation.is_set() || model.particle(current.pdg).propagator != nullptr) return std::nullopt;
        for (const Fusion& fusion : current.fusions) vertices.insert(fusion.vertex);
    }
    // A width gives the amplitude an absorptive part, which time reversal does not leave as it is.
    if (std::ranges::any_of(denominators_of(skeleton, widths),
                            [](const Denominator& line) { return line.width != 0; }) ||
        !std::ranges::all_of(vertices, [&](const Vertex* vertex) { return conserves_p_and_t(*vertex, model); }))
        return std::nullopt;
    for (const int spin : {2, 3}) {
        for (const LegIndex leg : skeleton.all_legs()) {
            if (skeleton.leg_particle(leg).spin == spin) return leg;
        }
    }
    return std::nullopt;
}

double fix_mirrored_helicity(Skeleton& skeleton, const WidthRules& widths) {
    const std::optional<LegIndex> leg = mirrored_leg(skeleton, widths);
    if (!leg || !skeleton.leg_particle(*leg).is_fermion()) return 1;
    skeleton.polarisations[*leg] = Polarisation("L");
    return 2;
}

}  // namespace hemera
