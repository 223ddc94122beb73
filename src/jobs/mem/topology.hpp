// Groups the subprocesses of a hypothesis into topologies. A topology is all that one integral of the matrix element
// method covers: a final state with its resonances, and one way in which the detector sees each particle.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "physics/detector/detector.hpp"
#include "physics/kinematics/legs.hpp"
#include "physics/setup/setup.hpp"

namespace hemera {

/// A set of outgoing legs whose invariant mass has a Breit-Wigner peak.
struct Peak {
    LegSet legs;
    /// The particles that resonate in this mass, such as Z and h, sorted by falling width.
    std::vector<const Particle*> poles;
    /// Whether the process string writes this resonance as a decay.
    bool is_written = false;
    /// Whether the narrow-width approximation puts the resonance on its mass shell.
    bool is_narrow = false;
    /// Whether some diagrams lack the resonance.
    bool is_optional = false;
    /// Whether its parent is too light for all daughters to be on shell, as for each W in h > W W*.
    bool is_forced_off_shell = false;
    /// Whether `bwcutoff` keeps the mass near the pole.
    bool has_window = false;

    /// The width over the mass of the narrowest pole.
    double relative_width() const { return poles.back()->width / std::abs(poles.back()->mass); }
};

/// What a hypothesis says about how its particles are seen.
struct Visibility {
    /// Which particles become which objects. The numbers of fakes are always set.
    ParticleRoles roles;
    /// For each kind of object, the number of particles that may have failed its selection.
    std::vector<std::size_t> lost;
    /// The resonances that are in the narrow-width approximation.
    ParticleSet narrow;
};

/// The subprocesses that one integral covers. Their outgoing legs have the same masses and resonances, and are seen
/// alike. A topology numbers the outgoing legs only, so leg 0 is the first outgoing one.
struct Topology {
    /// The number of legs that come before leg 0 in a subprocess.
    static constexpr std::size_t incoming_legs = 2;

    struct Leg : DetectionMode {
        /// A seen leg is assigned an object. A lost leg became an object that failed the selection.
        enum class Fate : std::uint8_t { seen, lost, invisible };

        Fate fate = Fate::invisible;
        /// The last earlier leg that is identical to this one: in every subprocess it is the same particle in the same
        /// place of the decay chain, and it has the same detection mode.
        std::optional<LegIndex> identical_to{};

        /// Whether the measurement fixes the leg's energy, or its pT.
        bool has_exact_energy() const { return fate == Fate::seen && transfer->is_exact() && !decays(); }
        bool has_smeared_angles() const { return fate == Fate::seen && object_kind->angular_resolution; }
        /// Whether the measurement fixes the whole momentum.
        bool is_exact() const { return has_exact_energy() && !has_smeared_angles(); }
    };

    LegSet all_legs() const { return LegSet::below(legs.size()); }
    LegSet with_fate(Leg::Fate fate) const;
    LegSet exact_legs() const;
    LegSet legs_of_exact_energy() const;
    LegSet legs_with_smeared_angles() const;
    /// The taus whose visible decay product is seen.
    LegSet decayed_legs() const;
    /// The legs that are seen themselves, and not through a decay product.
    LegSet directly_seen_legs() const { return with_fate(Leg::Fate::seen) - decayed_legs(); }
    /// The peak in the mass of exactly these legs, which must have one.
    const Peak& peak_of(LegSet set) const;
    /// One of the subprocesses. They all have the same cuts.
    const Subprocess& first_member() const { return *members.begin()->second[0]; }
    std::size_t most_incoming_gluons() const;
    /// The names of the legs' particles, as in "b e+ ve".
    std::string names(LegSet set) const;
    /// The names with the decays and fakes marked, as in "ta+(leptonic) g(fake tau)".
    std::string full_names(LegSet set) const;

    std::vector<Leg> legs;
    /// The peaks are sorted by their legs, so each comes after those inside it.
    std::vector<Peak> peaks;
    /// The subprocesses, listed under the index of their amplitude in Setup::classes.
    std::map<std::size_t, std::vector<const Subprocess*>> members;
    /// Identical legs get their objects in one order only, and only the last of them are lost. This factor counts the
    /// equivalent orders that are left out.
    double multiplicity = 1;
    /// The massless legs for which some amplitude diverges when they are collinear with a beam.
    LegSet radiated{};
    /// Sets of seen legs that only the amplitude tells apart, such as the jets of w+ > j j. Exchanging their momenta
    /// changes no mass, transfer function, cut or scale.
    std::vector<LegSet> interchangeable{};
    /// The interchangeable sets that the amplitude does not tell apart either. Each holds the two products of a scalar.
    std::vector<LegSet> symmetric{};
    /// Topologies have the same family if they differ only in the legs' detection modes, and in which legs are lost.
    std::size_t family = 0;
};

/// A text that is equal for subprocesses whose particles the detector treats alike.
std::string detector_signature(const Subprocess& subprocess, const Model& model, const Detector& detector,
                               const ParticleRoles& roles);

/// Lists the topologies of a hypothesis. It throws an InputError if there is none, or if there are too many.
std::vector<Topology> find_topologies(const Setup& setup, const Detector& detector, const Visibility& visibility);

}  // namespace hemera
