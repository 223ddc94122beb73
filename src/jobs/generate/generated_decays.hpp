// Decays the events of `hemera generate` as they are written.
#pragma once

#include <memory>
#include <set>
#include <span>
#include <vector>

#include "io/events/event_text.hpp"
#include "numerics/integrate/unweighting.hpp"
#include "physics/decays/event_decayer.hpp"
#include "physics/setup/setup.hpp"

namespace hemera {

/// Reads the decays of the setup's card, fills in their defaults there, and gives each class its branching ratio. The
/// result is null if the card has no decays.
std::unique_ptr<const DecayCatalogue> settle_decays(Setup& setup, Device& host, Reporter& reporter);

/// Warns of decays that were above their ceilings, if there were any.
void report_overweights(const DecayOverweights& overweights, std::size_t events, Reporter& reporter);

class GeneratedDecays {
  public:
    /// `event_counts` has the number of events of each class. The setup, the catalogue and the device must outlive this
    /// object, which many threads may use at once.
    GeneratedDecays(const Setup& setup, const DecayCatalogue& catalogue, const std::vector<std::size_t>& event_counts,
                    const RunRecord& run, Device& host);

    /// Decays the events of a work item, which were built from these points.
    DecayOverweights decay(std::span<Event> events, std::span<const UnweightedPoints::Point> points, std::uint64_t seed,
                           std::size_t item) const;

  private:
    std::uint64_t seed_of_decays_;
    /// For each class, the legs of its members. The set is empty if the decays need no spins.
    std::vector<std::set<std::vector<int>>> legs_;
    EventDecayer decayer_;
};

}  // namespace hemera
