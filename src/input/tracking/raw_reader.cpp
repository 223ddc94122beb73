#include "input/tracking/raw_reader.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "core/support/error.hpp"

namespace hemera {

namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::size_t usual_buffer_bytes = 1 << 20;
constexpr std::size_t word_bytes = 4;
constexpr std::size_t board_header_bytes = 8;
constexpr std::size_t board_trailer_bytes = 8;
constexpr std::size_t most_boards_in_event = 1 << 16;

std::uint32_t word_at(const char* bytes) {
    std::uint32_t word = 0;
    std::memcpy(&word, bytes, sizeof word);
    return word;
}

bool is_length_of_board(std::uint32_t length) {
    return length % word_bytes == 0 && length >= board_header_bytes + board_trailer_bytes;
}

/// The board's place in Readout::boards, or their number if it is not among them.
std::size_t index_of_board(const tracker::Readout& readout, std::uint32_t number) {
    const auto found = std::ranges::lower_bound(readout.boards, number);
    return found != readout.boards.end() && *found == number ? found - readout.boards.begin() : readout.boards.size();
}

}  // namespace

RawReader::RawReader(std::filesystem::path path, const tracker::Readout& readout)
    : file_(std::in_place, std::move(path)), readout_(readout), buffer_(usual_buffer_bytes) {}

RawReader::RawReader(std::span<const char> bytes, const tracker::Readout& readout)
    : memory_(bytes), readout_(readout), buffer_(std::min(bytes.size() + 1, usual_buffer_bytes)) {}

double RawReader::fraction_read() const {
    return file_ ? file_->fraction_read() : static_cast<double>(next_ + 1) / static_cast<double>(memory_.size() + 1);
}

std::size_t RawReader::read_into(std::span<char> room) {
    if (file_) return file_->read(room);
    const std::size_t count = std::min(room.size(), memory_.size() - buffered_to_);
    std::ranges::copy(memory_.subspan(buffered_to_, count), room.begin());
    return count;
}

bool RawReader::reaches(std::uint64_t place) {
    while (buffered_to_ < place && !has_ended_) {
        if (buffered_to_ - buffered_from_ == buffer_.size()) {
            const std::size_t kept = buffered_to_ - next_;
            std::memmove(buffer_.data(), buffer_.data() + (next_ - buffered_from_), kept);
            buffered_from_ = next_;
            if (2 * kept > buffer_.size()) buffer_.resize(2 * buffer_.size());
        }
        std::size_t count = 0;
        try {
            count = read_into(std::span(buffer_).subspan(buffered_to_ - buffered_from_));
        } catch (const InputError& error) {
            read_fault_ = error.what();
        }
        buffered_to_ += count;
        has_ended_ = count == 0;
    }
    return buffered_to_ >= place;
}

std::uint32_t RawReader::number_at(std::uint64_t place) const {
    return word_at(&buffer_[place - buffered_from_]);
}

RawReader::Extent RawReader::extent_from(std::uint64_t start) {
    const auto cut_short = [this] {
        return Extent{0, fmt::format("the {} ends inside the event. Is it complete?", file_ ? "file" : "buffer")};
    };
    std::uint64_t end = start + word_bytes;
    if (!reaches(end)) return cut_short();
    const std::uint32_t boards = number_at(start);
    if (boards > most_boards_in_event) return {0, fmt::format("the event claims to have {} boards.", boards)};
    std::vector<bool> is_seen(readout_.boards.size() + 1);
    for (std::uint32_t i = 0; i < boards; ++i) {
        if (!reaches(end + 2 * word_bytes)) return cut_short();
        const std::uint32_t number = number_at(end);
        const std::uint32_t length = number_at(end + word_bytes);
        end += 2 * word_bytes + length;
        if (length != 0 && !is_length_of_board(length))
            return {0, fmt::format("board {} has the impossible length {}.", number, length)};
        if (end - start > most_event_megabytes << 20)
            return {0, fmt::format("board {} makes the event longer than {} MB.", number, most_event_megabytes)};
        const std::size_t index = index_of_board(readout_, number);
        if (number == 0 && length == 0 && index == readout_.boards.size())
            return {0, "the event has zeros in place of a board."};
        if (is_seen[index]) return {0, fmt::format("the event has board {} twice.", number)};
        is_seen[index] = index < readout_.boards.size();
    }
    return reaches(end) ? Extent{end, ""} : cut_short();
}

