#include "jobs/generate/event_writing.hpp"

#include <optional>
#include <utility>

namespace hemera {

class EventWritingTask::ItemRounds : public Rounds {
  public:
    ItemRounds(const EventWritingTask& task, Item item) : task_(task), item_(std::move(item)) {
        if (item_.fresh_points == 0) {
            start_building();
        } else {
            fresh_.emplace(task.trials_.value(), task.run_.settled, item_.number, item_.fresh_points);
        }
    }

    std::vector<Sweep> next(std::vector<Sweep> done) override {
        if (fresh_) {
            if (std::vector<Sweep> sweeps = fresh_->next(std::exchange(done, {})); !sweeps.empty()) return sweeps;
            item_.points = fresh_->take_points();
            counts_ = fresh_->counts();
            fresh_.reset();
            start_building();
        }
        if (building_) {
            if (std::vector<Sweep> sweeps = building_->take_sweeps(); !sweeps.empty()) return sweeps;
            finish_building(std::exchange(done, {}));
        }
        return work_ ? work_->next(std::move(done)) : std::vector<Sweep>();
    }

    Bytes result() override {
        const DecayOverweights decay_overweights = decay();
        std::vector<double> sums(task_.run_.encoder.run.weights.size());
        if (work_) {
            sums.push_back(0);
            std::vector<std::vector<double>> ratios = work_->ratios();
            for (std::size_t i = 0; i < events_.size(); ++i) {
                Event& event = events_[i];
                event.weights = std::move(ratios[i]);
                sums.back() += event.weight;
                for (std::size_t k = 0; k < event.weights.size(); ++k) {
                    event.weights[k] *= event.weight;
                    sums[k] += event.weights[k];
                }
            }
        }
        Bytes result = pack(events_.size(), sums, counts_, decay_overweights);
        const std::uint64_t seed = task_.run_.settled.plan.settings.seed;
        task_.run_.options.apply(events_, ItemRandom(seed, ItemRandom::Purpose::lifetimes, item_.number));
        task_.run_.encoder.append(result, events_, item_.events_before + 1);
        return result;
    }

  private:
    void start_building() {
        const std::uint64_t seed = task_.run_.settled.plan.settings.seed;
        building_.emplace(*task_.builder_, item_.points,
                          ItemRandom(seed, ItemRandom::Purpose::labelling, item_.number));
    }

    void finish_building(const std::vector<Sweep>& done) {
        events_ = building_->events(done, task_.run_.total);
        building_.reset();
        if (task_.weights_ == nullptr) return;
        std::vector<EventWeights::Point> points;
        points.reserve(events_.size());
        for (const Event& event : events_) points.push_back(task_.weights_->locate(event));
        work_.emplace(*task_.weights_, std::move(points));
    }

    /// The further weights are those of the production, and have been located by now.
    DecayOverweights decay() {
        if (task_.decays_ == nullptr) return {};
        return task_.decays_->decay(events_, item_.points, task_.run_.settled.plan.settings.seed, item_.number);
    }

    const EventWritingTask& task_;
    Item item_;
    std::optional<FreshPoints> fresh_;
    FreshCounts counts_;
    std::optional<EventBuilder::Work> building_;
    std::vector<Event> events_;
    std::optional<EventWeights::Work> work_;
};

EventWritingTask::EventWritingTask(std::unique_ptr<const EventBuilder> builder, const EventWeights* weights,
                                   std::unique_ptr<const GeneratedDecays> decays, const TalliedIntegrands& tallies,
                                   Description description)
    : builder_(std::move(builder)), weights_(weights), decays_(std::move(decays)), run_(std::move(description)) {
    if (!run_.samplers.empty()) trials_.emplace(tallies, pack(run_.settled.plan) + run_.samplers);
}

EventWritingTask::Result::Result(std::string_view packed) : block(packed) {
    get(block, events);
    get(block, sums);
    get(block, counts);
    get(block, decay_overweights);
}

std::unique_ptr<Rounds> EventWritingTask::begin(const Bytes& item) const {
    return std::make_unique<ItemRounds>(*this, unpack<Item>(item));
}

}  // namespace hemera
