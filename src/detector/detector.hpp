#pragma once

#include "detector/transfer.hpp"

// Like all traced code, this serves kernels and, on constants, single events.
namespace hemera {

struct Object {
    Momentum momentum;
    /// 0 if it is not known.
    Real charge = 0;
    /// 1 or 0.
    Real tag = 0;
    Mask is_present{true};
};

/// Jets tell nothing of a parton's charge.
inline double visible_charge(const Particle& particle) {
    return particle.colour == 1 ? particle.electric_charge() : 0;
}

/// An event as the detector sees it.
struct Scene {
    /// By kind.
    std::vector<std::vector<Object>> objects;
    Momentum met{};
    /// xx, xy and yy.
    std::array<Real, 3> covariance{};
};

/// One table of [objects].
struct ObjectKind {
    ObjectKind(const Entry& table, const ParticleNames& names);

    /// The chance that the particle gets a tag; nothing if tags are not used.
    std::optional<double> tag_rate(int pdg) const;

    std::string name;
    std::string place;
    ParticleSet particles;
    /// The file's collections that it is read from.
    std::vector<std::string> from;
    std::vector<kernel::ParsedFormula> selection;
    /// The least distance from the objects of other kinds.
    std::vector<std::pair<std::size_t, double>> apart_from;
    std::size_t hardest = 6;
    /// Of b quarks, c quarks and all else.
    std::optional<std::array<double, 3>> tag_rates;
    std::vector<TransferBin> transfers;
    /// The factor of an object that no particle explains.
    std::optional<kernel::ParsedFormula> extra;
};

struct MetModel {
    enum class Kind : std::uint8_t {
        balance,    // MET and the measured objects add up to the true total pT
        invisible,  // MET is the pT of the invisible particles
        unused,     // the objects that no particle explains are all the recoil
    };

    Kind kind = Kind::balance;
    ParticleSet particles{-16, -14, -12, 12, 14, 16};
    bool has_covariance = false;
    /// Absent if only the file has it.
    std::optional<std::array<double, 3>> covariance;
};

/// L with L L^T = covariance, as xx, yx and yy.
std::array<Real, 3> cholesky(const std::array<Real, 3>& covariance);

/// The kind of object that each particle becomes, by PDG code.
using Roles = std::map<int, std::size_t>;

/// The objects, MET and selection of a card.
class Detector {
  public:
    struct TrueParticle {
        const Particle* species;
        Momentum momentum;
        Real mass;
    };
    struct Observation {
        Scene scene;
        Mask is_selected;
        Real weight;
    };

    /// From the card's keys `objects`, `met` and `select`.
    Detector(const Entry& card, const ParticleNames& names);
    Detector(const Detector&) = delete;
    Detector& operator=(const Detector&) = delete;

    const std::vector<ObjectKind>& kinds() const { return kinds_; }
    /// `naming` is the entry to blame if there is none.
    std::size_t kind_named(const Entry& naming) const;
    const MetModel& met() const { return met_; }
    bool is_invisible(int pdg) const;
    const Roles& roles() const { return roles_; }
    std::uint64_t digest() const;

    Mask passes_cuts(std::size_t kind, const Object& object) const;
    /// From the scene's other objects.
    Mask keeps_distance(std::size_t kind, const Object& object, const Scene& scene) const;
    /// Leaves the accepted objects, the hardest first, and says whether the event is selected.
    Mask select(Scene& scene) const;
    /// The same for unsmeared particles, of which the rejected ones add to MET.
    Mask select_particles(Scene& scene) const;
    /// Smears and selects. A particle that has no role and is not invisible is left to the recoil.
    Observation observe(const std::vector<TrueParticle>& particles, const Roles& roles,
                        const RandomSource& random) const;
    /// At most, for observe().
    std::size_t random_numbers(std::size_t particles) const;

  private:
    void read_met(const Entry& table, const ParticleNames& names);
    void mark_accepted(Scene& scene) const;
    Mask sort_and_select(Scene& scene) const;

    std::vector<ObjectKind> kinds_;
    MetModel met_;
    std::vector<kernel::ParsedFormula> selection_;
    Roles roles_;
};

}  // namespace hemera
