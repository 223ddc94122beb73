// Transfer functions: the probability density of a measured energy or pT, given the true particle. The errors of
// directions are in angular_resolution.hpp.
#pragma once

#include <limits>
#include <optional>

#include "physics/detector/reco_object.hpp"
#include "physics/detector/response.hpp"
#include "physics/process/syntax.hpp"

namespace hemera {

/// A unit vector in space.
struct Direction {
    Real x;
    Real y;
    Real z;

    static Direction of(const Momentum& p);
    /// The sine of the polar angle.
    Real sine() const { return sqrt(x * x + y * y); }
    Real eta() const { return log((1 + abs(z)) / sine()) * select(z < 0, -1, 1); }
    /// The four-momentum along this direction that has the given energy and |p|.
    Momentum momentum(Real energy, Real size) const { return {energy, size * x, size * y, size * z}; }
};

/// One `transfer` table of a card.
struct TransferBin {
    TransferBin(const Entry& table, const ParticleNames& names, std::shared_ptr<const FormulaScope> names_in_formulas,
                double scale);

    /// The particles to which the table applies. An empty set stands for all.
    ParticleSet particles;
    /// The table applies where |eta| is below this, unless an earlier table does.
    double eta_below = std::numeric_limits<double>::infinity();
    /// Whether the response is in pT. Otherwise it is in the energy.
    bool is_in_pt = false;
    /// The least and the greatest true value, as formulas of the measured one. This is empty if there are no limits.
    std::vector<jit::ParsedFormula> range;
    /// The shape, or null for a delta function.
    std::shared_ptr<const Response> response;
    std::string place;
    std::shared_ptr<const FormulaScope> scope;
    /// The measured value is this factor times the one that the response gives.
    double energy_scale;
};

/// How the energy or pT of one species is measured, by a response that depends on |eta|.
class TransferFunction {
  public:
    /// Where the importance sampling should look for the true energy behind a measured object. Energies are in GeV.
    struct Guide {
        /// The true energy whose mean response is the measured value, and the resolution around it.
        double centre;
        double sigma;
        /// The limits on the true energy, from the particle's mass and the card's `range`.
        double least;
        double greatest;
        /// The Jacobian that turns density() into a density in the measured energy. It is 1 unless the response is in
        /// pT.
        double factor;
    };
    struct Smeared {
        Momentum momentum;
        /// This is false if the response gave an energy below the mass, or a negative pT.
        Mask exists;
        Real weight;
    };

    /// Takes those of the bins that apply to the particle. If `bins` is empty, the particle is measured exactly.
    TransferFunction(const std::vector<TransferBin>& bins, const Particle& particle);

    bool is_exact() const { return bins_.empty() || !bins_[0]->response; }
    /// Whether the pT is measured, and not the energy.
    bool is_in_pt() const { return !bins_.empty() && bins_[0]->is_in_pt; }
    /// A text that is equal, within one run of the program, for species that have the same bins.
    std::string signature() const;

    /// The object's energy or pT, whichever the response is in.
    double measured_value(const FourVector<double>& measured) const;
    /// Finds where to look for the object's true energy. There is no result if no energy above the particle's `mass`
    /// can give this object.
    std::optional<Guide> guide(const RecoObject& object, double mass) const;
    /// The density in the measured value, for a true particle of that direction, energy and |p|. The measurement must
    /// not be exact. `fields` are those of the object.
    Real density(Real measured, const Reals& fields, const Direction& direction, Real energy, Real momentum) const;
    /// Draws the object that a particle of true momentum `p` becomes. The object gets the given mass.
    Smeared smear(const Momentum& p, Real mass, const RandomSource& random) const;
    /// An upper limit on the random numbers that smear() takes.
    std::size_t random_numbers() const { return 3 * bins_.size(); }
    /// The relative resolution for a central particle of 60 GeV.
    double resolution() const;

  private:
    TruthValues truth(const Direction& direction, Real energy, Real momentum, const Reals* fields = nullptr) const;
    double energy_scale() const { return is_exact() ? 1 : bins_[0]->energy_scale; }
    const TransferBin& bin_at(double eta) const;
    Response::Draw draw(const TruthValues& particle, const RandomSource& random) const;

    std::vector<const TransferBin*> bins_;
};

}  // namespace hemera
