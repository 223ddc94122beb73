// Splits a raw file into its events, and turns an event into the words that the tracking takes.
//
// The format is that of Patatrack's raw.bin, in little-endian numbers of 32 bits. An event is a count of boards. Each
// board has its number, its length in bytes, and then an 8-byte header, its words and an 8-byte trailer.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/streams/byte_reader.hpp"
#include "physics/tracker/tracker.hpp"

namespace hemera {

struct RawEvent {
    /// The event as the file has it. The view is valid until the next event is read.
    std::string_view bytes{};
    /// The place of its first byte in the file, after decompression.
    std::uint64_t offset = 0;
    /// If the event is damaged, this says how in a sentence, and there are no bytes.
    std::string fault{};
};

/// The format has no mark between events. After a damaged one, the reader seeks the next place that looks like a start.
class RawReader {
  public:
    static constexpr std::size_t most_event_megabytes = 256;

    /// The readout must outlive the reader.
    RawReader(std::filesystem::path path, const tracker::Readout& readout);
    /// Reads from memory, which must outlive the reader too.
    RawReader(std::span<const char> bytes, const tracker::Readout& readout);

    std::optional<RawEvent> next();
    double fraction_read() const;
    /// Takes the place of next() if the input must be exactly one event. The result is empty if that is sound.
    std::string fault_of_only_event();

  private:
    /// The end of the event that starts at some place, or else its fault.
    struct Extent {
        std::uint64_t end;
        std::string fault;
    };

    std::size_t read_into(std::span<char> room);
    /// Reads until the buffer reaches that place, and returns false if the file ends before it.
    bool reaches(std::uint64_t place);
    std::uint32_t number_at(std::uint64_t place) const;
    Extent extent_from(std::uint64_t start);
    bool has_known_first_board(std::uint64_t start);
    bool is_event_or_end(std::uint64_t start);
    bool looks_like_start(std::uint64_t start);
    bool looks_like_board(std::uint64_t start);
    /// A wrong length may swallow later events, and still end where one of them does.
    bool holds_another_event(std::uint64_t start, std::uint64_t end);
    /// A zero is an event without boards. A run of them that leads into the middle of an event is a wiped block.
    bool starts_with_stray_zeros(std::uint64_t start);
    /// Moves on to the next start of an event.
    RawEvent skip_damaged(std::string fault);

    /// Without a file, the bytes come from `memory_`.
    std::optional<ByteReader> file_;
    std::span<const char> memory_;
    const tracker::Readout& readout_;
    /// The buffer holds the file from `buffered_from_` to `buffered_to_`, and needs to keep it from `next_` on.
    std::vector<char> buffer_;
    std::uint64_t buffered_from_ = 0;
    std::uint64_t buffered_to_ = 0;
    std::uint64_t next_ = 0;
    /// The zeros from `next_` up to here are known to be empty events.
    std::uint64_t empty_events_end_ = 0;
    bool has_ended_ = false;
    /// Why the file ended early, until an event has been given that fault.
    std::string read_fault_;
};

/// The input of tracker::InputLevel::words, from the bytes of an event that is not damaged.
std::vector<double> words_of(std::string_view event, const tracker::Readout& readout);

}  // namespace hemera
