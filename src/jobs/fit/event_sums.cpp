#include "jobs/fit/event_sums.hpp"

#include <algorithm>
#include <bit>
#include <mutex>

#include "jit/ir/derivative.hpp"
#include "jit/ir/layout.hpp"
#include "jobs/fit/bin_likelihood.hpp"

namespace hemera {

namespace {

/// The columns of the kernel that sums. The device fills `place`, and copies the given values of a run into `start`,
/// `events` and `shared`. runtime/device/sweep.hpp explains runs and their given values.
struct SumColumns : Layout {
    SumColumns(std::size_t shared_values, std::size_t sum_count)
        : shared(columns(Reals(shared_values))), sums(columns(Reals(sum_count))) {}

    /// The number of given values of a run.
    std::size_t given() const { return sums.first().index() - start.index(); }

    Column place = column();
    /// The index in the sample's table at which the run's events start, and the number of those events.
    Column start = column();
    Column events = column();
    Columns<Reals> shared;
    Columns<Reals> sums;
};

/// If the density is cheap, one point takes several events, up to about this many operations. The tallies then cost
/// little beside the density.
constexpr std::size_t operations_per_point = 2400;
constexpr std::size_t most_events_per_point = 64;

}  // namespace

EventSums::EventSums(const SampleModel& model, const SampleData& data, Dispatcher* dispatcher)
    : model_(model), data_(data), dispatcher_(dispatcher) {
    if (dispatcher == nullptr) queues_.push_back(model.host.make_queue());
    for (Device* device : dispatcher != nullptr ? dispatcher->devices() : std::vector<Device*>()) {
        if (device->compute_units() > 0) queues_.push_back(device->make_queue());
    }
    if (!data.blocks.empty()) recipes_of(Summand::value_and_slopes);
}

std::size_t EventSums::count_of(Summand summand) const {
    const auto slopes = static_cast<std::size_t>(std::ranges::count(model_.varies, true));
    return summand == Summand::value_and_slopes ? 1 + slopes : slopes * (slopes + 1) / 2;
}

Real EventSums::term_of(Summand summand, const Reals& shared, const Reals& row, Mask exists) const {
    if (data_.binning) {
        Scope scope = model_.scope(shared, Reals(model_.columns.size()));
        const BinTerm term = bin_term(model_, *data_.binning, scope, BinRow<Real>::of(model_, row));
        return select(exists, summand == Summand::value_and_slopes ? term.log_likelihood : term.score, 0);
    }
    const Real weight = select(exists, row.size() > model_.columns.size() ? row.back() : 1, 0);
    Scope scope = model_.scope(shared, row);
    return weight * model_.log_likelihood(scope);
}

jit::Kernel EventSums::trace(Summand summand, std::size_t events_per_point) const {
    constexpr std::size_t group = SampleData::group;
    const SumColumns columns(model_.varies.size(), count_of(summand));
    return jit::trace([&] {
        const Reals shared = columns.shared.read();
        Reals variables;
        for (std::size_t k = 0; k < shared.size(); ++k) {
            if (model_.varies[k]) variables.push_back(shared[k]);
        }
        const Real place = columns.place.read();
        // Neighbouring points take the neighbouring events of one group, so a SIMD vector loads them together.
        const Real groups_before = floor(place * (1.0 / group));
        const Mask exists = events_per_point > 1 ? Mask(true) : place < columns.events.read();
        const Integer index =
            to_integer(columns.start.read() + place +
                       groups_before * static_cast<double>(group * (events_per_point * data_.columns() - 1)));
        Reals sums(count_of(summand));
        // The kernel computes the last term of a sum first. Adding the events backwards therefore reads memory
        // forwards, which is fastest.
        for (std::size_t i = events_per_point; i-- > 0;) {
            Reals event;
            for (std::size_t column = 0; column < data_.columns(); ++column)
                event.push_back(stream(data_.table(), index, (i * data_.columns() + column) * group));
            const Real term = term_of(summand, shared, event, exists);
            const Reals slopes = jit::gradient(term, variables);
            auto sum = sums.begin();
            if (summand == Summand::value_and_slopes) *sum++ += term;
            for (std::size_t a = 0; a < slopes.size(); ++a) {
                if (summand == Summand::value_and_slopes) *sum++ += slopes[a];
                for (std::size_t b = 0; b <= a && summand == Summand::slope_products; ++b)
                    *sum++ += slopes[a] * slopes[b];
            }
        }
        columns.sums.write(sums);
    });
}

const EventSums::Recipes& EventSums::recipes_of(Summand summand) {
    if (const auto known = recipes_.find(summand); known != recipes_.end()) return known->second;
    std::vector kernels{trace(summand, 1)};
    const std::size_t events_per_point = std::bit_floor(
        std::clamp<std::size_t>(operations_per_point / (1 + kernels[0].operations), 1, most_events_per_point));
    if (events_per_point > 1) kernels.push_back(trace(summand, events_per_point));
    const Programs programs = load_in_turn([&] {
        return dispatcher_ != nullptr ? dispatcher_->load(std::move(kernels)) : model_.host.load(std::move(kernels));
    });
    const SumColumns columns(model_.varies.size(), count_of(summand));
    Recipe recipe{.columns = columns.size(), .given = columns.given(), .programs = {programs[0]}};
    for (std::size_t i = 0; i < columns.sums.size(); ++i) recipe.tallies.push_back({.column = columns.sums[i]});
    Recipes& recipes = recipes_.emplace(summand, Recipes{events_per_point, recipe, recipe}).first->second;
    recipes.bulk.programs = {programs.back()};
    return recipes;
}

std::vector<ExactSum> EventSums::run(Summand summand, const std::vector<Numbers>& sets, EventSet event_set) {
    std::vector<ExactSum> totals(sets.size() * count_of(summand));
    if (data_.blocks.empty() || sets.empty()) return totals;
    const Recipes& recipes = recipes_of(summand);
    std::mutex adding;
    const auto run_blocks = [&](std::size_t first, std::size_t end, Queue& queue) {
        std::vector<Sweep> sweeps;
        const auto add_sweeps = [&](const Recipe& recipe, std::size_t start, std::size_t events, std::size_t points) {
            for (const Numbers& shared : std::span(sets).first(events > 0 ? sets.size() : 0)) {
                Numbers given{static_cast<double>(start), static_cast<double>(events)};
                given.insert(given.end(), shared.begin(), shared.end());
                sweeps.emplace_back(Sweep{&recipe}).add_run(points, given);
            }
        };
        for (const SampleData::Block& block : std::span(data_.blocks).subspan(first, end - first)) {
            const std::size_t events = block.events_in(data_.binning ? EventSet::all : event_set);
            const std::size_t rest = events % (SampleData::group * recipes.events_per_point);
            add_sweeps(recipes.bulk, block.start, events - rest, (events - rest) / recipes.events_per_point);
            add_sweeps(recipes.rest, block.start + (events - rest) * data_.columns(), rest,
                       (rest + SampleData::group - 1) / SampleData::group * SampleData::group);
        }
        Sweeps all;
        for (Sweep& sweep : sweeps) all.push_back(&sweep);
        queue.run_and_wait(all);
        const std::scoped_lock lock(adding);
        for (std::size_t i = 0; const Sweep& sweep : sweeps) {
            for (const double sum : sweep.sums) totals[i++ % totals.size()] += sum;
        }
    };
    const std::size_t blocks = data_.blocks.size();
    if (dispatcher_ == nullptr) {
        run_blocks(0, blocks, *queues_[0]);
    } else if (const std::size_t count = queues_.size(); count > 0) {
        dispatcher_->team().for_each(
            count, [&](std::size_t i) { run_blocks(blocks * i / count, blocks * (i + 1) / count, *queues_[i]); });
    } else {
        dispatcher_->team().for_ranges(blocks, [&](std::size_t first, std::size_t end) {
            run_blocks(first, end, *dispatcher_->devices()[0]->make_queue());
        });
    }
    return totals;
}

}  // namespace hemera
