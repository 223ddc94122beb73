// Sums the log-likelihood and its derivatives over the events of a sample, on the CPU or on GPUs.
#pragma once

#include "jobs/fit/sample_data.hpp"
#include "runtime/dispatch/dispatcher.hpp"

namespace hemera {

/// Chooses the quantity that is summed. Here w is an event's weight, l its log-likelihood, and l_i the derivative of l
/// by the i-th of the shared values that vary. Shared values depend on the parameters alone (see SampleModel).
enum class Summand : std::uint8_t {
    /// The sums of w l, and then of each w l_i, give the likelihood and its gradient.
    value_and_slopes,
    /// The sums of w^2 l_i l_j for j <= i give the covariance of the gradient.
    slope_products,
};

/// Sums over this rank's share of one sample. The events are copied to a device once, and stay there.
class EventSums {
  public:
    /// Without a dispatcher, the calling thread does the sums on the CPU. That reads the events where they lie, so they
    /// may be replaced between calls.
    EventSums(const SampleModel& model, const SampleData& data, Dispatcher* dispatcher);

    /// Returns the sums for the first set of shared values, then those for the second, and so on. All come from one
    /// pass over the events.
    std::vector<ExactSum> run(Summand summand, const std::vector<Numbers>& sets, EventSet event_set);
    /// Whether an event costs so few operations that summarising it would take as long as a whole fit.
    bool is_cheap() const { return !recipes_.empty() && recipes_.begin()->second.events_per_point > 32; }

  private:
    /// One point of a kernel sums `events_per_point` events. The events of a block that do not fill such points go
    /// through a second recipe, which takes one event for each point.
    struct Recipes {
        std::size_t events_per_point;
        Recipe bulk;
        Recipe rest;
    };

    /// A row's term of ln L, or for slope_products the quantity whose derivatives are multiplied.
    Real term_of(Summand summand, const Reals& shared, const Reals& row, Mask exists) const;
    jit::Kernel trace(Summand summand, std::size_t events_per_point) const;
    /// Compiles the kernels when they are first needed.
    const Recipes& recipes_of(Summand summand);
    /// The number of sums for one set of shared values.
    std::size_t count_of(Summand summand) const;

    const SampleModel& model_;
    const SampleData& data_;
    Dispatcher* dispatcher_;
    std::map<Summand, Recipes> recipes_;
    /// A queue for each accelerator, or the one of the CPU if there is no dispatcher.
    std::vector<std::unique_ptr<Queue>> queues_;
};

}  // namespace hemera
