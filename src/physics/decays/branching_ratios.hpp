// Finds what a decay's partial width is to be divided by, or a branching ratio that is given outright. The rules are
// those of MadSpin (Artoisenet, Frederix, Mattelaer and Rietkerk, arXiv:1212.3460).
#pragma once

#include <map>
#include <optional>
#include <set>

#include "physics/collider/decay_choice.hpp"
#include "physics/process/subprocess.hpp"

namespace hemera {

class BranchingRatios {
  public:
    /// The ratios are those of `choice`. If it has none, and the mode is `full`, they are those of the model's decay
    /// tables. The model must outlive this object.
    BranchingRatios(const DecayChoice& choice, const Model& model, const ModelChoice& model_choice,
                    const ParticleNames& names);

    /// The ratio that a table gives to one step. A parent with a table has no decays to two products beside those in
    /// it.
    std::optional<double> listed(const Subprocess& step);
    /// The sum of the parent's widths to two products, with which the ratios of such decays add up to 1.
    double sum_of_pair_widths(const Particle& parent);
    /// The model's width of the parent, or else the computed one if that is zero.
    double stated_width(const Particle& parent);

    /// The tables that listed() has used, as a card states them.
    std::map<std::string, DecayChoice::Ratio> used() const;

  private:
    using Table = std::map<std::multiset<int>, double>;

    /// Tables are kept for positive codes, so an antiparticle's products are conjugated.
    std::multiset<int> products_of_particle(int parent, std::span<const int> products) const;
    void add(const std::string& decay, double ratio, const ParticleNames& names);

    const Model& model_;
    std::map<int, Table> tables_;
    std::set<int> used_;
    std::map<int, double> pair_widths_;
    std::map<int, double> computed_widths_;
};

}  // namespace hemera
