// Turns the decays of a card into chains of definite flavours. Chains share the kernels and tables of their steps, so
// that work is done once for each distinct amplitude, and not for each combination of flavours.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "physics/decays/branching_ratios.hpp"
#include "physics/decays/decay_mode.hpp"

namespace hemera {

/// A particle, with its decay and those of its products.
struct DecayChain {
    const Particle* particle;
    /// It is null if the particle stays undecayed.
    const DecayMode* mode = nullptr;
    /// The distribution of the particle's mass in this mode.
    const LineShape* shape = nullptr;
    std::vector<DecayChain> products{};
    /// The branching ratio of the whole chain.
    double ratio = 1;

    /// A text that is equal for chains that differ only in the order of their products.
    std::string identity() const;
};

class DecayLibrary {
  public:
    /// The choice must have its bwcutoff. The model, the ratios and the device must outlive the library.
    DecayLibrary(const DecayChoice& choice, const Model& model, BranchingRatios& ratios, Device& host);

    /// Builds the chain of a subprocess with one incoming particle. There is none if the chain is closed, or if its
    /// branching ratio is zero. The chain refers to the library.
    std::optional<DecayChain> chain_of(const Subprocess& decay);
    /// The greatest relative error of a partial width so far, and the name of that step.
    const std::pair<double, std::string>& worst_accuracy() const { return worst_accuracy_; }

  private:
    /// A mode with what is derived from it.
    struct Entry {
        DecayMode mode;
        LineShape shape;
        /// The shape from which an earlier step draws this particle's mass. Modes with like shapes share it.
        const LineShape* shape_as_product = nullptr;
        std::optional<double> computed_ratio{};
    };
    struct Built {
        DecayChain chain;
        /// It is null if the particle stays undecayed.
        const Entry* entry = nullptr;
    };

    std::optional<Built> build(const Branch& branch);
    Cuts cuts_for(const Subprocess& step) const;
    /// The least mass of the products together, if the unstable ones are at their poles or at their least masses.
    double threshold_of(const Cuts& cuts, const std::vector<Built>& products, bool at_poles) const;
    const DecayStep& step_for(const Subprocess& step, LegSet unstable, const Cuts& cuts);
    Entry& entry_for(const Subprocess& step, const Cuts& cuts, const std::vector<Built>& products);
    const LineShape* shared(LineShape shape);
    double computed_ratio(const Subprocess& step, Entry& entry);

    const Model& model_;
    BranchingRatios& ratios_;
    Device& host_;
    SpinMode spinmode_;
    CutSettings cuts_;
    CutSettings no_cuts_;
    /// A step's key is its skeleton's fingerprint, its symmetry factor, its unstable legs, and what its cuts see.
    std::map<std::tuple<std::uint64_t, double, LegSet, std::string>, DecayStep> steps_;
    /// A mode's key is its step, its parent, and its products' shapes.
    std::map<std::tuple<const DecayStep*, int, std::vector<const LineShape*>>, Entry> entries_;
    std::deque<LineShape> product_shapes_;
    std::pair<double, std::string> worst_accuracy_;
};

}  // namespace hemera
