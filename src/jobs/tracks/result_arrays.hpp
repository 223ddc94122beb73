// Collects a table of the tracking's results in memory, with all its digits.
#pragma once

#include "jobs/tracks/result_rows.hpp"

namespace hemera {

/// One column of a table.
struct ResultArray {
    enum class Kind : std::uint8_t {
        /// These have `numbers`.
        real,
        whole,
        /// This has `hits`, whose names a double might round.
        hit,
        /// Row i has numbers[i] of the `hits`.
        hit_list,
    };

    std::string name{};
    Kind kind = Kind::real;
    std::vector<double> numbers{};
    std::vector<std::uint64_t> hits{};

    static auto fields(auto& self) { return std::tie(self.name, self.kind, self.numbers, self.hits); }
};

/// The columns that follow `event`, in any table but that of counts. They are empty unless the event is `ok`.
std::vector<ResultArray> arrays_of(ResultTable table, const TrackedEvent& event);

/// Keeps some tables of all events, and what became of each event.
class ResultArrays : public TrackingOutput {
  public:
    struct Event {
        EventStatus status = EventStatus::ok;
        std::string fault{};
        std::string source{};
        TrackingCounts counts{};

        static auto fields(auto& self) { return std::tie(self.status, self.fault, self.source, self.counts); }
    };

    /// The table of counts must not be among these, since `events` stands for it.
    explicit ResultArrays(const std::vector<ResultTable>& kinds);

    std::string identity() const override { return "arrays"; }
    void ask(tracker::TrackingOptions& options) const override;
    Bytes extract(const TrackedEvent& event) const override;
    void take(std::string_view extracted) override;

    std::vector<Event> events;
    /// Each table has the rows of all events, in order.
    std::vector<std::pair<ResultTable, std::vector<ResultArray>>> tables;
};

}  // namespace hemera
