// Builds all tree diagrams of a subprocess as a graph of shared off-shell currents. This is the structure of the
// Berends-Giele recursion (Nucl. Phys. B306 (1988) 759), without colour or spin.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "physics/kinematics/legs.hpp"
#include "physics/process/subprocess.hpp"
#include "physics/process/widths.hpp"

namespace hemera {

/// A current's place in Skeleton::currents.
using CurrentIndex = Index<struct CurrentTag>;

/// One way to make a current: smaller currents meet at a vertex. A slot is a place in Vertex::particles.
struct Fusion {
    const Vertex* vertex;
    /// The slot through which the new current leaves the vertex.
    std::size_t open_slot;
    /// The currents in all the other slots, in the order of the slots.
    std::vector<CurrentIndex> inputs;
};

/// The sum of all subdiagrams that join some legs to one off-shell line. Every leg counts as outgoing, so an incoming
/// particle appears as its antiparticle.
struct Current {
    enum class Kind : std::uint8_t {
        /// The wavefunction of one leg.
        external,
        /// An ordinary current, which includes the propagator of its off-shell line.
        propagator,
        /// The parent of a decay that is written in the process string, with its propagator.
        resonance,
        /// A current without its propagator, which only serves in a Closure.
        amputated,
    };

    Kind kind;
    /// The legs are numbered as in Subprocess::legs().
    LegSet legs;
    /// The particle that leaves the rest of the diagram along the off-shell line.
    int pdg;
    /// The power of g_s in each of the subdiagrams.
    int strong_power = 0;
    std::vector<Fusion> fusions{};
    /// Only an external leg or a resonance can have a polarisation.
    Polarisation polarisation{};
    /// Whether a single '$' in the process string removes this propagator near its pole.
    bool is_forbidden_on_shell = false;
};

/// A set of complete diagrams: the product of a current and the amputated current of all other legs.
struct Closure {
    CurrentIndex current;
    CurrentIndex rest;
    /// Closures share a group if they have the same powers of the coupling orders whose squares are limited, as by
    /// "QED^2==2". Without such limits there is only group 0.
    std::size_t group = 0;
};

/// Where each diagram is split into the two currents of its Closure.
enum class DiagramSplit : std::uint8_t {
    /// The split is near the middle, so that no current has many more than half the legs. Amplitudes use this.
    balanced,
    /// The split is at leg 0, so that each diagram is a tree with its root there. Phase-space channels use this.
    at_first_leg,
};

/// All tree diagrams of a subprocess as shared currents. Each diagram is held exactly once.
struct Skeleton {
    Skeleton(const Model& model, const Subprocess& subprocess, DiagramSplit split = DiagramSplit::balanced);

    const Particle& particle(CurrentIndex current) const { return model->particle(currents[current].pdg); }
    /// The physical particle of a leg, which is not conjugated if it is incoming.
    const Particle& leg_particle(LegIndex leg) const { return model->particle(legs[leg]); }
    LegSet all_legs() const { return LegSet::below(legs.size()); }
    /// Whether the line that carries these legs' momenta runs between the two incoming particles.
    bool is_t_channel(LegSet subset) const {
        return incoming == 2 && subset.contains(LegIndex(0)) != subset.contains(LegIndex(1));
    }
    /// The width in GeV that the current's propagator has under that choice.
    double width(const Current& current, Widths widths) const;
    /// The leg's allowed helicities, in the order of Polarisation::helicities().
    std::vector<int> helicities(LegIndex leg) const { return polarisations[leg].helicities(leg_particle(leg)); }
    /// The power of g_s in each of the closure's diagrams.
    int strong_power(const Closure& closure) const {
        return currents[closure.current].strong_power + currents[closure.rest].strong_power;
    }
    /// The lowest power of g_s in any diagram.
    int least_strong_power() const;
    /// A hash that is equal for subprocesses with the same amplitude and the same resonances.
    std::uint64_t fingerprint() const;

    const Model* model;
    /// The physical PDG code of each leg.
    std::vector<int> legs;
    /// The number of incoming legs, which come first.
    std::size_t incoming;
    /// The polarisation of each leg.
    std::vector<Polarisation> polarisations;
    /// Each current comes after its inputs, and is part of some diagram.
    std::vector<Current> currents;
    std::vector<Closure> closures;
    /// The ordered pairs of groups (Closure::group) whose product is part of |M|^2. It is empty if all products are.
    std::vector<std::pair<std::size_t, std::size_t>> interferences;
    /// A lower bound on the order WEIGHTED of the diagrams that were dropped for exceeding the limit on it.
    int least_refused_weighted_order = DiagramRules::no_limit;
};

}  // namespace hemera
