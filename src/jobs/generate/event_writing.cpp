#include "jobs/generate/event_writing.hpp"

#include <optional>
#include <tuple>

namespace hemera {

class EventWritingTask::ItemRounds : public Rounds {
  public:
    ItemRounds(const EventWritingTask& task, Item item)
        : task_(task),
          number_(item.first),
          points_(std::move(item.second)),
          building_(std::in_place, *task.builder_, points_,
                    ItemRandom(task.seed_, ItemRandom::Purpose::labelling, number_)) {}

    std::vector<Sweep> next(std::vector<Sweep> done) override {
        if (building_) {
            if (std::vector<Sweep> sweeps = building_->take_sweeps(); !sweeps.empty()) return sweeps;
            finish_building(std::exchange(done, {}));
        }
        return work_ ? work_->next(std::move(done)) : std::vector<Sweep>();
    }

    Bytes result() override {
        std::vector<double> sums(task_.encoder_.run.weights.size());
        if (work_) {
            std::vector<std::vector<double>> ratios = work_->ratios();
            for (std::size_t i = 0; i < events_.size(); ++i) {
                Event& event = events_[i];
                event.weights = std::move(ratios[i]);
                for (std::size_t k = 0; k < event.weights.size(); ++k) {
                    event.weights[k] *= event.weight;
                    sums[k] += event.weights[k];
                }
            }
        }
        Bytes result = pack(sums);
        task_.encoder_.append(result, events_, number_ * events_per_item + 1);
        return result;
    }

  private:
    void finish_building(const std::vector<Sweep>& done) {
        events_ = building_->events(done, task_.total_);
        building_.reset();
        if (task_.weights_ == nullptr) return;
        std::vector<EventWeights::Point> points;
        points.reserve(events_.size());
        for (const Event& event : events_) points.push_back(task_.weights_->locate(event, task_.encoder_.run.energies));
        work_.emplace(*task_.weights_, std::move(points));
    }

    const EventWritingTask& task_;
    std::size_t number_;
    std::vector<UnweightedPoints::Point> points_;
    std::optional<EventBuilder::Work> building_;
    std::vector<Event> events_;
    std::optional<EventWeights::Work> work_;
};

EventWritingTask::EventWritingTask(std::unique_ptr<const EventBuilder> builder, const EventWeights* weights,
                                   std::uint64_t seed, const Bytes& description)
    : builder_(std::move(builder)), weights_(weights), seed_(seed) {
    std::tie(total_, encoder_) = unpack<std::pair<double, EventEncoder>>(description);
}

std::unique_ptr<Rounds> EventWritingTask::begin(const Bytes& item) const {
    return std::make_unique<ItemRounds>(*this, unpack<Item>(item));
}

}  // namespace hemera
