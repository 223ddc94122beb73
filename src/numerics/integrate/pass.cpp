#include "numerics/integrate/pass.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "numerics/integrate/pass_observer.hpp"

namespace hemera {

namespace {

/// Journals know a stage by this name, so it changes whenever the layout of the results does.
constexpr const char* task_name = "pass with hits";
constexpr const char* observed_task_name = "observed pass";

struct PassItem {
    std::size_t number;
    std::size_t integrand;
    /// Each run becomes one sweep.
    std::vector<ChannelRun> runs;

    static auto fields(auto& self) { return std::tie(self.number, self.integrand, self.runs); }
};

struct PassItemResult {
    std::size_t integrand;
    std::vector<std::pair<SamplerChannel, ChannelSums>> channels{};
    WeightSpectrum spectrum{};
    IrregularPoints irregular{};
    bool has_fault = false;

    static auto fields(auto& self) {
        return std::tie(self.integrand, self.channels, self.spectrum, self.irregular, self.has_fault);
    }
};

void add_to(std::vector<double>& sums, const std::vector<double>& more) {
    sums.resize(std::max(sums.size(), more.size()));
    for (std::size_t i = 0; i < more.size(); ++i) sums[i] += more[i];
}

/// The workers' side of a pass: it turns a work item into sweeps, and their sums into a result.
class PassTask : public SingleRoundTask {
  public:
    PassTask(const TalliedIntegrands& tallies, std::string_view description) : tallies_(tallies) {
        get(description, settings_);
        tallies.set_samplers(description);
        while (recipes_.size() < tallies.integrands().size())
            recipes_.push_back(tallies.recipe(recipes_.size(), settings_));
    }

    std::vector<Sweep> plan(const Bytes& bytes) const override {
        const auto item = unpack<PassItem>(bytes);
        std::vector<Sweep> sweeps;
        for (std::size_t counter = 0; const ChannelRun& run : item.runs) {
            sweeps.push_back(tallies_.new_sweep(item.integrand, recipes_[item.integrand]));
            TalliedIntegrands::add_run(sweeps.back(), run, item.number, counter, settings_);
            counter += run.points;
        }
        return sweeps;
    }

    Bytes finish(const Bytes& bytes, const std::vector<Sweep>& sweeps) const override {
        const auto item = unpack<PassItem>(bytes);
        PassItemResult result{item.integrand};
        for (std::size_t i = 0; i < sweeps.size(); ++i) {
            const SweepSums sums = TalliedIntegrands::read(sweeps[i], settings_, result.spectrum);
            const auto middle = sums.by_bin.begin() + std::ssize(sums.by_bin) / 2;
            if (i == 0 || item.runs[i].channel != item.runs[i - 1].channel)
                result.channels.push_back({item.runs[i].channel, {}});
            result.channels.back().second.add({.points = static_cast<double>(item.runs[i].points),
                                               .sum = sums.sum,
                                               .absolute_sum = sums.absolute_sum,
                                               .squares = sums.squares,
                                               .fourth_powers = sums.fourth_powers,
                                               .squared_differences = sums.squared_differences,
                                               .absolute_by_bin = {sums.by_bin.begin(), middle},
                                               .squares_by_bin = {middle, sums.by_bin.end()},
                                               .hits = sums.hits});
            result.irregular += sums.irregular;
            result.has_fault = result.has_fault || sums.has_fault;
        }
        return pack(result);
    }

    TalliedIntegrands::Purpose purpose() const { return settings_.purpose; }
    std::vector<Recipe>& recipes() { return recipes_; }

  private:
    const TalliedIntegrands& tallies_;
    TalliedIntegrands::Settings settings_{};
    std::vector<Recipe> recipes_;
};

/// A pass whose points the observer sees too. Its description starts with the observer's state, and each of its results
/// ends with the observer's sums.
class ObservedPassTask : public Task {
  public:
    ObservedPassTask(const TalliedIntegrands& tallies, const std::pair<Bytes, Bytes>& description)
        : observer_(*tallies.observer()), pass_(tallies, description.second) {
        tallies.observer()->set_state(description.first);
        for (Recipe& recipe : pass_.recipes()) {
            own_sums_.push_back(recipe.sums());
            observer_.amend(recipe, own_sums_.size() - 1, pass_.purpose());
        }
    }

