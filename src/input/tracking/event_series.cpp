#include "input/tracking/event_series.hpp"

#include <algorithm>

#include "core/support/bytes.hpp"
#include "input/tracking/raw_reader.hpp"
#include "input/tracking/table_events.hpp"
#include "io/tables/memory_table.hpp"

namespace hemera {

namespace {

namespace fs = std::filesystem;

/// The file's name in lower case, without the ending of a compression.
std::string plain_name(const fs::path& path) {
    const bool is_compressed = path.extension() == ".gz" || path.extension() == ".zst";
    return lower_case((is_compressed ? path.stem() : path.filename()).string());
}

/// A raw file starts with a small count, whose upper bytes are zero. No kind of table does.
bool is_raw_file(const TableSource& source) {
    if (source.memory) return source.memory->raw.has_value();
    if (plain_name(source.path).ends_with(".raw") || plain_name(source.path).ends_with(".bin")) return true;
    std::array<char, 4> start{};
    return can_be_read_twice(source) && ByteReader(source.path).read(start) == start.size() && start[2] == 0 &&
           start[3] == 0;
}

/// Whether the file is named as TrackML and ACTS name the hits of one event, as in event000001000-hits.csv.
bool is_named_as_one_event(const TableSource& source) {
    const std::string name = plain_name(source.path);
    const std::size_t after_number = name.find_first_not_of("0123456789", 5);
    return !source.memory && name.starts_with("event") && after_number != std::string::npos && after_number > 5 &&
           is_among(name.substr(after_number), "-hits.csv -measurements.csv");
}

/// Another table among numbered events is mostly the hits that an earlier run wrote, which would count them twice.
void refuse_stray_tables(const std::vector<fs::path>& files) {
    const auto is_numbered = [](const fs::path& path) { return is_named_as_one_event({path}); };
    const auto stray = std::ranges::find_if_not(files, is_numbered);
    if (stray == files.end() || std::ranges::none_of(files, is_numbered)) return;
    throw InputError(
        "'{}' lies among files of numbered events, but is none of them. Move it, or name the files themselves.",
        stray->string());
}

/// Of a file and its compressed copy, only the first is listed.
std::vector<fs::path> event_files_in(const fs::path& folder) {
    std::vector<fs::path> all;
    std::error_code error;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
        if (!entry.path().filename().string().starts_with('.')) all.push_back(entry.path());
    }
    // Shorter names come first, so that event9 comes before event10.
    std::ranges::sort(all, {}, [](const fs::path& path) { return std::tuple(plain_name(path).size(), path); });
    const auto stem = [](const fs::path& path) { return path.filename().string().substr(0, plain_name(path).size()); };
    all.erase(std::ranges::unique(all, {}, stem).begin(), all.end());
    for (const char* ending : {"raw.bin", ".raw", "-measurements.csv", "hits.csv", "pixels.csv"}) {
        std::vector<fs::path> files;
        std::ranges::copy_if(all, std::back_inserter(files),
                             [&](const fs::path& path) { return plain_name(path).ends_with(ending); });
        refuse_stray_tables(files);
        if (!files.empty()) return files;
    }
    throw InputError(
        "the folder '{}' has no file whose name ends in .raw, -measurements.csv, hits.csv or pixels.csv. "
        "Name the files themselves.",
        folder.string());
}

const tracker::Readout& required_readout(const TrackerCard& card, const std::string& name) {
    if (card.tracker.readout && card.tracker.calibration) return *card.tracker.readout;
    throw InputError("{}: raw words need a [readout] and a [calibration] in the card. Add them, or give hits.", name);
}

class RawEvents : public EventFile {
  public:
    /// The input is a path, or bytes in memory.
    RawEvents(std::string name, const auto& input, const TrackerCard& card)
        : path_(std::move(name)), reader_(input, required_readout(card, path_)) {}

    tracker::InputLevel level() const override { return tracker::InputLevel::words; }
    double fraction_read() const override { return reader_.fraction_read(); }

    std::optional<FoundEvent> next() override {
        const std::optional<RawEvent> raw = reader_.next();
        if (!raw) return std::nullopt;
        FoundEvent event{.name = fmt::format("{}, byte {}", path_, raw->offset), .path = path_, .content{raw->bytes}};
        if (!raw->fault.empty()) event.fail(InputError("{}: {}", event.name, raw->fault));
        return event;
    }

  private:
    std::string path_;
    RawReader reader_;
};

/// One event, which is either a whole file or the fault that kept a file from being opened.
class SingleEvent : public EventFile {
  public:
    SingleEvent(FoundEvent event, tracker::InputLevel level) : event_(std::move(event)), level_(level) {}

    tracker::InputLevel level() const override { return level_; }
    double fraction_read() const override { return 1; }
    std::optional<FoundEvent> next() override { return std::exchange(event_, std::nullopt); }

  private:
    std::optional<FoundEvent> event_;
    tracker::InputLevel level_;
};

std::string_view content_at(tracker::InputLevel level) {
    constexpr std::array names{"raw words", "pixels with ADC counts", "pixels with charges", "hits"};
    return names.at(static_cast<std::size_t>(level));
}

}  // namespace

