#include "jobs/tracks/tracking_task.hpp"

namespace hemera {

namespace {

struct TrackingSetup {
    const TrackerCard& card;
    const TrackingChain& chain;
    const std::vector<TrackingOutput*>& outputs;
};

class TrackingRounds : public Rounds {
  public:
    TrackingRounds(const TrackingSetup& setup, TrackingItem item) : setup_(setup), digest_(item.digest) {
        const TrackingChain& chain = setup.chain;
        for (FoundEvent& found : item.events) {
            TrackingInput input = load_event(found, setup.card, chain.options().input, chain.recipe().most_list_bytes);
            if (found.status == EventStatus::ok) planned_.push_back(chain.sweep_of(std::move(input.arrays)));
            outside_hits_.push_back(input.outside_hits);
            events_.push_back({.number = item.first_event + events_.size(),
                               .source = std::move(found),
                               .hit_ids = std::move(input.hit_ids),
                               .chain = &chain});
        }
    }

    std::vector<Sweep> next(std::vector<Sweep> done) override {
        done_ = std::move(done);
        return std::exchange(planned_, {});
    }

    Bytes result() override {
        Bytes bytes = pack(digest_);
        auto sweep = done_.cbegin();
        for (auto outside = outside_hits_.cbegin(); TrackedEvent& event : events_) {
            if (event.source.status == EventStatus::ok) complete(event, *sweep++, *outside);
            ++outside;
            put(bytes, EventSummary{{event.number, event.source.status, event.source.fault}, event.counts});
            for (const TrackingOutput* output : setup_.outputs) put(bytes, output->extract(event));
        }
        return bytes;
    }

  private:
    void complete(TrackedEvent& event, const Sweep& sweep, std::uint64_t outside_hits) const {
        if (sweep.refused_step) return event.source.fail(setup_.chain.refusal(sweep, event.source.name));
        event.sweep = &sweep;
        event.counts = counts_of(setup_.chain, sweep, outside_hits);
    }

    const TrackingSetup& setup_;
    std::uint32_t digest_;
    std::vector<TrackedEvent> events_;
    std::vector<std::uint64_t> outside_hits_;
    /// There is a sweep for each event that could be loaded.
    std::vector<Sweep> planned_;
    std::vector<Sweep> done_;
};

class TrackingTask : public Task {
  public:
    explicit TrackingTask(const TrackingSetup& setup) : setup_(setup) {}

    std::unique_ptr<Rounds> begin(const Bytes& item) const override {
        return std::make_unique<TrackingRounds>(setup_, unpack<TrackingItem>(item));
    }

  private:
    TrackingSetup setup_;
};

}  // namespace

std::unique_ptr<Task> make_tracking_task(const TrackerCard& card, const TrackingChain& chain,
                                         const std::vector<TrackingOutput*>& outputs) {
    return std::make_unique<TrackingTask>(TrackingSetup{card, chain, outputs});
}

}  // namespace hemera