    std::unique_ptr<Rounds> begin(const Bytes& item) const override { return std::make_unique<Work>(*this, item); }

  private:
    class Work : public Rounds {
      public:
        Work(const ObservedPassTask& task, const Bytes& item) : task_(task), item_(item) {}

        std::vector<Sweep> next(std::vector<Sweep> done) override {
            if (observing_) return observing_->next(std::move(done));
            if (done.empty()) return task_.pass_.plan(item_);
            const auto item = unpack<PassItem>(item_);
            const std::size_t own = task_.own_sums_[item.integrand];
            std::vector<PassObserver::Seen> seen;
            for (Sweep& sweep : done) {
                seen.push_back({.sums = {sweep.sums.begin() + static_cast<std::ptrdiff_t>(own), sweep.sums.end()},
                                .rows = std::move(sweep.rows),
                                .factor = item.runs[seen.size()].spectrum_factor});
                sweep.sums.resize(own);
            }
            own_result_ = task_.pass_.finish(item_, done);
            observing_ = task_.observer_.begin(item.integrand, std::move(seen), task_.pass_.purpose());
            return observing_->next({});
        }

        Bytes result() override { return own_result_ + observing_->result(); }

      private:
        const ObservedPassTask& task_;
        const Bytes& item_;
        Bytes own_result_;
        std::unique_ptr<Rounds> observing_;
    };

    const PassObserver& observer_;
    PassTask pass_;
    /// For each integrand, the number of sums before the observer's.
    std::vector<std::size_t> own_sums_;
};

/// The first rank's side of a pass: it cuts the strata into work items, and adds up their results.
class PassSchedule {
  public:
    PassSchedule(const Integrands& integrands, const TalliedIntegrands::Settings& settings,
                 const std::function<void(double)>& progress)
        : integrands_(integrands),
          progress_(progress),
          per_stratum_(settings.purpose == TalliedIntegrands::Purpose::regular_grid ? 1 : 2) {
        for (Integrand* integrand : integrands) {
            Sampler& sampler = integrand->sampler();
            std::vector<std::size_t>& counts = points_.emplace_back();
            for (const SamplerChannel channel : sampler.all_channels()) {
                const std::span<const double> strata = sampler.strata(channel);
                const double count =
                    std::accumulate(strata.begin(), strata.end(), static_cast<double>(per_stratum_), std::multiplies());
                counts.push_back(static_cast<std::size_t>(count));
                result_.points += count;
                total_cost_ += count * integrand->cost();
            }
            result_.channels.emplace_back(sampler.channels());
        }
    }

    PassResult run(Dispatcher& dispatcher, const std::string& task, Bytes description) && {
        dispatcher.run({task, std::move(description), [&] { return next_item(); },
                        [&](const Bytes& done) { return take(unpack<PassItemResult>(done)); },
                        [&] { return pack(result_); },
                        [&](const Bytes& summary) { result_ = unpack<PassResult>(summary); }});
        return std::move(result_);
    }

    PassResult run(Dispatcher& dispatcher, const std::string& task, const Bytes& description,
                   PassObserver& observer) && {
        std::vector<double> sums;
        const auto take_both = [&](const Bytes& done) {
            const auto [own, observed] = unpack<std::pair<PassItemResult, std::vector<double>>>(done);
            add_to(sums, observed);
            return take(own);
        };
        dispatcher.run({task, pack(observer.state(), description), [&] { return next_item(); }, take_both,
                        [&] { return pack(result_, sums); },
                        [&](const Bytes& summary) {
                            std::tie(result_, sums) = unpack<std::pair<PassResult, std::vector<double>>>(summary);
                        }});
        observer.take(sums, result_.points);
        return std::move(result_);
    }

