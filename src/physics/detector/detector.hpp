// A parametrised detector: its kinds of reconstructed object, its model of the missing pT (MET), and the event
// selection. The code is traced, so it serves both kernels and, when it is given constants, single events.
#pragma once

#include "physics/detector/detection_mode.hpp"

namespace hemera {

/// An event as the detector reconstructs it.
struct RecoEvent {
    /// The objects of each kind, in the order of Detector::kinds().
    std::vector<std::vector<RecoObject>> objects;
    Momentum met{};
    /// The covariance of MET in GeV^2, as xx, xy and yy.
    std::array<Real, 3> covariance{};
};

/// The card's table [met]: what MET tells about the true momenta, and how precisely.
struct MetModel {
    enum class Kind : std::uint8_t {
        balance,    // MET and the measured objects add up to the true total pT
        invisible,  // MET is the pT of the invisible particles
        unused,     // the objects that no particle explains are all the recoil
    };

    Kind kind = Kind::balance;
    /// The PDG codes of the invisible particles, in rising order.
    ParticleSet particles{-16, -14, -12, 12, 14, 16};
    /// Whether MET has a Gaussian error. Otherwise it is exact.
    bool has_covariance = false;
    /// The card's covariance in GeV^2, as xx, xy and yy. It is absent if each event brings its own.
    std::optional<std::array<double, 3>> covariance;

    /// Whether a particle that gives no accepted object adds to MET.
    bool includes_lost = true;
    /// The spectrum of the total pT of the final state and the extra objects together. Without it, any pT is as likely.
    std::optional<Spectrum> recoil;

    /// Throws an InputError that names `place` if the card leaves the covariance to the event file. Simulated events
    /// have no such file.
    void require_own_covariance(const std::string& place) const;
};

/// The lower triangular matrix L for which L L^T is a covariance. It turns two independent normal numbers into an
/// error.
struct CholeskyFactor {
    Real xx;
    Real yx;
    Real yy;
};

/// Factorises a covariance that is given as xx, xy and yy.
CholeskyFactor cholesky(const std::array<Real, 3>& covariance);

/// Which particles become which objects. A hypothesis may change the card's usual choice.
struct ParticleRoles {
    static constexpr std::size_t most_fakes = 4;

    /// The index of the kind of object that a particle becomes, by its PDG code.
    std::map<int, std::size_t> kinds;
    /// For each kind, exactly how many of its objects are fakes. If this is absent, fakes arise at their rates.
    std::optional<std::vector<std::size_t>> fakes;
};

/// The objects, MET and selection of a card.
class Detector {
  public:
    /// Reads the card's keys `parameters`, `objects`, `met`, `select` and `tau_polarisation`. The arguments must
    /// outlive the detector. `changes` replace the values of some parameters.
    Detector(const Entry& card, const Model& model, const ParticleNames& names, const DetectorParameters& changes = {});
    Detector(const Detector&) = delete;
    Detector& operator=(const Detector&) = delete;

    /// The same detector at other values of some parameters.
    std::unique_ptr<const Detector> with_parameters(const DetectorParameters& changes) const {
        return std::make_unique<const Detector>(card_, model_, names_, changes);
    }

    const DetectorParameters& parameters() const { return parameters_; }
    const std::vector<ObjectKind>& kinds() const { return kinds_; }
    /// The index of the kind that has the entry's name. If there is none, an InputError blames the entry.
    std::size_t kind_named(const Entry& naming) const;
    const MetModel& met() const { return met_; }
    bool is_invisible(int pdg) const;
    /// Whether taus decay by their helicities.
    bool has_polarised_taus() const { return has_polarised_taus_; }
    const ParticleRoles& roles() const { return roles_; }
    /// A hash of the histograms that the transfer functions have read from other files.
    std::uint64_t digest() const;
    /// All the ways in which the particle may be detected. There is at least one genuine mode, and the fakes come last.
    std::vector<DetectionMode> detection_modes(const Particle& particle, const ParticleRoles& roles) const;

    /// Whether the object is present and passes its kind's `select`.
    Mask passes_cuts(std::size_t kind, const RecoObject& object) const { return kinds_[kind].passes_cuts(object); }
    /// Whether the object is as far from the event's other objects as its kind's `apart_from` demands.
    Mask keeps_distance(std::size_t kind, const RecoObject& object, const RecoEvent& reco) const;
    /// Keeps only the accepted objects, sorted by falling pT, and says whether the event is selected.
    Mask select(RecoEvent& reco) const;
    /// Selects an event of unsmeared particles as select() does, and adds the rejected ones to MET if that includes
    /// them.
    Mask select_particles(RecoEvent& reco) const;
    /// The first half of select(): marks as absent the objects that fail their cuts or are too close to another.
    void mark_accepted(RecoEvent& reco) const;
    /// The second half of select(): sorts the objects, and applies the conditions on the whole event.
    Mask sort_and_select(RecoEvent& reco) const;
    /// Returns false if the selection plainly rejects every event that has `count` or more objects of the kind.
    bool may_select(std::size_t kind, std::size_t count) const { return count <= most_selected_[kind]; }
    /// How many radiated objects of the kind the selection may ask for, in an event with this many particles of it.
    std::size_t radiation_needed(std::size_t kind, std::size_t particles) const {
        return std::max(demands_[kind].count - std::min(demands_[kind].count, particles),
                        demands_[kind].has_sum ? 1UL : 0UL);
    }

  private:
    /// What the selection says of one kind: the greatest count or rank that it names, and whether it uses ht().
    struct Demand {
        void add(const jit::Formula& formula, const std::string& kind);

        std::size_t count = 0;
        bool has_sum = false;
    };

    void read_met(const Entry& table, const ParticleNames& names);
    void read_parameters(const Entry& table, const DetectorParameters& changes);
    void check_taus() const;
    std::size_t find_most_selected(const ObjectKind& kind) const;
    /// The mode in which `particle` becomes an object of that kind, with the transfer function of `measured`.
    DetectionMode as_object(const Particle& particle, std::size_t kind, const Particle& measured) const;
    std::vector<DetectionMode> tau_detection_modes(const Particle& tau) const;

    const Entry& card_;
    const Model& model_;
    const ParticleNames& names_;
    DetectorParameters parameters_;
    std::vector<ObjectKind> kinds_;
    MetModel met_;
    std::vector<jit::ParsedFormula> selection_;
    /// For each condition of the selection, whether it depends on the order of the objects.
    std::vector<bool> names_ranks_;
    ParticleRoles roles_;
    bool has_polarised_taus_ = false;
    /// For each kind, the greatest number of objects that a selected event may have.
    std::vector<std::size_t> most_selected_;
    std::vector<Demand> demands_;
};

}  // namespace hemera
