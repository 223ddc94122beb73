// What the tracking has made of one event, and the interface of everything that takes such events.
#pragma once

#include <algorithm>
#include <array>

#include "jobs/tracks/tracking_chain.hpp"

namespace hemera {

/// The numbers of objects at each stage, in one event or in many.
struct TrackingCounts {
    static constexpr std::array names{"inputs", "bad_words",  "outside_hits", "hits",    "doublets",
                                      "links",  "candidates", "tracks",       "vertices"};

    /// These are in the order of `names`. Inputs are words, pixels or hits, and bad words include bad pixels.
    std::vector<std::uint64_t> values = std::vector<std::uint64_t>(names.size());

    std::uint64_t operator[](std::string_view name) const {
        return values.at(std::ranges::find(names, name) - names.begin());
    }
    TrackingCounts& operator+=(const TrackingCounts& other) {
        std::ranges::transform(values, other.values, values.begin(), std::plus());
        return *this;
    }
    static auto fields(auto& self) { return std::tie(self.values); }
};

/// The counts of an event whose sweep has run and was not refused.
TrackingCounts counts_of(const TrackingChain& chain, const Sweep& sweep, std::uint64_t outside_hits);

struct TrackedEvent {
    /// The event's place in the run, from 0.
    std::uint64_t number = 0;
    /// Its name, file and status.
    FoundEvent source{};
    /// The identifier of each hit, if the input has them. Otherwise a hit is named by its row in the table of hits.
    std::vector<std::uint64_t> hit_ids{};
    TrackingCounts counts{};
    const TrackingChain* chain = nullptr;
    /// The sweep holds the event's input and its tables. It is null unless the status is `ok`.
    const Sweep* sweep = nullptr;

    bool is_ok() const { return sweep != nullptr; }
    EventTable table(std::string_view name) const { return chain->table(*sweep, name); }
    std::uint64_t name_of_hit(double row) const {
        return hit_ids.empty() ? static_cast<std::uint64_t>(row) : hit_ids[static_cast<std::size_t>(row)];
    }
};

/// Takes the events of a run, as a file or a score does. Each rank has its own, and all must have the same identity.
class TrackingOutput {
  public:
    virtual ~TrackingOutput() = default;

    /// A line of text with everything that extract() depends on, besides the card and the event.
    virtual std::string identity() const = 0;
    /// Switches on the tables that extract() needs.
    virtual void ask(tracker::TrackingOptions& /*options*/) const {}
    /// The file that is written, if there is one.
    virtual std::optional<std::filesystem::path> path() const { return std::nullopt; }
    /// Any thread of any rank calls this for each event, whatever its status. The result goes into the journal.
    virtual Bytes extract(const TrackedEvent& event) const = 0;

    /// The leader calls these: take() with each result of extract(), in the order of the events.
    virtual void start() {}
    virtual void take(std::string_view extracted) = 0;
    virtual void finish() {}
};

}  // namespace hemera
