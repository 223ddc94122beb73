// Objects that belong to no particle of the hard process, such as the jets of initial-state radiation. They are a
// Poisson process: independent of each other and of the hard process, and uniform in azimuth.
#pragma once

#include "physics/detector/tagger.hpp"

namespace hemera {

struct ObjectKind;

/// The table `radiation` of a kind of object. Each function takes that kind.
class Radiation {
  public:
    Radiation(const Entry& table, const FormulaScope& scope);

    /// The mean number of objects like this one per dpT deta dphi, times the probability of its labels.
    double density(const ObjectKind& kind, const RecoObject& object) const;
    /// The mean number of objects that pass the kind's `select`.
    double mean_selected(const ObjectKind& kind) const;
    /// Draws the objects of one event. A kernel gets a fixed number of them, some marked as absent. That number is
    /// greater if the selection may ask for `needed` of them.
    std::vector<RecoObject> draw(const ObjectKind& kind, std::size_t needed, const RandomSource& random) const;
    /// An upper limit on the random numbers that draw() takes.
    std::size_t random_numbers() const { return 1 + 7 * at_least_.size(); }

  private:
    RecoObject object_at(const ObjectKind& kind, Real pt_share, Real eta_share, Real azimuth) const;
    void draw_tag(const Tagger& tagger, const RandomSource& random, RecoObject& object) const;
    double share_of(JetFlavour flavour) const { return shares_[static_cast<std::size_t>(flavour)]; }

    double mean_;
    Spectrum pt_;
    Spectrum eta_;
    std::array<double, jet_flavours.size()> shares_{0, 0, 1};
    /// The probabilities of at least 1, 2, ... objects, as far as they matter.
    std::vector<double> at_least_;
};

}  // namespace hemera
