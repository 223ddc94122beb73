#include "jobs/tracks/sample_events.hpp"

#include "core/support/interrupt.hpp"
#include "input/tracking/study_sections.hpp"

namespace hemera {

SampleEvents::SampleEvents(const TrackerCard& card, const std::vector<TableSource>& sources, std::size_t most_events,
                           std::size_t most_bytes, Reporter& reporter)
    : card_(card), most_events_(most_events), most_bytes_(most_bytes), reporter_(reporter), files_(card.files) {
    if (sources.empty()) {
        if (card.entries.find("simulation") == nullptr)
            throw InputError("there are no events. Name their files after the card, or give the card a [simulation].");
        simulation_.emplace(card.tracker, simulation_settings_of(card));
        return;
    }
    std::vector<TableSource> listed = list_event_files(sources);
    for (const TableSource& source : listed) {
        files_.push_back(source.path);
        if (const auto cells = companion_of(source.path, "cells")) files_.push_back(*cells);
    }
    series_.emplace(std::move(listed), card, most_bytes);
}

std::optional<SampleEvent> SampleEvents::next() {
    while (made_ < most_events_) {
        throw_if_interrupted();
        if (simulation_) return simulated(made_++);
        std::optional<FoundEvent> found = series_->next();
        if (!found) break;
        SampleEvent event{made_++, found->name, load_event(*found, card_, level(), most_bytes_)};
        if (found->status == EventStatus::ok) return event;
        skip(event.number, found->fault);
    }
    require_some();
    return std::nullopt;
}

SampleEvent SampleEvents::simulated(std::uint64_t number) const {
    const tracker::SimulatedEvent event = simulation_.value().event(seed_of(card_), number);
    const std::string name = fmt::format("simulated event {}", number);
    NumberTable table(name);
    std::vector<double> values(event.hits.size());
    std::ranges::transform(event.hits, values.begin(), [](const auto& hit) { return static_cast<double>(hit.module); });
    table.add("module", values);
    for (std::size_t axis = 0; const char* coordinate : {"x", "y", "z"}) {
        std::ranges::transform(event.hits, values.begin(), [&](const auto& hit) { return hit.position[axis]; });
        table.add(coordinate, values);
        ++axis;
    }
    return {number, name, input_of(table, nullptr, card_)};
}

void SampleEvents::skip(std::uint64_t number, std::string_view fault) {
    constexpr std::size_t most_reported = 20;
    if (skipped_ == 0) first_fault_ = fault;
    if (skipped_++ < most_reported) reporter_.note(fmt::format("Warning: event {} is left out. {}", number, fault));
}

void SampleEvents::require_some() const {
    if (made_ == 0) throw InputError("{}: there are no events. Is it complete?", files_.back().string());
    if (made_ == skipped_) throw InputError("no event could be reconstructed. {}", first_fault_);
}

double SampleEvents::fraction_done() const {
    return std::max(static_cast<double>(made_) / static_cast<double>(most_events_),
                    series_ ? series_->fraction_read() : 0);
}

}  // namespace hemera
