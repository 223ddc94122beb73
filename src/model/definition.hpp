#pragma once

#include <map>
#include <string>
#include <vector>

namespace hemera {

/// A model as data, in the terms of the UFO format (arXiv:1108.2040). Values are formulas of the parameters.
struct ModelDefinition {
    /// A parameter that a card sets: entry `code` of `block`. Widths are in the block "decay".
    struct Input {
        std::string name;
        std::string block;
        std::vector<int> code;
        double value;
    };
    struct Derived {
        std::string name;
        std::string formula;
    };
    struct Particle {
        int pdg;
        std::string name;
        std::string anti_name;
        int spin;  // 2s + 1
        int colour;
        std::string mass;
        std::string width;
        std::map<std::string, double> charges;
    };
    struct Term {
        std::string colour;
        std::string lorentz;
        std::string coupling;
        std::map<std::string, int> orders;
    };
    /// All particles and momenta are outgoing.
    struct Vertex {
        std::vector<int> particles;
        std::vector<Term> terms;
    };

    std::string name;
    std::vector<Input> inputs;
    /// Inputs that a restriction has fixed at zero.
    std::vector<Input> zeroed;
    /// Each may use those before it.
    std::vector<Derived> derived;
    std::vector<Particle> particles;
    std::vector<Vertex> vertices;
    /// Each coupling order's weight in WEIGHTED.
    std::map<std::string, int> order_hierarchy;
    /// Additive quantum numbers. They only serve to rule out processes early, and to say why.
    std::vector<std::string> charges;
    std::string strong_coupling = "aS";
};

/// "sm" or "sm-full".
ModelDefinition built_in_model(const std::string& name);

}  // namespace hemera