  private:
    std::optional<Bytes> next_item() {
        while (integrand_ < integrands_.size() && !find_channel_with_points()) {
            channel_ = SamplerChannel(0);
            ++integrand_;
        }
        if (integrand_ == integrands_.size()) return std::nullopt;
        Integrand& integrand = *integrands_[integrand_];
        PassItem item{items_++, integrand_, {}};
        const std::vector<std::size_t>& counts = points_[integrand_];
        for (std::size_t room = points_per_item(integrand.cost(), total_cost_ / integrand.cost());
             room > 0 && find_channel_with_points();) {
            const std::size_t points = std::min({room, counts[channel_] - started_, Sweep::most_points});
            item.runs.push_back({.channel = channel_,
                                 .points = points,
                                 .first_stratum = started_ / per_stratum_,
                                 .value_factor = integrand.sampler().weights()[channel_],
                                 .spectrum_factor = result_.points / static_cast<double>(counts[channel_])});
            room -= points;
            started_ += points;
            if (started_ < counts[channel_]) continue;
            started_ = 0;
            ++channel_;
        }
        return pack(item);
    }

    /// Skips the current integrand's channels that have no points, and says whether any channel is left.
    bool find_channel_with_points() {
        const std::vector<std::size_t>& counts = points_[integrand_];
        while (channel_ < counts.size() && counts[channel_] == 0) ++channel_;
        return channel_ < counts.size();
    }

    bool take(const PassItemResult& done) {
        const Integrand& integrand = *integrands_.at(done.integrand);
        if (done.has_fault) integrand.throw_fault();
        for (const auto& [channel, sums] : done.channels) {
            result_.channels[done.integrand].at(channel).add(sums);
            spent_ += sums.points * integrand.cost();
        }
        result_.spectrum.add(done.spectrum);
        result_.irregular += done.irregular;
        progress_(spent_ / total_cost_);
        return true;
    }

    const Integrands& integrands_;
    const std::function<void(double)>& progress_;
    std::size_t per_stratum_;
    ByChannel<std::size_t> points_;
    double total_cost_ = 0;
    double spent_ = 0;
    PassResult result_;

    std::size_t items_ = 0;
    std::size_t integrand_ = 0;
    SamplerChannel channel_;
    /// The number of this channel's points that are in earlier items.
    std::size_t started_ = 0;
};

}  // namespace

void ChannelSums::add(const ChannelSums& other) {
    points += other.points;
    sum += other.sum;
    absolute_sum += other.absolute_sum;
    squares += other.squares;
    fourth_powers += other.fourth_powers;
    squared_differences += other.squared_differences;
    hits += other.hits;
    add_to(absolute_by_bin, other.absolute_by_bin);
    add_to(squares_by_bin, other.squares_by_bin);
}

Estimate PassResult::estimate(std::size_t integrand) const {
    Estimate total;
    for (const ChannelSums& sums : channels[integrand]) total += sums.estimate();
    return total;
}

Estimate PassResult::estimate() const {
    Estimate total;
    for (std::size_t integrand = 0; integrand < channels.size(); ++integrand) total += estimate(integrand);
    return total;
}

double PassResult::hits() const {
    double total = 0;
    for (const ChannelSums& sums : channels | std::views::join) total += sums.hits;
    return total;
}

double PassResult::absolute_integral() const {
    double total = 0;
    for (const ChannelSums& sums : channels | std::views::join) total += sums.absolute_sum / sums.points;
    return total;
}

void define_passes(const TalliedIntegrands& tallies, Dispatcher& dispatcher) {
    dispatcher.define(task_name + tallies.name(), [&tallies](const Bytes& description) {
        return std::make_unique<PassTask>(tallies, description);
    });
    dispatcher.define(observed_task_name + tallies.name(), [&tallies](const Bytes& description) {
        return std::make_unique<ObservedPassTask>(tallies, unpack<std::pair<Bytes, Bytes>>(description));
    });
}

PassResult run_pass(const TalliedIntegrands& tallies, const TalliedIntegrands::Settings& settings,
                    Dispatcher& dispatcher, const std::function<void(double)>& progress) {
    PassSchedule schedule(tallies.integrands(), settings, progress);
    Bytes description = pack(settings) + tallies.samplers();
    if (PassObserver* const observer = tallies.observer(); observer != nullptr && observer->observes(settings.purpose))
        return std::move(schedule).run(dispatcher, observed_task_name + tallies.name(), description, *observer);
    return std::move(schedule).run(dispatcher, task_name + tallies.name(), std::move(description));
}

}  // namespace hemera
