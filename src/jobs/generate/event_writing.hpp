// The last stage of event generation, in which workers turn unweighted points into the blocks of an event file.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>
#include <tuple>
#include <vector>

#include "io/events/event_writer.hpp"
#include "jobs/generate/event_builder.hpp"
#include "jobs/generate/event_options.hpp"
#include "jobs/generate/event_weights.hpp"
#include "jobs/generate/generated_decays.hpp"
#include "numerics/integrate/fresh_points.hpp"

namespace hemera {

/// Builds the events of a work item, computes their further weights, decays them, and encodes them.
class EventWritingTask : public Task {
  public:
    /// An item either brings its points, or asks for that many fresh ones.
    struct Item {
        static constexpr std::size_t most_given_points = 512;
        static constexpr std::size_t most_fresh_points = 4096;

        std::size_t number;
        /// The number of events in all earlier items.
        std::size_t events_before;
        std::vector<UnweightedPoints::Point> points;
        std::size_t fresh_points;

        static auto fields(auto& self) {
            return std::tie(self.number, self.events_before, self.points, self.fresh_points);
        }
    };
    /// A result is the number of events, the sum over them of each further weight and then of their own, the counts of
    /// any trials and decays, and then the encoder's block. Without further weights there are no sums.
    struct Result {
        /// The block stays in `packed`, which must outlive the result.
        explicit Result(std::string_view packed);

        std::size_t events = 0;
        std::vector<double> sums;
        FreshCounts counts;
        DecayOverweights decay_overweights;
        std::string_view block;
    };
    struct Description {
        /// The number of events that each integrand has, or is expected to have.
        std::vector<std::size_t> event_counts;
        /// The absolute value of the integral.
        double total;
        EventEncoder encoder;
        SettledUnweighting settled;
        /// This is TalliedIntegrands::samplers(), or empty if no item asks for fresh points.
        Bytes samplers;
        EventOptions options{};

        static auto fields(auto& self) {
            return std::tie(self.event_counts, self.total, self.encoder, self.settled, self.samplers, self.options);
        }
    };

    /// `weights` is null if the card asks for no further weights, and `decays` if it asks for none.
    EventWritingTask(std::unique_ptr<const EventBuilder> builder, const EventWeights* weights,
                     std::unique_ptr<const GeneratedDecays> decays, const TalliedIntegrands& tallies,
                     Description description);

    bool uses_devices() const override {
        return trials_ || (weights_ != nullptr && weights_->needs_amplitudes()) || builder_->uses_devices();
    }
    std::unique_ptr<Rounds> begin(const Bytes& item) const override;

  private:
    class ItemRounds;

    std::unique_ptr<const EventBuilder> builder_;
    const EventWeights* weights_;
    std::unique_ptr<const GeneratedDecays> decays_;
    Description run_;
    std::optional<TrialTask> trials_;
};

}  // namespace hemera
