// Goes through the events of many files or tables in order. It does as little as it can with each, and leaves the rest
// to load_event(), which any thread of any rank may call.
#pragma once

#include <memory>

#include "input/tracking/event_tables.hpp"

namespace hemera {

enum class EventStatus : std::uint8_t { ok, damaged, too_large };

std::string_view name_of(EventStatus status);

/// An event on its way to a worker.
struct FoundEvent {
    /// What `content` holds: the event's bytes in a raw file, a packed TrackingInput, or the state of the file `path`.
    enum class Form : std::uint8_t { raw, input, file };

    /// The event's place in the input, for messages.
    std::string name{};
    std::string path{};
    Form form = Form::raw;
    std::string content{};
    EventStatus status = EventStatus::ok;
    /// Why the status is not `ok`, in whole sentences.
    std::string fault{};
    /// The value of the table's column `event`. It does not go to the worker.
    std::optional<std::uint64_t> number_in_table{};

    /// Sets the status and the fault for an error in reading the event.
    void fail(const InputError& error);
    static auto fields(auto& self) {
        return std::tie(self.name, self.path, self.form, self.content, self.status, self.fault);
    }
};

/// The event of raw bytes that must be exactly one. It is an InputError if the card cannot read raw words.
FoundEvent event_of_bytes(const std::string& name, std::string_view bytes, const TrackerCard& card);

/// The events of one file or table.
class EventFile {
  public:
    virtual ~EventFile() = default;
    virtual tracker::InputLevel level() const = 0;
    virtual std::optional<FoundEvent> next() = 0;
    virtual double fraction_read() const = 0;
};

/// Replaces each folder by the files of events in it, in the order of their names. A missing file is an InputError.
std::vector<TableSource> list_event_files(const std::vector<TableSource>& given);

class EventSeries {
  public:
    /// The card must outlive the series. A table of one event may take `most_bytes`. It is an InputError if none of the
    /// first files can be opened.
    EventSeries(std::vector<TableSource> files, const TrackerCard& card, std::size_t most_bytes);

    /// What all events consist of. It is an InputError if a later file holds something else.
    tracker::InputLevel level() const { return level_; }
    std::optional<FoundEvent> next();
    double fraction_read() const;

  private:
    std::unique_ptr<EventFile> open(const TableSource& source, bool may_trust_name) const;

    std::vector<TableSource> files_;
    const TrackerCard& card_;
    std::size_t most_bytes_;
    tracker::InputLevel level_ = tracker::InputLevel::words;
    /// The file that is being read, or is to be opened next if `open_` is null.
    std::size_t place_ = 0;
    std::unique_ptr<EventFile> open_;
};

/// Reads the rest of an event, and frees its content. If that fails, the event gets a status and the result is empty.
TrackingInput load_event(FoundEvent& event, const TrackerCard& card, tracker::InputLevel level, std::size_t most_bytes);

}  // namespace hemera
