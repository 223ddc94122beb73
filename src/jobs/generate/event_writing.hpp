// The last stage of event generation, in which workers turn unweighted points into the text of an event file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "io/events/event_writer.hpp"
#include "jobs/generate/event_builder.hpp"
#include "jobs/generate/event_weights.hpp"

namespace hemera {

/// Builds the events of a work item, computes their further weights, and encodes them.
class EventWritingTask : public Task {
  public:
    static constexpr std::size_t events_per_item = 512;
    /// A work item is its own number and its points.
    using Item = std::pair<std::size_t, std::vector<UnweightedPoints::Point>>;
    /// A result is the encoded events, and the sum over them of each further weight.
    using Result = std::pair<std::string, std::vector<double>>;

    /// `weights` is null if the card asks for no further weights. The description is the absolute value of the integral
    /// and an EventEncoder, packed in that order.
    EventWritingTask(std::unique_ptr<const EventBuilder> builder, const EventWeights* weights, std::uint64_t seed,
                     const Bytes& description);

    bool uses_devices() const override { return weights_ != nullptr || builder_->uses_devices(); }
    std::unique_ptr<Rounds> begin(const Bytes& item) const override;

  private:
    class ItemRounds;

    std::unique_ptr<const EventBuilder> builder_;
    const EventWeights* weights_;
    std::uint64_t seed_;
    double total_ = 0;
    EventEncoder encoder_;
};

}  // namespace hemera
