#include "integrate/pass.hpp"

#include <algorithm>
#include <numeric>

namespace hemera {

namespace {

using Purpose = PassSettings::Purpose;

struct Item {
    std::uint32_t number;
    std::size_t integrand;
    std::vector<Segment> segments;
};

struct ItemResult {
    Item item;
    std::vector<ChannelSums> sums;
    WeightSpectrum spectrum{};
    std::size_t non_finite = 0;
};

void add_to(std::vector<double>& sums, const std::vector<double>& more) {
    sums.resize(std::max(sums.size(), more.size()));
    for (std::size_t i = 0; i < more.size(); ++i) sums[i] += more[i];
}

class Pass {
  public:
    Pass(const Integrands& integrands, const PassSettings& settings)
        : integrands_(integrands),
          settings_(settings),
          per_stratum_(settings.purpose == Purpose::regular_grid ? 1 : 2) {
        for (Integrand* integrand : integrands) {
            Sampler& sampler = integrand->sampler();
            std::vector<std::size_t>& counts = points_.emplace_back();
            for (std::size_t channel = 0; channel < sampler.channels(); ++channel) {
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

    PassResult run(const Dispatcher& dispatcher) && {
        dispatcher.stream([&] { return next_item(); }, [&](const Item& item) { return evaluate(item); },
                          [&](const ItemResult& done) { return take(done); });
        return std::move(result_);
    }

  private:
    std::optional<Item> next_item() {
        if (integrand_ == integrands_.size()) return std::nullopt;
        Item item{items_++, integrand_, {}};
        const std::vector<std::size_t>& counts = points_[integrand_];
        for (std::size_t room = points_per_item(integrands_[integrand_]->cost());
             room > 0 && channel_ < counts.size();) {
            const std::size_t points = std::min(room, counts[channel_] - started_);
            item.segments.push_back({channel_, points, started_ / per_stratum_, per_stratum_});
            room -= points;
            started_ += points;
            if (started_ < counts[channel_]) continue;
            started_ = 0;
            ++channel_;
        }
        if (channel_ == counts.size()) {
            channel_ = 0;
            ++integrand_;
        }
        return item;
    }

    ItemResult evaluate(const Item& item) const {
        Integrand& integrand = *integrands_[item.integrand];
        const std::size_t dimensions = settings_.purpose == Purpose::adapt ? integrand.sampler().dimensions() : 0;
        const std::vector<double>& channel_weights = integrand.sampler().weights();
        ItemResult done{item, std::vector<ChannelSums>(item.segments.size())};
        std::vector<std::vector<double>> differences;
        for (ChannelSums& sums : done.sums) {
            const std::size_t points = item.segments[differences.size()].points;
            sums.points = static_cast<double>(points);
            sums.absolute_by_bin.resize(dimensions * Sampler::bins);
            sums.squares_by_bin.resize(dimensions * Sampler::bins);
            differences.emplace_back(points / 2 + 1);
        }
        const auto visit = [&](const Batch& batch, std::size_t point, std::size_t segment, std::size_t place) {
            const std::size_t channel = item.segments[segment].channel;
            const double weight = batch[SampleColumns::weight][point] * channel_weights[channel];
            const double size = std::abs(weight);
            ChannelSums& sums = done.sums[segment];
            sums.sum += weight;
            sums.absolute_sum += size;
            sums.squares += size * size;
            sums.fourth_powers += size * size * size * size;
            differences[segment][place / 2] += place % 2 == 0 ? weight : -weight;
            if (size > 0)
                done.spectrum.add(size * result_.points / static_cast<double>(points_[item.integrand][channel]));
            for (std::size_t i = 0; i < dimensions; ++i) {
                const std::size_t bin =
                    i * Sampler::bins + static_cast<std::size_t>(batch[SampleColumns::bins + i][point]);
                sums.absolute_by_bin[bin] += size;
                sums.squares_by_bin[bin] += size * size;
            }
        };
        const Launch launch{{settings_.seed, settings_.phase, item.number}, settings_.purpose == Purpose::regular_grid};
        done.non_finite = evaluate_segments(integrand, item.segments, launch, 0, visit);
        for (std::size_t i = 0; i < done.sums.size(); ++i) {
            for (const double difference : differences[i]) done.sums[i].squared_differences += difference * difference;
        }
        return done;
    }

    bool take(const ItemResult& done) {
        for (std::size_t i = 0; i < done.sums.size(); ++i) {
            result_.channels[done.item.integrand][done.item.segments[i].channel].add(done.sums[i]);
            spent_ += done.sums[i].points * integrands_[done.item.integrand]->cost();
        }
        result_.spectrum.add(done.spectrum);
        result_.non_finite += done.non_finite;
        settings_.progress(spent_ / total_cost_);
        return true;
    }

    const Integrands& integrands_;
    const PassSettings& settings_;
    std::size_t per_stratum_;
    ByChannel<std::size_t> points_;
    double total_cost_ = 0;
    double spent_ = 0;
    PassResult result_;

    std::uint32_t items_ = 0;
    std::size_t integrand_ = 0;
    std::size_t channel_ = 0;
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

std::size_t points_per_item(double cost) {
    constexpr double operations_per_item = 5e7;
    constexpr std::size_t multiple = 64;
    return multiple * static_cast<std::size_t>(std::clamp(operations_per_item / cost / multiple, 1.0, 128.0));
}

PassResult run_pass(const Integrands& integrands, const PassSettings& settings, const Dispatcher& dispatcher) {
    return Pass(integrands, settings).run(dispatcher);
}

}  // namespace hemera
