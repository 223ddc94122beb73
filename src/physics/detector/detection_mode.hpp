// The ways in which the detector may see a particle, each with its probability and its smearing.
#pragma once

#include "physics/detector/object_kind.hpp"

namespace hemera {

/// One way in which a species of particle may be detected: as itself, through its decay products, as a fake, or not at
/// all.
struct DetectionMode {
    enum class Decay : std::uint8_t { none, leptonic, hadronic };

    /// The outcome of simulating one particle.
    struct Drawn {
        /// The reconstructed object. It is marked as absent if this mode gives none.
        RecoObject object;
        /// The momentum that neutrinos or other invisible particles carry away.
        Momentum invisible;
        /// The Monte Carlo weight of the smearing. It is 1 on average.
        Real weight = 1;
        /// The probability that the object is found. Its `is_present` does not include this.
        Real efficiency = 1;
        /// The decay of a tau, before any smearing.
        std::optional<TauDecay> decay{};
    };

    bool is_object() const { return object_kind != nullptr; }
    bool decays() const { return decay != Decay::none; }
    double mass() const { return std::abs(particle->mass); }

    /// The probability that a particle of true momentum `p` is detected in this mode.
    Real probability(const Momentum& p) const;
    /// The probability that the object is measured with this charge. A charge of 0 stands for an unknown one.
    double probability_of_charge(double charge) const;
    /// The probability that the object is found, for this true momentum of the particle or of a tau's visible product.
    Real efficiency(const Momentum& visible) const;
    /// The probability that the object shows this lepton flavour. A flavour of 0 stands for an unknown one.
    double probability_of_flavour(int flavour) const;
    /// The probability of the object's tag, or the density of its score.
    double probability_of_tag(const RecoObject& object) const;
    /// The flavour of a lepton that is seen as itself in a kind with lepton flavours, and else 0.
    int own_flavour() const;
    /// Decays and smears a particle of true momentum `p`, whose invariant mass is `own_mass`.
    Drawn draw(const Momentum& p, Real own_mass, const RandomSource& random, TauSpin spin = {}) const;
    /// This is 1 for a negative tau and -1 for a positive one, whose helicity has the opposite effect on its decay.
    int sign_of_asymmetry() const { return particle->pdg > 0 ? 1 : -1; }
    /// The object that a perfect detector makes of the particle. Exactly the b quarks get a tag.
    RecoObject unsmeared(const Momentum& p) const;
    /// A text that is equal for modes which no measurement can tell apart.
    std::string signature() const;
    /// A text that is equal for modes which differ at most in the charges, flavours and tags of their objects.
    std::string kinematic_signature() const;

    const Particle* particle;
    /// The kind of object that the particle becomes. It is null if the particle is invisible or counts as recoil.
    const ObjectKind* object_kind = nullptr;
    /// The index of `object_kind` in Detector::kinds().
    std::size_t kind = 0;
    std::optional<TransferFunction> transfer{};
    bool is_invisible = false;
    Decay decay = Decay::none;
    /// The branching fraction of the decay. Over a species' modes that are not fakes, these add up to 1.
    double branching = 1;
    /// The share of `branching` in which a tau gives an electron.
    double share_of_electrons = 0;
    /// The card's description of the fake, or null if the particle is seen for what it is.
    const Fake* fake = nullptr;
    /// The fakes that the particle may become instead. Their rates reduce this mode's probability.
    std::vector<const Fake*> competing_fakes{};

  private:
    /// The probability of a positive measured charge, or nothing if the object shows no charge.
    std::optional<double> probability_of_positive() const;
    /// The probability that the object is an electron and not a muon, or nothing if it shows no flavour.
    std::optional<double> probability_of_electron() const;
    void draw_labels(const RandomSource& random, RecoObject& object) const;
};

}  // namespace hemera
