// Adds to the Standard Model the couplings of the Higgs boson to gluons and photons that loops of heavy particles
// induce (Shifman, Vainshtein, Voloshin and Zakharov, Sov. J. Nucl. Phys. 30 (1979) 711):
//
//     L = -(GH / 4) h G^a_{mu nu} G^{a mu nu} - (AH / 4) h F_{mu nu} F^{mu nu},
//
// and a pseudoscalar h1 that couples to G G-dual with the strength Gphi. Names, signs, coupling orders, default inputs
// and the lengths of the series are those of MadGraph's `heft` model.

#include <algorithm>
#include <ranges>

#include "physics/model/definition.hpp"

namespace hemera {

namespace {

constexpr int gluon_code = 21;
constexpr int photon_code = 22;
constexpr int scalar_code = 25;
constexpr int pseudoscalar_code = 9000006;

void add_loop_parameters(ModelDefinition& model) {
    model.inputs.insert(model.inputs.end(), {{"MP", "mass", {pseudoscalar_code}, 125.0001},
                                             {"WH1", "decay", {pseudoscalar_code}, 6.382339e-3}});
    // The triangle loops are expanded in MH^2 / (4 m^2). As in MadGraph, that of the pseudoscalar has MH too.
    model.derived.insert(model.derived.end(),
                         {{"tauT", "MH**2/(4*MT**2)"},
                          {"tauW", "MH**2/(4*MW**2)"},
                          {"loopT", "1 + 7*tauT/30 + 2*tauT**2/21"},
                          {"loopW",
                           "7 + 22*tauW/15 + 76*tauW**2/105 + 232*tauW**3/525 + 5248*tauW**4/17325 + 1280*tauW**5/5733"
                           " + 18176*tauW**6/105105"},
                          {"GH", "-aS/(3*pi*vev)*(loopT + 26*tauT**3/525)"},
                          {"Gphi", "-aS/(2*pi*vev)*(1 + tauT/3 + 8*tauT**2/45 + 4*tauT**3/35)"},
                          {"AH", "aEW/(2*pi*vev)*(loopW - 16*loopT/9)"}});
}

void add_loop_vertices(ModelDefinition& model) {
    // The terms of G G with three and four gluons are those of QCD itself, times GH h.
    std::vector<ModelDefinition::Vertex> added;
    std::ranges::copy_if(model.vertices, std::back_inserter(added),
                         [](const auto& vertex) { return vertex.particles[0] == gluon_code; });
    for (ModelDefinition::Vertex& vertex : added) {
        vertex.particles.push_back(scalar_code);
        for (ModelDefinition::Term& term : vertex.terms) {
            term.coupling += "*GH";
            term.orders["HIG"] = 1;
        }
    }
    const std::string field_strengths = "P(1,2)*P(2,1) - P(-1,1)*P(-1,2)*Metric(1,2)";
    const int g = gluon_code;
    added.push_back({{g, g, scalar_code}, {{"Identity(1,2)", field_strengths, "-I*GH", {{"HIG", 1}}}}});
    added.push_back({{photon_code, photon_code, scalar_code}, {{"1", field_strengths, "-I*AH", {{"HIW", 1}}}}});
    // The term of G G-dual with four gluons vanishes by the Jacobi identity.
    added.push_back({{g, g, pseudoscalar_code},
                     {{"Identity(1,2)", "Epsilon(1,2,-1,-2)*P(-1,1)*P(-2,2)", "-I*Gphi", {{"HIG", 1}}}}});
    added.push_back({{g, g, g, pseudoscalar_code},
                     {{"f(1,2,3)", "Epsilon(1,2,3,-1)*P(-1,4)", "G*Gphi", {{"HIG", 1}, {"QCD", 1}}}}});
    std::ranges::move(added, std::back_inserter(model.vertices));
}

/// MadGraph's restrictions of `heft` have running Yukawa masses. Without one it has older values, and these are free.
void take_heft_defaults(ModelDefinition& model, bool is_full) {
    const std::map<std::string, double> restricted{{"ymb", 4.2}, {"ymt", 164.5}};
    const std::map<std::string, double> full{
        {"aEWM1", 132.50698}, {"Gf", 1.16637e-5}, {"MT", 172},           {"ymt", 172},           {"MZ", 91.1876},
        {"MP", 120},          {"WT", 1.4611},     {"WZ", 2.44140351},    {"WW", 2.04759951},     {"WTau", 2.27e-12},
        {"lamWS", 0},         {"AWS", 0},         {"WH", 6.38233934e-3}, {"WH1", 5.75308848e-3}, {"rhoWS", 0},
        {"etaWS", 0}};
    const std::map<std::string, double>& values = is_full ? full : restricted;
    for (ModelDefinition::Input& input : model.inputs) {
        if (!values.contains(input.name) || (input.is_fixed && !is_full)) continue;
        input.value = values.at(input.name);
        input.is_fixed = false;
    }
}

}  // namespace

ModelDefinition higgs_effective_model(const std::string& restriction) {
    ModelDefinition model = built_in_model(restriction == "full" ? "default" : restriction);
    model.name = restriction == "default" ? "heft" : "heft-" + restriction;
    // An amplitude has each effective vertex at most once, since two of them would be only a part of two loops.
    model.orders.insert({{"HIG", {2, 1}}, {"HIW", {2, 1}}});
    model.particles.push_back({pseudoscalar_code, "h1", "h1", 1, 1, "MP", "WH1", {}});
    add_loop_parameters(model);
    add_loop_vertices(model);
    take_heft_defaults(model, restriction == "full");
    return model;
}

}  // namespace hemera
