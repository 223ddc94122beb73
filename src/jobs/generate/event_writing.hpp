// The last stage of event generation, in which workers turn unweighted points into the blocks of an event file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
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
    /// A result is the sum of each further weight over the item's events, and then the encoder's block.
    struct Result {
        /// The block stays in `packed`, which must outlive the result.
        explicit Result(std::string_view packed) : block(packed) { get(block, sums); }

        std::vector<double> sums;
        std::string_view block;
    };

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