std::string_view name_of(EventStatus status) {
    constexpr std::array names{"ok", "damaged", "too_large"};
    return names.at(static_cast<std::size_t>(status));
}

void FoundEvent::fail(const InputError& error) {
    if (status != EventStatus::ok) return;
    status = dynamic_cast<const TableTooLarge*>(&error) != nullptr ? EventStatus::too_large : EventStatus::damaged;
    fault = error.what();
}

FoundEvent event_of_bytes(const std::string& name, std::string_view bytes, const TrackerCard& card) {
    const std::string fault = RawReader(std::span(bytes), required_readout(card, name)).fault_of_only_event();
    FoundEvent event{.name = name, .path = name, .content{fault.empty() ? bytes : ""}};
    if (!fault.empty()) event.fail(InputError("{}: {}", name, fault));
    return event;
}

std::vector<TableSource> list_event_files(const std::vector<TableSource>& given) {
    std::vector<TableSource> files;
    for (const TableSource& source : given) {
        std::error_code ignored;
        if (source.memory) {
            files.push_back(source);
        } else if (fs::is_directory(source.path, ignored)) {
            for (fs::path& path : event_files_in(source.path)) files.push_back({std::move(path)});
        } else if (fs::exists(source.path, ignored)) {
            // ACTS's file of hits holds the truth, and the measurements lie beside it.
            const auto measured =
                is_named_as_one_event(source) ? companion_of(source.path, "measurements") : std::nullopt;
            files.push_back({measured.value_or(source.path)});
        } else {
            throw InputError("there is no file '{}'. Check the path.", source.path.string());
        }
    }
    if (files.empty()) throw InputError("there are no events. Name their files after the card.");
    return files;
}

EventSeries::EventSeries(std::vector<TableSource> files, const TrackerCard& card, std::size_t most_bytes)
    : files_(std::move(files)), card_(card), most_bytes_(most_bytes) {
    constexpr std::size_t most_files_tried = 3;
    std::exception_ptr first_error;
    for (std::size_t i = 0; i < std::min(files_.size(), most_files_tried); ++i) {
        try {
            std::unique_ptr<EventFile> file = open(files_[i], false);
            level_ = file->level();
            if (i == 0) open_ = std::move(file);
            return;
        } catch (const InputError&) {
            if (!first_error) first_error = std::current_exception();
        }
    }
    std::rethrow_exception(first_error);
}

std::unique_ptr<EventFile> EventSeries::open(const TableSource& source, bool may_trust_name) const {
    if (is_raw_file(source)) {
        const std::string name = source.path.string();
        if (!source.memory) return std::make_unique<RawEvents>(name, source.path, card_);
        const auto [bytes, is_one_event] = source.memory->raw.value();
        if (!is_one_event) return std::make_unique<RawEvents>(name, std::span(bytes), card_);
        return std::make_unique<SingleEvent>(event_of_bytes(name, bytes, card_), tracker::InputLevel::words);
    }
    if (is_named_as_one_event(source) && can_be_read_twice(source)) {
        const auto level = may_trust_name && level_ == tracker::InputLevel::hits
                               ? level_
                               : level_of(open_event_rows(source, 0).columns(), card_);
        return std::make_unique<SingleEvent>(event_of_file(source.path), level);
    }
    return open_table_events(source, card_, most_bytes_);
}

std::optional<FoundEvent> EventSeries::next() {
    for (; place_ < files_.size(); ++place_, open_.reset()) {
        const std::string path = files_[place_].path.string();
        try {
            if (!open_) open_ = open(files_[place_], true);
        } catch (const InputError& error) {
            FoundEvent event{.name = path, .path = path};
            event.fail(error);
            open_ = std::make_unique<SingleEvent>(std::move(event), level_);
        }
        if (open_->level() != level_) {
            throw InputError("{}: this holds {}, but the files before it hold {}. Give one kind of events to a run.",
                             path, content_at(open_->level()), content_at(level_));
        }
        if (std::optional<FoundEvent> event = open_->next()) return event;
    }
    return std::nullopt;
}

double EventSeries::fraction_read() const {
    return (static_cast<double>(place_) + (open_ ? open_->fraction_read() : 0)) / static_cast<double>(files_.size());
}

TrackingInput load_event(FoundEvent& event, const TrackerCard& card, tracker::InputLevel level,
                         std::size_t most_bytes) {
    const std::string content = std::exchange(event.content, {});
    if (event.status != EventStatus::ok) return {};
    if (event.form == FoundEvent::Form::input) return unpack<TrackingInput>(content);
    TrackingInput input;
    try {
        if (event.form == FoundEvent::Form::file) return read_event_file(event.path, card, level, most_bytes);
        input.arrays.push_back(words_of(content, card.tracker.readout.value()));
    } catch (const InputError& error) {
        event.fail(error);
    }
    return input;
}

}  // namespace hemera