bool RawReader::has_known_first_board(std::uint64_t start) {
    return reaches(start + 2 * word_bytes) && number_at(start) != 0 && number_at(start) <= most_boards_in_event &&
           index_of_board(readout_, number_at(start + word_bytes)) < readout_.boards.size();
}

/// An event without a known board does not count, since a few stray zeros would pass for one.
bool RawReader::is_event_or_end(std::uint64_t start) {
    return !reaches(start + 1) || (has_known_first_board(start) && extent_from(start).fault.empty());
}

/// An event with all boards is recognised even if it is damaged too. Any other must be sound, and so must the next.
bool RawReader::looks_like_start(std::uint64_t start) {
    if (!has_known_first_board(start)) return false;
    if (number_at(start) == readout_.boards.size()) return true;
    const Extent extent = extent_from(start);
    return extent.fault.empty() && is_event_or_end(extent.end);
}

bool RawReader::looks_like_board(std::uint64_t start) {
    return reaches(start + 2 * word_bytes) && index_of_board(readout_, number_at(start)) < readout_.boards.size() &&
           is_length_of_board(number_at(start + word_bytes));
}

bool RawReader::holds_another_event(std::uint64_t start, std::uint64_t end) {
    const std::size_t boards = readout_.boards.size();
    for (std::uint64_t place = start + word_bytes; place < end; place += word_bytes) {
        if (number_at(place) - 1 >= boards) [[likely]]
            continue;
        if (!has_known_first_board(place)) continue;
        const Extent extent = extent_from(place);
        if (extent.fault.empty() && is_event_or_end(extent.end)) return true;
    }
    return false;
}

bool RawReader::starts_with_stray_zeros(std::uint64_t start) {
    if (start < empty_events_end_) return false;
    std::uint64_t end = start;
    while (end - start < most_event_megabytes << 20 && reaches(end + word_bytes) && number_at(end) == 0)
        end += word_bytes;
    if (end - start > word_bytes && reaches(end + 1) && !looks_like_start(end) && !extent_from(end).fault.empty())
        return true;
    empty_events_end_ = end;
    return false;
}

RawEvent RawReader::skip_damaged(std::string fault) {
    const std::uint64_t start = next_;
    while (reaches(next_ + 1) && (next_ == start || !looks_like_start(next_))) ++next_;
    if (next_ == buffered_to_ && !read_fault_.empty()) fault = std::exchange(read_fault_, "");
    return {.offset = start, .fault = std::move(fault)};
}

std::optional<RawEvent> RawReader::next() {
    const std::uint64_t start = next_;
    if (!reaches(start + 1) && read_fault_.empty()) return std::nullopt;
    const auto [end, fault] = extent_from(start);
    if (!fault.empty()) return skip_damaged(fault);
    if (starts_with_stray_zeros(start)) return skip_damaged("the event has zeros in place of its start.");
    if (holds_another_event(start, end)) return skip_damaged("the next event starts inside this one.");
    // If no sound event follows, the fault may be this one's: its count is too low, or its last board was cut short.
    if (!is_event_or_end(end) && !looks_like_start(end)) {
        if (number_at(start) < readout_.boards.size() && looks_like_board(end))
            return skip_damaged("the event has more boards than it claims.");
        for (std::uint64_t place = start + 1; place < end; ++place) {
            if (looks_like_start(place)) return skip_damaged("the next event starts inside this one.");
        }
    }
    next_ = end;
    return RawEvent{.bytes = {&buffer_[start - buffered_from_], end - start}, .offset = start};
}

std::string RawReader::fault_of_only_event() {
    const auto [end, fault] = extent_from(0);
    if (!fault.empty() || !reaches(end + 1)) return fault;
    return fmt::format("more bytes follow the event's first {}. Give exactly one event.", end);
}

std::vector<double> words_of(std::string_view event, const tracker::Readout& readout) {
    std::vector<double> words(event.size() / word_bytes);
    std::size_t count = 0;
    for (event.remove_prefix(word_bytes); !event.empty();) {
        const double board = 0x1p32 * static_cast<double>(index_of_board(readout, word_at(&event.front())));
        const std::string_view content = event.substr(2 * word_bytes, word_at(&event[word_bytes]));
        for (std::size_t at = board_header_bytes; at + board_trailer_bytes < content.size(); at += word_bytes) {
            const std::uint32_t word = word_at(&content[at]);
            words[count] = board + word;
            count += word != 0 ? 1 : 0;
        }
        event.remove_prefix(2 * word_bytes + content.size());
    }
    words.resize(count);
    return words;
}

}  // namespace hemera
