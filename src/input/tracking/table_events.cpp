#include "input/tracking/table_events.hpp"

#include "core/support/bytes.hpp"

namespace hemera {

namespace {

/// Looks at the rows as far as they can be read.
bool is_in_order_of(const std::string& column, const TableSource& source) {
    std::uint64_t last = 0;
    try {
        for (NumberReader reader(source, {}, {column}, 0); reader.next();) {
            const std::uint64_t number = reader.identifier(column).value_or(last);
            if (number < std::exchange(last, number)) return false;
        }
    } catch (const InputError&) {
        return true;
    }
    return true;
}

class TableEvents : public EventFile {
  public:
    TableEvents(const TableSource& source, const TrackerCard& card, std::size_t most_bytes)
        : path_(source.path),
          card_(card),
          reader_(open_event_rows(source, most_bytes)),
          level_(level_of(reader_.columns(), card)) {
        for (const char* name : {"event_id", "event"}) {
            if (reader_.columns().has(name)) event_column_ = name;
        }
        if (reader_.has_lists()) {
            event_column_ = "entry";
        } else if (!event_column_.empty()) {
            is_ordered_ = !can_be_read_twice(source) || is_in_order_of(event_column_, source);
        } else {
            is_left_to_worker_ = !source.memory && can_be_read_twice(source);
            if (!is_left_to_worker_) event_numbered(0);
        }
    }

    tracker::InputLevel level() const override { return level_; }
    double fraction_read() const override { return reader_.fraction_read(); }

    std::optional<FoundEvent> next() override {
        if (is_left_to_worker_)
            return std::exchange(has_ended_, true) ? std::nullopt : std::optional(event_of_file(path_));
        while (!has_ended_ && (!is_ordered_ || open_.size() < 2)) read_row();
        if (open_.empty()) return std::nullopt;
        auto [event, rows] = std::move(open_.extract(open_.begin()).mapped());
        try {
            if (event.status == EventStatus::ok) event.content = pack(input_of(rows, nullptr, card_));
        } catch (const InputError& error) {
            event.fail(error);
        }
        return std::move(event);
    }

  private:
    struct OpenEvent {
        FoundEvent event;
        NumberTable rows;
    };

    OpenEvent& event_numbered(std::uint64_t number) {
        if (const auto found = open_.find(number); found != open_.end()) return found->second;
        const std::string name =
            event_column_.empty() ? path_.string() : fmt::format("{}, {} {}", path_.string(), event_column_, number);
        FoundEvent event{.name = name, .path = path_.string(), .form = FoundEvent::Form::input};
        if (!event_column_.empty() && !reader_.has_lists()) event.number_in_table = number;
        return open_.emplace(number, OpenEvent{event, reader_.empty_table(name)}).first->second;
    }

    /// A row whose event is unknown may belong to the event before it or to that after it, so it damages both.
    void read_row() {
        std::optional<std::uint64_t> number;
        try {
            has_ended_ = true;
            if (!reader_.next()) return finish();
            has_ended_ = false;
            number = reader_.has_lists() ? entries_++ : event_column_.empty() ? 0 : reader_.identifier(event_column_);
            if (!number) {
                NumberTable unused = reader_.columns();
                reader_.append_to(unused);
            }
        } catch (const InputError& error) {
            if (!is_ordered_) throw;
            if (reader_.has_lists()) return event_numbered(entries_).event.fail(error);
            if (!open_.empty()) open_.rbegin()->second.event.fail(error);
            stray_fault_ = error;
            return has_ended_ ? finish() : void();
        }
        add_row_to(*number);
    }

    void add_row_to(std::uint64_t number) {
        if (is_ordered_ && !open_.empty() && number < open_.rbegin()->first)
            throw InputError("{}: the rows of a pipe must be in the order of their events. Sort them.", path_.string());
        OpenEvent& open = event_numbered(number);
        if (stray_fault_) open.event.fail(*std::exchange(stray_fault_, std::nullopt));
        try {
            if (open.event.status == EventStatus::ok) reader_.append_to(open.rows);
        } catch (const InputError& error) {
            open.event.fail(error);
        }
    }

    void finish() {
        if (stray_fault_ && open_.empty()) event_numbered(0).event.fail(*stray_fault_);
    }

    std::filesystem::path path_;
    const TrackerCard& card_;
    NumberReader reader_;
    tracker::InputLevel level_;
    std::string event_column_;
    std::uint64_t entries_ = 0;
    bool is_ordered_ = true;
    bool is_left_to_worker_ = false;
    bool has_ended_ = false;
    std::map<std::uint64_t, OpenEvent> open_;
    /// The fault of the rows just read, if they had no event.
    std::optional<InputError> stray_fault_;
};

/// The size and the time of the last change stand for a file's content when a run is resumed.
std::string state_of(const std::filesystem::path& path) {
    std::error_code ignored;
    return pack(std::filesystem::file_size(path, ignored),
                std::filesystem::last_write_time(path, ignored).time_since_epoch().count());
}

}  // namespace

std::unique_ptr<EventFile> open_table_events(const TableSource& source, const TrackerCard& card,
                                             std::size_t most_bytes) {
    return std::make_unique<TableEvents>(source, card, most_bytes);
}

FoundEvent event_of_file(const std::filesystem::path& path) {
    const std::optional<std::filesystem::path> cells = companion_of(path, "cells");
    return {.name = path.string(),
            .path = path.string(),
            .form = FoundEvent::Form::file,
            .content = state_of(path) + (cells ? state_of(*cells) : "")};
}

}  // namespace hemera
