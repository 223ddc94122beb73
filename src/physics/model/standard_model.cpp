// Defines the Standard Model in unitary gauge. Names, conventions and default inputs are those of MadGraph's `sm`
// model.

#include <algorithm>
#include <array>
#include <ranges>

#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "physics/model/definition.hpp"

namespace hemera {

namespace {

using Definition = ModelDefinition;

constexpr int gluon = 21;
constexpr int photon = 22;
constexpr int z_boson = 23;
constexpr int w_boson = 24;
constexpr int higgs = 25;

struct Fermion {
    int pdg;
    const char* name;
    const char* anti_name;
    const char* mass = "0";
    const char* yukawa_mass = "0";
    const char* width = "0";

    bool is_quark() const { return pdg < 10; }
    /// Whether the fermion is the upper member of its weak doublet: an up-type quark or a neutrino.
    bool is_upper() const { return pdg % 2 == 0; }
    int generation() const { return (pdg % 10 + 1) / 2; }
    int charge_in_thirds() const { return (is_quark() ? -1 : -3) + (is_upper() ? 3 : 0); }
    const char* colour_singlet() const { return is_quark() ? "Identity(1,2)" : "1"; }
};

constexpr std::array<Fermion, 12> fermions{{
    {1, "d", "d~"},
    {2, "u", "u~"},
    {3, "s", "s~"},
    {4, "c", "c~", "MC", "ymc"},
    {5, "b", "b~", "MB", "ymb"},
    {6, "t", "t~", "MT", "ymt", "WT"},
    {11, "e-", "e+", "Me", "yme"},
    {12, "ve", "ve~"},
    {13, "mu-", "mu+", "MM", "ymm"},
    {14, "vm", "vm~"},
    {15, "ta-", "ta+", "MTA", "ymtau", "WTau"},
    {16, "vt", "vt~"},
}};

void add_parameters(Definition& model) {
    model.inputs = {
        {"aEWM1", "sminputs", {1}, 132.507},
        {"Gf", "sminputs", {2}, 1.16639e-5},
        {"aS", "sminputs", {3}, 0.118},
        {"MC", "mass", {4}, 1.27},
        {"MB", "mass", {5}, 4.7},
        {"MT", "mass", {6}, 172},
        {"Me", "mass", {11}, 5.11e-4},
        {"MM", "mass", {13}, 0.10566},
        {"MTA", "mass", {15}, 1.777},
        {"MZ", "mass", {23}, 91.188},
        {"MH", "mass", {25}, 125},
        {"ymc", "yukawa", {4}, 1.27},
        {"ymb", "yukawa", {5}, 4.2},
        {"ymt", "yukawa", {6}, 164.5},
        {"yme", "yukawa", {11}, 5.11e-4},
        {"ymm", "yukawa", {13}, 0.10566},
        {"ymtau", "yukawa", {15}, 1.777},
        {"lamWS", "wolfenstein", {1}, 0.2253},
        {"AWS", "wolfenstein", {2}, 0.808},
        {"rhoWS", "wolfenstein", {3}, 0.132},
        {"etaWS", "wolfenstein", {4}, 0.341},
        {"WT", "decay", {6}, 1.508336},
        {"WTau", "decay", {15}, 2.27e-12},
        {"WZ", "decay", {23}, 2.441404},
        {"WW", "decay", {24}, 2.0476},
        {"WH", "decay", {25}, 6.382339e-3},
    };
    model.derived = {
        {"I", "complex(0,1)"},
        {"aEW", "1/aEWM1"},
        {"G", "sqrt(4*pi*aS)"},
        {"ee", "sqrt(4*pi*aEW)"},
        {"MW", "sqrt(MZ**2/2 + sqrt(MZ**4/4 - pi*aEW*MZ**2/(sqrt(2)*Gf)))"},
        {"sw2", "1 - MW**2/MZ**2"},
        {"sw", "sqrt(sw2)"},
        {"cw", "sqrt(1 - sw2)"},
        {"vev", "2*MW*sw/ee"},
        {"lam", "MH**2/(2*vev**2)"},
        // The CKM matrix is in Wolfenstein's parametrisation (Phys. Rev. Lett. 51, 1945), up to the third power of
        // lambda.
        {"CKM1x1", "1 - lamWS**2/2"},
        {"CKM1x2", "lamWS"},
        {"CKM1x3", "AWS*lamWS**3*(rhoWS - I*etaWS)"},
        {"CKM2x1", "-lamWS"},
        {"CKM2x2", "1 - lamWS**2/2"},
        {"CKM2x3", "AWS*lamWS**2"},
        {"CKM3x1", "AWS*lamWS**3*(1 - rhoWS - I*etaWS)"},
        {"CKM3x2", "-AWS*lamWS**2"},
        {"CKM3x3", "1"},
    };
}

void add_particles(Definition& model) {
    const std::array<std::string, 3> lepton_flavours{"electron number", "muon number", "tau number"};
    const auto quark_flavour = [](int generation) {
        return fmt::format("the number of generation-{} quarks", generation);
    };
    model.charges = {"electric charge", "baryon number", "lepton number"};
    model.charges.insert(model.charges.end(), lepton_flavours.begin(), lepton_flavours.end());
    model.charges.insert(model.charges.end(), {quark_flavour(1), quark_flavour(2), quark_flavour(3)});
    model.particles = {
        {gluon, "g", "g", 3, 8, "0", "0", {}},     {photon, "a", "a", 3, 1, "0", "0", {}},
        {z_boson, "z", "z", 3, 1, "MZ", "WZ", {}}, {w_boson, "w+", "w-", 3, 1, "MW", "WW", {{"electric charge", 1}}},
        {higgs, "h", "h", 1, 1, "MH", "WH", {}},
    };
    for (const Fermion& f : fermions) {
        std::map<std::string, double> charges{{"electric charge", f.charge_in_thirds() / 3.0}};
        if (f.is_quark()) {
            charges.insert({{"baryon number", 1.0 / 3}, {quark_flavour(f.generation()), 1}});
        } else {
            charges.insert({{"lepton number", 1}, {lepton_flavours.at(f.generation() - 1), 1}});
        }
        model.particles.push_back({f.pdg, f.name, f.anti_name, 2, f.is_quark() ? 3 : 1, f.mass, f.width, charges});
    }
}

void add_boson_vertices(Definition& model) {
    const std::string three_vectors =
        "(P(3,1) - P(3,2))*Metric(1,2) + (P(1,2) - P(1,3))*Metric(2,3) + (P(2,3) - P(2,1))*Metric(1,3)";
    const std::string s = "Metric(1,2)*Metric(3,4)";
    const std::string t = "Metric(1,3)*Metric(2,4)";
    const std::string u = "Metric(1,4)*Metric(2,3)";
    const std::string paired = u + " + " + t + " - 2*" + s;
    model.vertices.push_back({{gluon, gluon, gluon}, {{"f(1,2,3)", three_vectors, "-G", {{"QCD", 1}}}}});
    model.vertices.push_back({{gluon, gluon, gluon, gluon},
                              {{"f(-1,1,2)*f(3,4,-1)", u + " - " + t, "I*G**2", {{"QCD", 2}}},
                               {"f(-1,1,3)*f(2,4,-1)", u + " - " + s, "I*G**2", {{"QCD", 2}}},
                               {"f(-1,1,4)*f(2,3,-1)", t + " - " + s, "I*G**2", {{"QCD", 2}}}}});
    const auto electroweak = [&](const std::vector<int>& legs, const std::string& lorentz, const char* coupling) {
        model.vertices.push_back({legs, {{"1", lorentz, coupling, {{"QED", static_cast<int>(legs.size()) - 2}}}}});
    };
    const int w = w_boson;
    const int z = z_boson;
    electroweak({-w, w, photon}, three_vectors, "I*ee");
    electroweak({-w, w, z}, three_vectors, "I*ee*cw/sw");
    electroweak({-w, w, photon, photon}, paired, "I*ee**2");
    electroweak({-w, w, photon, z}, paired, "I*ee**2*cw/sw");
    electroweak({-w, w, z, z}, paired, "I*(ee*cw/sw)**2");
    electroweak({-w, -w, w, w}, paired, "-I*(ee/sw)**2");
    electroweak({-w, w, higgs}, "Metric(1,2)", "I*vev*(ee/sw)**2/2");
    electroweak({-w, w, higgs, higgs}, "Metric(1,2)", "I*(ee/sw)**2/2");
    electroweak({z, z, higgs}, "Metric(1,2)", "I*vev*(ee/(sw*cw))**2/2");
    electroweak({z, z, higgs, higgs}, "Metric(1,2)", "I*(ee/(sw*cw))**2/2");
    electroweak({higgs, higgs, higgs}, "1", "-6*I*lam*vev");
    electroweak({higgs, higgs, higgs, higgs}, "1", "-6*I*lam");
}

void add_fermion_vertices(Definition& model) {
    const std::string vector = "Gamma(3,2,1)";
    const std::string left = "Gamma(3,2,-1)*ProjM(-1,1)";
    const std::string right = "Gamma(3,2,-1)*ProjP(-1,1)";
    const std::map<std::string, int> qed{{"QED", 1}};
    for (const Fermion& f : fermions) {
        const auto add = [&](int boson, std::vector<Definition::Term> terms) {
            model.vertices.push_back({{-f.pdg, f.pdg, boson}, std::move(terms)});
        };
        const std::string singlet = f.colour_singlet();
        const std::string charge = fmt::format("({}/3)", f.charge_in_thirds());
        if (f.is_quark()) add(gluon, {{"T(3,2,1)", vector, "I*G", {{"QCD", 1}}}});
        add(photon, {{singlet, vector, "I*ee*" + charge, qed}});
        add(z_boson,
            {{singlet, left, fmt::format("I*ee*({} - {}*sw2)/(sw*cw)", f.is_upper() ? 0.5 : -0.5, charge), qed},
             {singlet, right, fmt::format("-I*ee*{}*sw/cw", charge), qed}});
        add(higgs, {{singlet, "Identity(2,1)", fmt::format("-I*{}/vev", f.yukawa_mass), qed}});

        for (const Fermion& lower : fermions) {
            if (!f.is_upper() || lower.is_upper() || lower.is_quark() != f.is_quark()) continue;
            if (!f.is_quark() && lower.generation() != f.generation()) continue;
            const std::string mixing = f.is_quark() ? fmt::format("CKM{}x{}", f.generation(), lower.generation()) : "1";
            const std::string strength = "I*ee/(sw*sqrt(2))*";
            model.vertices.push_back({{-lower.pdg, f.pdg, -w_boson}, {{singlet, left, strength + mixing, qed}}});
            model.vertices.push_back({{-f.pdg, lower.pdg, w_boson},
                                      {{singlet, left, fmt::format("{}complexconjugate({})", strength, mixing), qed}}});
        }
    }
}

/// Gives the inputs in which a restriction differs from "default". Names that are joined by '_' combine. The result is
/// empty for an unknown restriction.
std::optional<std::map<std::string, double>> changes_by(std::string_view restriction) {
    using Changes = std::map<std::string, double>;
    const Changes no_b{{"MB", 0}, {"ymb", 0}};
    const Changes no_tau{{"MTA", 0}, {"ymtau", 0}};
    const Changes mixing{{"lamWS", 0.2253}, {"AWS", 0.808}, {"rhoWS", 0.132}, {"etaWS", 0.341}};
    const std::map<std::string, std::vector<Changes>> known{
        {"default", {}},
        {"no_b_mass", {no_b}},
        {"no_tau_mass", {no_tau}},
        {"no_masses", {no_b, no_tau}},
        {"c_mass", {{{"MC", 1.55}, {"ymc", 1.55}}}},
        {"lepton_masses", {{{"Me", 5.11e-4}, {"yme", 5.11e-4}, {"MM", 0.10566}, {"ymm", 0.10566}, {"WTau", 2.27e-12}}}},
        {"ckm", {mixing}},
        // This is CMS's restriction of that name (cms-sw/genproductions), which also gives the tau its width.
        {"ckm_no_b_mass", {mixing, no_b, {{"WTau", 2.27e-12}}}},
        {"zeromass_ckm", {no_b, no_tau, mixing}}};
    // In reverse order, a name comes before a shorter one that it starts with.
    for (const auto& [name, parts] : std::views::reverse(known)) {
        std::optional<Changes> all;
        if (restriction == name) all.emplace();
        if (restriction.starts_with(name + "_")) all = changes_by(restriction.substr(name.size() + 1));
        if (!all) continue;
        for (Changes part : parts) all->merge(part);
        return all;
    }
    return std::nullopt;
}

/// By default e, mu and c are massless, the tau is stable, and quarks do not mix.
void apply_restriction(Definition& model, const std::string& restriction) {
    constexpr std::size_t longest_name = 100;
    auto values = restriction.size() <= longest_name ? changes_by(restriction) : std::nullopt;
    if (!values) {
        throw InputError(
            "the built-in model has no restriction '{}'. Choose from: full, no_b_mass, no_tau_mass, no_masses, c_mass, "
            "lepton_masses, ckm, zeromass_ckm. Names can be joined, as in ckm_no_b_mass.",
            excerpt(restriction));
    }
    values->insert({{"MT", 173}, {"ymt", 173}, {"ymb", 4.7}, {"WT", 1.4915}});
    for (const char* name : {"MC", "Me", "MM", "ymc", "yme", "ymm", "WTau", "lamWS", "AWS", "rhoWS", "etaWS"})
        values->try_emplace(name, 0);
    for (Definition::Input& input : model.inputs) {
        if (values->contains(input.name)) input.value = values->at(input.name);
        input.is_fixed = input.value == 0;
    }
}

}  // namespace

ModelDefinition built_in_model(const std::string& restriction) {
    ModelDefinition model;
    model.name = restriction == "default" ? "sm" : "sm-" + restriction;
    model.orders = {{"QCD", {1}}, {"QED", {2}}};
    add_parameters(model);
    add_particles(model);
    add_boson_vertices(model);
    add_fermion_vertices(model);
    if (restriction != "full") apply_restriction(model, restriction);
    return model;
}

}  // namespace hemera
