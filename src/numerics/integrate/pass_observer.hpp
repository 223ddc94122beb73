// Lets further sums, such as a user's histograms, be taken from the points that an integration evaluates anyway.
#pragma once

#include <span>
#include <vector>

#include "numerics/integrate/tallies.hpp"

namespace hemera {

/// Its sums travel with the results of a pass's work items. So they too are added in a fixed order, and are journalled.
class PassObserver {
  public:
    /// The points of one sweep, once a device has done them.
    struct Seen {
        /// The results of the tallies that amend() has added.
        std::vector<double> sums;
        std::vector<double> rows;
        /// A point's value times this factor is its part of the pass's integral, times the points of the pass.
        double factor;
    };

    virtual ~PassObserver() = default;

    /// Whether it looks at passes with this purpose. Only the leader is asked.
    virtual bool observes(TalliedIntegrands::Purpose purpose) const = 0;
    /// The leader's state is given to each rank before a pass.
    virtual Bytes state() const = 0;
    virtual void set_state(std::string_view state) = 0;
    /// Adds kernels before or after the recipe's last one, which makes the summands. It may also append tallies, and
    /// ask for rows.
    virtual void amend(Recipe& recipe, std::size_t integrand, TalliedIntegrands::Purpose purpose) const = 0;
    /// Starts the work on an item's sweeps. Its result must be a packed list of doubles, which has the same length for
    /// all items. Many threads call this at once.
    virtual std::unique_ptr<Rounds> begin(std::size_t integrand, std::vector<Seen> sweeps,
                                          TalliedIntegrands::Purpose purpose) const = 0;
    /// Gives the leader the sum of those lists over a pass with that many points.
    virtual void take(std::span<const double> sums, double points) = 0;
};

}  // namespace hemera
