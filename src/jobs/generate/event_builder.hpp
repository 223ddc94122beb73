// Turns unweighted points into event records in the Les Houches convention (Boos et al., hep-ph/0109068). The integrand
// has summed over flavours, helicities, colour flows and diagrams, so one of each is drawn here.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "core/support/item_random.hpp"
#include "io/events/event.hpp"
#include "numerics/integrate/unweighting.hpp"
#include "physics/amplitude/event_labels.hpp"
#include "physics/cross_section/cross_section.hpp"
#include "physics/phasespace/resonance_history.hpp"

namespace hemera {

class EventBuilder {
  public:
    /// Traces and loads the kernels that weigh the helicities and colour flows. All arguments must outlive this object.
    EventBuilder(const Setup& setup, const std::vector<std::unique_ptr<CrossSection>>& integrands, Device& device);

    /// An event's weight is its point's weight times `total`. Many threads may call this at once.
    std::vector<Event> build(const std::vector<UnweightedPoints::Point>& points, double total, ItemRandom random) const;

  private:
    struct HistoryOnDemand {
        std::once_flag once;
        std::optional<ResonanceHistory> history;
    };

    /// Makes an integrand's history when its first event needs it.
    const ResonanceHistory& history_of(std::size_t integrand) const;
    /// Draws the flavours and resonances of a point whose helicities and colours are `labels`.
    Event record(const UnweightedPoints::Point& point, const std::vector<LegLabel>& labels, ItemRandom& random) const;

    const Setup& setup_;
    const std::vector<std::unique_ptr<CrossSection>>& integrands_;
    /// Each of these has one entry for each integrand.
    mutable std::vector<HistoryOnDemand> histories_;
    std::vector<std::unique_ptr<EventLabels>> labels_;
    Programs programs_;
};

}  // namespace hemera
