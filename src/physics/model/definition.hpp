// Describes a model as data, in the terms of the Universal FeynRules Output (UFO; Degrande et al., arXiv:1108.2040).
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace hemera {

/// The parameters, particles and vertices of a model. Masses, widths and couplings are still Python formulas of the
/// parameters here, and a Model evaluates them.
struct ModelDefinition {
    /// An external parameter, which is the entry `code` of `block` in a parameter card. Widths are in the block
    /// "decay".
    struct Input {
        std::string name;
        std::string block;
        std::vector<int> code;
        double value;
        /// Whether a restriction has fixed the input at its present value.
        bool is_fixed = false;
        /// A restriction may tie the input to another. Its value is then `sign` times that of the input at this index.
        std::optional<std::size_t> leader{};
        double sign = 1;
        /// Whether this is a width that is computed unless the user gives a value.
        bool is_automatic = false;
        /// A restriction card keeps a coupling free by giving it an arbitrary value other than 0 or 1. That value is
        /// kept here, so that a run which leaves it unchanged can warn the user.
        std::optional<double> placeholder{};
        /// Whether this is the scale in GeV at which the block's running inputs are given. A parameter card has it in
        /// the block's first line, as in "Block dim6 Q= 1000".
        bool is_scale = false;

        bool is_free() const { return !is_fixed && !leader; }
    };
    /// An internal parameter, which follows from other parameters by a formula.
    struct Derived {
        std::string name;
        std::string formula;
        bool is_real = false;
    };
    /// A function that formulas may call, from the model's function_library.py.
    struct Function {
        std::string name;
        std::vector<std::string> arguments;
        std::string formula;
    };
    /// One term of a renormalisation group equation: d target / d ln mu has `formula` g_s^strong_power source.
    struct Running {
        std::string target;
        std::string source;
        std::string formula;
        int strong_power;
        /// Error messages name this place, where the term was defined.
        std::string place;
    };
    /// A custom propagator, whose value is i * numerator / denominator.
    struct Propagator {
        std::string numerator;
        std::string denominator;
    };
    /// A coupling order, such as QCD or QED.
    struct Order {
        /// Each power of this order adds this much to the order WEIGHTED. UFO calls it the hierarchy.
        int weight;
        /// The highest power that any amplitude may have. UFO calls it the expansion order.
        std::optional<int> limit{};
    };
    /// A particle together with its antiparticle. The two names are equal if it is its own antiparticle.
    struct Particle {
        int pdg;
        std::string name;
        std::string anti_name;
        /// The spin s is given as 2s + 1.
        int spin;
        int colour;
        std::string mass;
        std::string width;
        std::map<std::string, double> charges;
        std::optional<Propagator> propagator{};
    };
    /// The product of a colour structure, a Lorentz structure and a coupling, each in UFO's notation.
    struct Term {
        std::string colour;
        std::string lorentz;
        std::string coupling;
        std::map<std::string, int> orders;
    };
    /// An interaction, which is a sum of terms. Its particles are PDG codes, and all particles and momenta are
    /// outgoing.
    struct Vertex {
        std::vector<int> particles;
        std::vector<Term> terms;
    };

    /// The name of a built-in model, or the absolute path of a UFO folder.
    std::string name{};
    /// A hash of the files that the model was read from. It is 0 for a built-in model.
    std::uint64_t digest = 0;
    std::vector<Input> inputs{};
    std::vector<Derived> derived{};
    std::vector<Function> functions{};
    /// The formula of each form factor, by its name. Lorentz structures use these as functions of the vertex's momenta.
    std::map<std::string, std::string> form_factors{};
    std::vector<Particle> particles{};
    std::vector<Vertex> vertices{};
    std::map<std::string, Order> orders{};
    /// The names of additive quantum numbers. They only serve to rule out a process early, and to tell the user why.
    std::vector<std::string> charges{};
    std::vector<Running> running{};
    /// The inputs that the complex-mass scheme has turned into derived parameters.
    std::vector<Input> former_inputs{};
};

/// Gives the Standard Model under one of MadGraph's restrictions such as "default", "no_b_mass" or "full".
ModelDefinition built_in_model(const std::string& restriction);

/// Gives the same with effective couplings of the Higgs boson to gluons and photons, which is MadGraph's `heft`.
ModelDefinition higgs_effective_model(const std::string& restriction);

/// Reads a UFO model and applies no restriction. The model's Python files are parsed as data and never run.
ModelDefinition read_ufo(const std::filesystem::path& folder);

}  // namespace hemera
