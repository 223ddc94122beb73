// Turns unweighted points into event records in the Les Houches convention (Boos et al., hep-ph/0109068). The integrand
// has summed over flavours, helicities, colour flows and diagrams, so one of each is drawn here.
#pragma once

#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "core/support/item_random.hpp"
#include "io/events/event.hpp"
#include "numerics/integrate/unweighting.hpp"
#include "physics/cross_section/cross_section.hpp"
#include "runtime/dispatch/dispatcher.hpp"

namespace hemera {

class EventBuilder {
  public:
    /// The work on some points, whose one round of sweeps draws their helicities and colour flows.
    class Work {
      public:
        /// The builder and the points must outlive the work.
        Work(const EventBuilder& builder, std::span<const UnweightedPoints::Point> points, ItemRandom random);

        /// Gives the sweeps for any of the dispatcher's devices, once. There are none unless uses_devices().
        std::vector<Sweep> take_sweeps() { return std::exchange(for_devices_, {}); }
        /// Builds the events, once those sweeps are `done`. An event's weight is its point's weight times `total`.
        std::vector<Event> events(const std::vector<Sweep>& done, double total);

      private:
        /// The sweep that holds a point, and the point's place in it.
        struct Place {
            bool is_on_host;
            std::size_t sweep;
            std::size_t row;
        };

        const EventBuilder& builder_;
        std::span<const UnweightedPoints::Point> points_;
        ItemRandom random_;
        std::vector<Place> places_;
        std::vector<Sweep> on_host_;
        std::vector<Sweep> for_devices_;
    };

    /// Traces and loads kernels for the integrands that have events. `event_counts` gives the number of events of each
    /// in the whole run. The setup, the integrands and the devices must outlive this object, which many threads may use
    /// at once.
    EventBuilder(const Setup& setup, const std::vector<std::unique_ptr<CrossSection>>& integrands,
                 const std::vector<std::size_t>& event_counts, Device& host, const Dispatcher& dispatcher);
    ~EventBuilder();

    /// Whether any kernel has so much work that it is worth compiling for a GPU. All others run on the host.
    bool uses_devices() const;

  private:
    struct LabelKernel;
    class Recorder;

    void load_kernels(const Dispatcher& dispatcher);

    Device& host_;
    /// Integrands that are crossings of each other share one of these.
    std::vector<std::unique_ptr<LabelKernel>> kernels_;
    /// There is one entry for each integrand, which is null if that has no events.
    std::vector<std::unique_ptr<Recorder>> recorders_;
};

}  // namespace hemera
