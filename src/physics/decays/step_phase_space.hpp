// Samples the phase space of one decay, whose parent and products may have any masses. There is one channel for each
// diagram, which follows its propagators, and one that is flat. All channels are equally likely.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "physics/phasespace/cuts.hpp"
#include "physics/phasespace/diagram_trees.hpp"
#include "physics/phasespace/mappings.hpp"

namespace hemera {

class StepPhaseSpace {
  public:
    /// The products `unstable` can be off their mass shells. The cuts must outlive this object. It is an InputError if
    /// the decay has a pole that cannot be integrated over.
    StepPhaseSpace(const Skeleton& rooted, const Cuts& cuts, LegSet unstable);

    struct Point {
        /// The parent's momentum comes first.
        Momenta momenta;
        /// The volume of Lorentz-invariant phase space that the point stands for. It is 0 outside the cuts.
        Real volume;
    };
    /// `masses` has the mass of each leg, and `random` has dimensions() numbers in (0, 1).
    Point sample(const Momentum& parent, const Reals& masses, const Reals& random) const;
    /// A decay to n products takes 3n - 4 numbers for its momenta, and one more if it has several channels.
    std::size_t dimensions() const { return 3 * (cuts_.state().legs.size() - 1) - (channels_.size() > 1 ? 3 : 4); }

  private:
    struct Channel {
        DiagramTree::Pointer tree;
        bool is_flat;
    };
    class Walk;

    void refuse_singular_poles(const DiagramTree& tree) const;

    const Cuts& cuts_;
    LegSet unstable_;
    std::vector<Channel> channels_;
};

}  // namespace hemera
