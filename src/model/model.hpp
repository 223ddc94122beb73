#pragma once

#include <complex>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/definition.hpp"
#include "support/reporter.hpp"

namespace hemera {

/// Antiparticles are particles of their own here.
struct Particle {
    int pdg;
    int anti;
    std::string name;
    int spin;    // 2s + 1
    int colour;  // 1, 3, -3 or 8
    double mass;
    double width;
    /// In the order of Model::charges(), which starts with the electric one.
    std::vector<double> charges;

    double electric_charge() const { return charges[0]; }
    bool is_fermion() const { return spin % 2 == 0; }
    int helicity_states() const { return spin == 3 && mass == 0 ? 2 : spin; }
};

/// The non-zero terms of an interaction that have the same coupling orders. All particles are outgoing.
struct Vertex {
    struct Term {
        std::string colour;
        std::string lorentz;
        std::complex<double> coupling;
    };
    std::vector<int> particles;
    std::vector<Term> terms;
    /// In the order of Model::orders().
    std::vector<int> orders;
    int weighted_order = 0;
    /// The couplings go as this power of g_s.
    int strong_power = 0;
    /// Equal for vertices that differ only in the names of their particles.
    std::uint64_t fingerprint = 0;
};

/// A vertex with one leg singled out.
struct OpenVertex {
    const Vertex* vertex;
    std::size_t open_slot;
};

struct ModelChoice {
    struct Value {
        double number;
        /// Where it was given, for messages.
        std::string place{};
    };

    /// Replaces any value of that name, in whatever letter case.
    void set(const std::string& parameter, Value value);

    std::string name = "sm";
    std::optional<std::filesystem::path> param_card{};
    std::map<std::string, Value> parameters{};
};

/// A model at one point of its parameters.
class Model {
  public:
    struct Charge {
        std::string name;
        bool conserved;
    };

    Model(const ModelChoice& choice, Reporter& reporter);
    Model(const Model&) = delete;
    Model& operator=(const Model&) = delete;

    const std::string& name() const { return definition_.name; }
    const std::map<int, Particle>& particles() const { return particles_; }
    const Particle& particle(int pdg) const { return particles_.at(pdg); }
    const std::vector<Vertex>& vertices() const { return vertices_; }
    const std::vector<std::string>& orders() const { return orders_; }
    const std::vector<Charge>& charges() const { return charges_; }
    const std::map<std::string, std::complex<double>>& parameters() const { return values_; }
    const std::vector<ModelDefinition::Input>& inputs() const { return definition_.inputs; }
    double alpha_s() const { return values_.at(definition_.strong_coupling).real(); }
    double alpha_qed() const { return values_.at("aEW").real(); }

    /// The sum of leg_key() over particles names them in any order.
    static std::uint64_t leg_key(int pdg);
    /// The vertices whose other legs are exactly the particles with that sum of keys.
    std::span<const OpenVertex> vertices_joining(std::uint64_t key) const;

    /// The parameters as an SLHA card.
    std::string slha() const;

  private:
    void add_particles();
    void add_vertices();
    void index_vertices();

    ModelDefinition definition_;
    std::map<std::string, std::complex<double>> values_;
    std::map<int, Particle> particles_;
    std::vector<Vertex> vertices_;
    std::vector<std::string> orders_;
    std::vector<Charge> charges_;
    std::unordered_map<std::uint64_t, std::vector<OpenVertex>> vertices_by_key_;
};

}  // namespace hemera
