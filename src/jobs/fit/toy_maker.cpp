#include "jobs/fit/toy_maker.hpp"

#include <algorithm>
#include <numeric>

#include "core/support/interrupt.hpp"
#include "jobs/fit/poisson.hpp"

namespace hemera {

namespace {

constexpr double max_toy_events = 1e9;
/// This many trial points look for the density's maximum before the first toy is made.
constexpr double fewest_tries = 1e6;
constexpr double most_tries_an_event = 1e6;
constexpr std::size_t tries_at_once = 1024;

}  // namespace

ToyMaker::ToyMaker(const SampleModel& model, const Numbers& parameters, std::vector<Numbers> examples,
                   std::optional<std::size_t> events)
    : model_(model),
      points_(model, parameters, Proposal(model, parameters), model.density->observables, tries_at_once),
      examples_(std::move(examples)),
      mean_events_(model.is_extended ? model.expected_events(parameters) : static_cast<double>(events.value_or(0))) {
    const Entry& name = *model.card.density;
    if (!model.weight_columns.empty())
        name.fail("no density of matrix-element weights, to make toys; use generate and smear");
    if (examples_.empty() && model.columns.size() > model.density->observables.size())
        name.fail("given data, to make toys: it uses a column that it does not describe");
    if (model.is_extended && model.card.weight) name.fail("without weights, to make extended toys");
    if (!model.is_extended && !events) name.fail("extended, or else given data or --events, to make toys");
    if (!(mean_events_ > 0 && mean_events_ <= max_toy_events))
        name.fail("one that expects up to 1e9 events, to make toys");
    for (ItemRandom random(0, ItemRandom::Purpose::toys, 0); tries_ < fewest_tries;) {
        std::vector columns(model.columns.size(), Numbers(tries_at_once));
        fill(columns, static_cast<std::size_t>(successes_), random);
    }
    first_ceiling_ = ceiling_;
}

void ToyMaker::make(ItemRandom& random, SampleData& data) {
    const auto events =
        static_cast<std::size_t>(model_.is_extended ? poisson_number(mean_events_, random) : mean_events_);
    ceiling_ = first_ceiling_;
    data.clear();
    while (data.entry_counts.kept < events) {
        std::vector<std::uint32_t> rows(
            std::min<std::size_t>(events - data.entry_counts.kept, SampleData::entries_per_block));
        std::iota(rows.begin(), rows.end(), 0);
        std::vector columns(data.columns(), Numbers(rows.size(), 1));
        std::vector<const Numbers*> filled;
        std::ranges::transform(columns, std::back_inserter(filled), [](const Numbers& column) { return &column; });
        if (fill(columns, data.entry_counts.kept, random)) {
            data.add_block(filled, rows);
        } else {
            data.clear();
        }
    }
}

/// Each event keeps its example, which supplies the columns that the density does not describe, until one of its trials
/// is accepted. When few events are left, each gets several trials at once.
bool ToyMaker::fill(std::vector<Numbers>& columns, std::size_t first_example, ItemRandom& random) {
    std::vector<std::size_t> waiting(columns[0].size());
    std::iota(waiting.begin(), waiting.end(), 0);
    std::vector<bool> is_done(waiting.size());
    while (!waiting.empty()) {
        throw_if_interrupted();
        const std::span batch = std::span(waiting).last(std::min(waiting.size(), tries_at_once));
        for (std::size_t column = 0; column < model_.columns.size(); ++column) {
            const bool is_drawn = model_.density->observables.contains(column);
            for (std::size_t i = 0; i < tries_at_once; ++i)
                points_.input(column)[i] =
                    is_drawn ? random()
                             : examples_[(first_example + batch[i % batch.size()]) % examples_.size()][column];
        }
        points_.evaluate();
        tries_ += tries_at_once;
        const std::span densities(points_.density(), tries_at_once);
        if (const auto bad = std::ranges::find_if(densities, [](double x) { return !(x >= 0 && std::isfinite(x)); });
            bad != densities.end()) {
            throw InputError(
                "{}: the density is {} at {}, so it has no toys. Change the parameters or the range.",
                model_.card.density->place(), *bad < 0 ? "negative" : "not defined",
                event_text(
                    model_, [&](std::size_t column) { return points_.values(column)[bad - densities.begin()]; }));
        }
        if (tries_ > most_tries_an_event * (successes_ + 10))
            model_.card.density->fail(
                "less narrow, or of narrower ranges, to make toys: a million tries give no event");
        if (const double highest = std::ranges::max(densities); highest > ceiling_) {
            ceiling_ = 1.1 * highest;
            return false;
        }
        for (std::size_t i = 0; i < tries_at_once; ++i) {
            const std::size_t event = batch[i % batch.size()];
            if (is_done[event] || densities[i] <= ceiling_ * random()) continue;
            is_done[event] = true;
            ++successes_;
            for (std::size_t column = 0; column < model_.columns.size(); ++column)
                columns[column][event] = points_.values(column)[i];
        }
        waiting.resize(waiting.size() -
                       std::ranges::remove_if(batch, [&](std::size_t event) { return is_done[event]; }).size());
    }
    return true;
}

}  // namespace hemera
