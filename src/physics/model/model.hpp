// Evaluates a model at one point of its parameters, which gives the masses, widths and couplings of its Feynman rules.
#pragma once

#include <cmath>
#include <complex>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/support/reporter.hpp"
#include "physics/model/decay_table.hpp"
#include "physics/model/model_choice.hpp"
#include "physics/model/parameters.hpp"
#include "physics/model/running.hpp"

namespace hemera {

/// A particle with its mass and width in GeV. An antiparticle is a separate Particle.
struct Particle {
    int pdg;
    /// The PDG code of the antiparticle, which equals `pdg` if the particle is its own antiparticle.
    int anti;
    std::string name;
    /// The spin s is given as 2s + 1.
    int spin;
    /// The representation of SU(3) is 1, 3, -3, 6, -6 or 8.
    int colour;
    double mass;
    double width;
    /// The additive quantum numbers are in the order of Model::charges(), which starts with the electric charge.
    std::vector<double> charges;
    /// The model's custom propagator for this particle, or null if it has the usual one for its spin.
    const ModelDefinition::Propagator* propagator = nullptr;
    /// `width` is this many times the true width. It exceeds 1 only where small_width_treatment has widened a peak.
    double widening = 1;

    double electric_charge() const { return charges[0]; }
    bool is_fermion() const { return spin % 2 == 0; }
    int helicity_states() const { return spin > 2 && mass == 0 ? 2 : spin; }
};

/// The non-zero terms of an interaction that have the same coupling orders. All particles are outgoing.
struct Vertex {
    struct Term {
        std::string colour;
        std::string lorentz;
        std::complex<double> coupling;
        /// If the coupling depends on running parameters, it is multiplied by Model::running_factor() of this index.
        std::optional<std::size_t> running{};
    };
    std::vector<int> particles;
    std::vector<Term> terms;
    /// The power of each coupling order, as Model::orders() lists them.
    std::vector<int> orders;
    /// The order WEIGHTED, which is the sum of those powers times their weights.
    int weighted_order = 0;
    /// The couplings are proportional to this power of g_s.
    int strong_power = 0;
    /// A hash of the terms. It is equal for vertices that differ only in their particles.
    std::uint64_t fingerprint = 0;
    /// If a coupling could not be evaluated, this says why. It becomes an error only once a diagram uses the vertex.
    std::string fault{};
    /// Whether every coupling is a plain power of g_s, so that rescaling it by a running alpha_s is exact.
    bool runs_exactly = true;
};

/// A vertex with one leg left open. In Berends-Giele recursion, currents enter at the other legs and a new current
/// leaves by the open one.
struct OpenVertex {
    const Vertex* vertex;
    /// The index of the open leg in Vertex::particles.
    std::size_t open_slot;
};

/// A model at one point of its parameters.
class Model {
  public:
    /// An additive quantum number. It is conserved if it sums to zero at every vertex.
    struct Charge {
        std::string name;
        bool conserved;
    };

    struct Order : ModelDefinition::Order {
        std::string name;
        /// The minimum over all vertices of power / (legs - 2), or 0 if that is positive. It bounds how far further
        /// legs can lower this order in a diagram.
        double least_per_leg = 0;
    };
    /// Computes the width of a particle, from a model in which the automatic widths of heavier ones are still 0.
    using WidthCalculator = std::function<DecayTable(const Model&, const Particle&)>;

    /// It is an InputError if a width is automatic and there is no calculator.
    Model(const ModelChoice& choice, Reporter& reporter, const WidthCalculator& calculator = {});
    Model(const Model&) = delete;
    Model& operator=(const Model&) = delete;

