// Berends-Giele recursion: computes each off-shell current once from smaller ones (Nucl. Phys. B306 (1988) 759).
//
// The current of a set of legs S is J(S) = P(S) sum V(J(S1), ..., J(Sn)). The sum runs over the vertices V and over the
// ways to split S, and P is the propagator. The current of a single leg is its wavefunction. An amplitude is a sum of
// products of a current with the amputated current of all other legs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include "physics/amplitude/denominators.hpp"
#include "physics/amplitude/propagator_rule.hpp"
#include "physics/amplitude/recursion_plan.hpp"
#include "physics/amplitude/tiling.hpp"

namespace hemera {

struct AmplitudeOptions {
    WidthRules widths{};
    /// The caller promises that the first incoming particle moves along +z and the second along -z. Many components of
    /// their wavefunctions are then known to be zero.
    bool has_beams_along_z = false;
    /// Whether a leg may be given a negative energy, which crosses it between the initial and the final state. Its
    /// states are then those of the antiparticle with the opposite momentum and the opposite helicities.
    bool has_crossed_legs = false;
    /// To test the Ward identity, this massless vector's first polarisation is replaced by its momentum over its
    /// energy, and its second by zero.
    std::optional<LegIndex> longitudinal_leg{};
    /// The wavefunctions of all legs after the fourth are multiplied by this. An amplitude with n legs has the mass
    /// dimension 4 - n, so an energy here makes it a pure number.
    Real state_unit = 1;
    /// If this is set, it is called in place of LineKinematics::inverse_of().
    std::function<Complex(const Denominator&)> inverse_denominator{};
    /// If this is not empty, it has each leg's mass, which takes the place of the model's in the leg's wavefunctions.
    std::vector<Real> leg_masses{};
    /// These legs have one state in the skeleton, which stands for a combination of all their particle's states. The
    /// coefficients are those of ExternalStates::wavefunctions() for all helicities.
    std::map<LegIndex, std::vector<Complex>> combined_states{};
    /// The propagators of the particle with this PDG code, and of its antiparticle, take their own invariant mass as
    /// the particle's mass. They must be timelike and have a width.
    std::optional<int> always_on_peak{};
};

/// Traces the currents of a RecursionPlan when they are first needed. It computes one Tile at a time, which is a
/// current in several spin states; tiling.hpp explains tiles, and inner and outer legs. An object serves one trace.
class BerendsGieleRecursion {
  public:
    /// The plan and the tiling must outlive the recursion.
    BerendsGieleRecursion(const RecursionPlan& plan, const Tiling& tiling, AmplitudeOptions options, Momenta momenta,
                          Real alpha_s);

    /// Gives the amplitudes for one state of the outer legs, without common_factor(). There is one tile for each
    /// element of the colour basis. If `groups` is not empty, only the diagrams with those Closure::group count.
    std::vector<Tile> amplitudes(SpinState outer, const std::set<std::size_t>& groups = {});
    /// The modulus of the factor that amplitudes() leaves out.
    Real common_factor() const;

    /// The inverse denominators that have been traced so far.
    const InverseDenominators& inverse_denominators() const { return inverse_denominators_; }

  private:
    using Product = RecursionPlan::Product;

    struct WeightedTile {
        Complex weight;
        Tile tile;
    };
    /// What a product of currents is computed from.
    struct Factors {
        /// There is one coefficient for each monomial of the VertexRule, or a single one if the product is a Closure.
        std::vector<Complex> coefficients;
        /// The result of VertexRule::momenta_from().
        Momenta momenta;
        std::vector<Tile> currents;
    };
    class ProductOfTiles;

    using SumRoutine = Subroutine<Tile(Tile total, const std::vector<WeightedTile>& terms)>;
    using ProductRoutine = Subroutine<Tile(const Tile& total, const Factors& factors)>;
    using PropagatorRoutine = Subroutine<Tile(const InternalLine& line, const Tile& amputated)>;
    using ExternalRoutine = Subroutine<Tile(const Momentum& momentum, Real mass, Real unit)>;

    static Tile add_weighted(Tile total, const std::vector<WeightedTile>& terms);

    /// Gives 1 or -1 if the leg is known to move along +z or -z, and else 0.
    int z_direction(LegIndex leg) const;
    /// Replaces the transverse momenta that are known to vanish by constant zeros.
    Momenta aligned(Momenta momenta) const;
    LegSet legs_of(RecursionPlan::Source source) const { return skeleton_.currents[source.current].legs; }
    /// The power of g_s in the diagrams that the product closes.
    int strong_power(const Product& closure) const;
    /// Joins an index and the state of these legs into a key for the tables of known tiles.
    std::uint64_t key_of(std::size_t index, SpinState outer, LegSet legs) const;

    const Momenta& vertex_momenta(const Product& product);
    const InternalLine& line_of(CurrentIndex current);
    /// The coefficient of a monomial of the product's vertex, at the point's alpha_s if its coupling runs.
    Complex coefficient_of(const Product& product, std::size_t monomial, RecursionPlan::Number weight);
    /// The wavefunctions of all states of an external current.
    const Tile& all_states_of(CurrentIndex current);

    // In the functions below, an empty tile stands for zero, and `size` is the number of components of any other.
    const Tile& tile(RecursionPlan::Source source, SpinState outer);
    Tile external(CurrentIndex current, SpinState outer);
    Tile propagated(CurrentIndex current, const Tile& amputated);
    Tile sum(std::span<const RecursionPlan::Term> terms, SpinState outer, std::size_t size);
    Tile sum_of_shared_terms(std::span<const RecursionPlan::Term> terms, SpinState outer, std::size_t size);
    Tile add_product(Tile total, const Product& product, RecursionPlan::Number weight, SpinState outer,
                     std::size_t size);
    ProductRoutine& product_routine(const Product& product);

    const RecursionPlan& plan_;
    const Skeleton& skeleton_;
    const Tiling& tiling_;
    AmplitudeOptions options_;
    LineKinematics kinematics_;
    Real alpha_s_;
    /// The point's g_s divided by the model's, which is the one in the plan's weights.
    Real strong_ratio_;
    /// The lowest power of g_s among the diagrams. It is part of common_factor().
    int least_strong_power_ = 0;

    std::map<std::pair<const VertexRule*, std::vector<LegSet>>, Momenta> vertex_momenta_;
    std::map<std::size_t, Complex> running_factors_;
    InverseDenominators inverse_denominators_;
    std::map<CurrentIndex, InternalLine> lines_;
    std::map<LegIndex, Tile> external_states_;
    /// For each current, its known tiles by colour coordinate and outer state.
    std::vector<std::unordered_map<std::uint64_t, Tile>> tiles_;
    /// The products that several coordinates use, by product and outer state. A closure involves all legs, so it is
    /// kept only until the next outer state.
    std::unordered_map<std::uint64_t, Tile> shared_fusions_;
    std::unordered_map<std::uint64_t, Tile> shared_closures_;

    /// The key is the vertex, the spin of the joining line, and the inner legs of each input.
    std::map<std::tuple<const VertexRule*, int, std::vector<LegSet>>, ProductRoutine> product_routines_;
    SumRoutine sum_routine_;
    std::map<PropagatorRule, PropagatorRoutine> propagator_routines_;
    std::map<ExternalStates, ExternalRoutine> external_routines_;
    std::map<const VertexRule*, Subroutine<Momenta(const Momenta&)>> vertex_momentum_routines_;
};

}  // namespace hemera