    const std::string& name() const { return definition_.name; }
    const std::map<int, Particle>& particles() const { return particles_; }
    const Particle& particle(int pdg) const { return particles_.at(pdg); }
    const std::vector<Vertex>& vertices() const { return vertices_; }
    const std::vector<Order>& orders() const { return orders_; }
    /// The minimum over all vertices of WEIGHTED / (legs - 2). Each further leg adds at least this to a diagram's
    /// order.
    double least_weighted_order_per_leg() const { return least_weighted_order_per_leg_; }
    std::size_t most_legs_of_vertex() const { return most_legs_of_vertex_; }
    const std::vector<Charge>& charges() const { return charges_; }
    const Parameters::Values& parameters() const { return parameters_->values(); }
    /// Evaluates a part of a Feynman rule. Unlike parameters(), it has the complex masses if that scheme is used.
    std::complex<double> evaluate(const Expression& expression) const { return rule_parameters_->evaluate(expression); }
    /// Whether propagators and couplings have complex masses. Those of Particle are real even then.
    bool has_complex_masses() const { return has_complex_masses_; }
    const ModelDefinition& definition() const { return definition_; }
    /// Lists the inputs that no restriction has fixed or tied to another.
    std::vector<ModelDefinition::Input> inputs() const;
    double alpha_s() const { return value_or("aS", 0.118); }
    double alpha_qed() const { return value_or("aEW", 1 / value_or("aEWM1", INFINITY)); }
    /// Gives the PDG code of the heaviest quark in a proton or jet. As in MadGraph, the b quark counts if it is
    /// massless.
    int heaviest_light_quark() const { return particles_.contains(5) && particle(5).mass == 0 ? 5 : 4; }

    bool has_running_couplings() const { return !running_couplings_.empty(); }
    /// Tells the model the value of alpha_s at the scales of its running inputs. Until then it is taken to be
    /// alpha_s(), so that the couplings at that value are those of the parameter card.
    void run_with(const AlphaSAtScale& alpha_s_at);
    /// The ratio of a running coupling to the one in its Vertex::Term, apart from the vertex's power of g_s.
    AlphaSSeries running_factor(std::size_t index) const;

    /// Hashes a PDG code. The sum of these keys identifies a list of particles whatever their order.
    static std::uint64_t leg_key(int pdg);
    /// Finds the vertices whose legs, apart from the open one, are the particles with the given sum of leg_key().
    std::span<const OpenVertex> vertices_joining(std::uint64_t key) const;

    /// The computed decay tables of the particles whose widths are automatic, by PDG code.
    const std::map<int, DecayTable>& automatic_decays() const { return automatic_decays_; }
    /// Writes the parameters as an SLHA card, with the quantum numbers of all particles beyond the Standard Model.
    std::string slha(const ShowerTables& tables = {}) const;

  private:
    struct RunningCoupling {
        std::string formula;
        std::complex<double> in_vertex;
        int strong_power;
    };

    /// The parameters of the Feynman rules for these inputs, with `alpha_s` in the place of aS.
    Parameters rule_parameters_for(std::vector<ModelDefinition::Input> inputs, double alpha_s) const;
    double value_or(const std::string& name, double otherwise) const;
    void build();
    void compute_widths(std::vector<std::size_t> inputs, const WidthCalculator& calculator, Reporter& reporter);
    void add_particles();
    void add_vertices();
    void index_vertices();

    ModelDefinition definition_;
    bool has_complex_masses_ = false;
    std::optional<Parameters> parameters_;
    Parameters::Values complex_masses_;
    std::optional<Parameters> rule_parameters_;
    std::vector<RunningCoupling> running_couplings_;
    /// The parameters at each node of an AlphaSSeries. The list is empty if no coupling runs.
    std::vector<Parameters> running_parameters_;
    std::map<int, Particle> particles_;
    std::map<int, DecayTable> automatic_decays_;
    std::vector<Vertex> vertices_;
    std::vector<Order> orders_;
    double least_weighted_order_per_leg_ = 0;
    std::size_t most_legs_of_vertex_ = 3;
    std::vector<Charge> charges_;
    std::unordered_map<std::uint64_t, std::vector<OpenVertex>> vertices_by_key_;
};

}  // namespace hemera
