#include "io/streams/word_deflate.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <queue>
#include <span>
#include <utility>
#include <vector>

#include "core/support/contracts.hpp"

namespace hemera {

namespace {

static_assert(std::endian::native == std::endian::little);

// The alphabets and limits are those of RFC 1951, section 3.2.5.
constexpr std::size_t end_of_block = 256;
constexpr std::size_t first_length_symbol = 257;
constexpr std::size_t literal_and_length_symbols = 286;
constexpr std::size_t distance_symbols = 30;
/// Four codes of this length fit into one word of the BitWriter.
constexpr unsigned longest_code = 14;
/// The Huffman codes are fitted to this much of the start of the text.
constexpr std::size_t sampled_bytes = 1 << 15;

std::uint64_t eight_bytes_at(const char* at) {
    std::uint64_t bytes = 0;
    std::memcpy(&bytes, at, sizeof bytes);
    return bytes;
}

/// A length or a distance is coded as the symbol of a range, and extra bits that give its place in that range.
struct RangeSymbol {
    static RangeSymbol of_length(std::size_t length) { return of(length - 3, 2, first_length_symbol); }
    static RangeSymbol of_distance(std::size_t distance) { return of(distance - 1, 1, 0); }

    /// The ranges double in size after every 2^`kept_bits` symbols.
    static RangeSymbol of(std::size_t value, unsigned kept_bits, std::size_t first_symbol) {
        const unsigned extra_bits = std::bit_width((value >> kept_bits) | 1) - 1;
        return {first_symbol + (extra_bits << kept_bits) + (value >> extra_bits), value & ((1U << extra_bits) - 1),
                extra_bits};
    }

    std::size_t symbol;
    std::uint64_t extra;
    unsigned extra_bits;
};

/// The next space or control character from `at` on. The search gives up at or soon after `limit`.
const char* next_separator(const char* at, const char* limit) {
    constexpr std::uint64_t each_byte = 0x0101010101010101;
    for (; at < limit; at += 8) {
        const std::uint64_t bytes = eight_bytes_at(at);
        const std::uint64_t separators = (bytes - each_byte * (' ' + 1)) & ~bytes & (each_byte * 0x80);
        if (separators != 0) return at + std::countr_zero(separators) / 8;
    }
    return at;
}

std::size_t common_length(const char* one, const char* other) {
    for (std::size_t length = 0; length < KnownRepeat::longest; length += 8) {
        const std::uint64_t difference = eight_bytes_at(one + length) ^ eight_bytes_at(other + length);
        if (difference != 0) return std::min(length + std::countr_zero(difference) / 8, KnownRepeat::longest);
    }
    return KnownRepeat::longest;
}

/// Splits a text into literals and repeats, and gives them to a sink in order.
class RepeatFinder {
  public:
    explicit RepeatFinder(std::string_view text)
        : start_(text.data()),
          end_(start_ + text.size()),
          limit_(end_ - std::min(text.size(), KnownRepeat::longest + 8)) {}

    template <class Sink>
    Sink split(std::span<const KnownRepeat> known, Sink sink) {
        constexpr std::ptrdiff_t longest_unsearched = 24;
        const char* done = start_;
        for (const KnownRepeat& repeat : known) {
            if (repeat.start + repeat.length > end_ - start_) break;
            const char* const at = start_ + repeat.start;
            if (at - done > longest_unsearched) {
                sink = search(done, at, std::move(sink));
            } else if (at > done) {
                sink.add_literals({done, at});
            }
            sink.add_repeat(repeat.length, repeat.distance);
            done = at + repeat.length;
        }
        return search(done, end_, std::move(sink));
    }

  private:
    static constexpr int hash_bits = 12;

    /// A repeat that is searched for starts at a separator, and refers to the last separator that was followed by the
    /// same seven bytes.
    template <class Sink>
    Sink search(const char* done, const char* end, Sink sink) {
        constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
        const char* const start = start_;
        const char* const limit = end == end_ ? limit_ : std::min(limit_, end - 8);
        for (const char* at = std::min(done + 1, limit); (at = next_separator(at, limit)) < limit;) {
            const std::uint64_t bytes = eight_bytes_at(at);
            std::uint32_t& seen = last_seen_[(bytes * golden_ratio) >> (64 - hash_bits)];
            const char* const earlier = start + std::exchange(seen, static_cast<std::uint32_t>(at - start));
            const auto distance = static_cast<std::size_t>(at - earlier);
            if (eight_bytes_at(earlier) != bytes || distance > KnownRepeat::farthest) {
                ++at;
                continue;
            }
            const std::size_t length = std::min(common_length(at, earlier), static_cast<std::size_t>(end - at));
            sink.add_literals({done, at});
            sink.add_repeat(length, distance);
            done = at += length;
        }
        sink.add_literals({done, end});
        return sink;
    }

    const char* start_;
    const char* end_;
    /// No repeat is looked for near the end, so that whole words can be compared without reading past it.
    const char* limit_;
    std::array<std::uint32_t, 1 << hash_bits> last_seen_{};
};

/// Every count starts above 0, so that a symbol that the sample lacks still gets a code.
struct SymbolCounts {
    void add_literals(std::string_view literals) {
        for (const char literal : literals) ++literals_and_lengths[static_cast<unsigned char>(literal)];
    }
    void add_repeat(std::size_t length, std::size_t distance) {
        ++literals_and_lengths[RangeSymbol::of_length(length).symbol];
        ++distances[RangeSymbol::of_distance(distance).symbol];
    }

    std::vector<std::size_t> literals_and_lengths = std::vector<std::size_t>(literal_and_length_symbols, 2);
    std::vector<std::size_t> distances = std::vector<std::size_t>(distance_symbols, 2);
};

/// The depth of each symbol in Huffman's tree.
std::vector<unsigned> huffman_lengths(const std::vector<std::size_t>& counts) {
    using CountAndNode = std::pair<std::size_t, std::size_t>;
    std::priority_queue<CountAndNode, std::vector<CountAndNode>, std::greater<>> rarest;
    for (std::size_t symbol = 0; symbol < counts.size(); ++symbol) rarest.emplace(counts[symbol], symbol);
    std::vector<std::size_t> parents(2 * counts.size() - 1);
    for (std::size_t node = counts.size(); node < parents.size(); ++node) {
        std::size_t count = 0;
        for (int child = 0; child < 2; ++child, rarest.pop()) {
            count += rarest.top().first;
            parents[rarest.top().second] = node;
        }
        rarest.emplace(count, node);
    }
    std::vector<unsigned> depths(parents.size());
    for (std::size_t node = parents.size() - 1; node-- > 0;) depths[node] = depths[parents[node]] + 1;
    depths.resize(counts.size());
    return depths;
}

/// The bits are in the order of writing, from the lowest up.
struct HuffmanCode {
    /// The format writes a code from its highest bit down.
    static HuffmanCode of(unsigned number, unsigned length) {
        HuffmanCode code{0, length};
        for (unsigned bit = 0; bit < length; ++bit) code.bits |= ((number >> bit) & 1) << (length - 1 - bit);
        return code;
    }

    std::uint32_t bits;
    std::uint32_t length;
};

/// The canonical codes of section 3.2.2. The counts are evened out until no code is too long.
std::vector<HuffmanCode> huffman_codes(std::vector<std::size_t> counts) {
    std::vector<unsigned> lengths = huffman_lengths(counts);
    while (std::ranges::max(lengths) > longest_code) {
        for (std::size_t& count : counts) count = (count + 1) / 2;
        lengths = huffman_lengths(counts);
    }
    std::vector<HuffmanCode> codes(counts.size());
    for (unsigned length = 1, number = 0; length <= longest_code; ++length, number *= 2) {
        for (std::size_t symbol = 0; symbol < codes.size(); ++symbol) {
            if (lengths[symbol] == length) codes[symbol] = HuffmanCode::of(number++, length);
        }
    }
    return codes;
}

/// Packs bits into bytes, from the lowest up. It takes 56 bits between two flushes, and needs 8 spare bytes at the end.
class BitWriter {
  public:
    explicit BitWriter(char* at) : at_(at) {}

    void add(std::uint64_t bits, unsigned count) {
        pending_ |= bits << count_;
        count_ += count;
    }
    void add(HuffmanCode code) { add(code.bits, code.length); }
    void flush() {
        std::memcpy(at_, &pending_, sizeof pending_);
        at_ += count_ / 8;
        pending_ >>= count_ / 8 * 8;
        count_ %= 8;
    }
    /// The end of the whole bytes that have been flushed. The bits of the next byte stay pending.
    char* end_of_whole_bytes() const { return at_; }
    void move_to(char* at) { at_ = at; }
    /// The end of all that has been flushed.
    char* end() const { return at_ + (count_ > 0 ? 1 : 0); }

  private:
    char* at_;
    std::uint64_t pending_ = 0;
    unsigned count_ = 0;
};

/// Beyond 256, all ranges of distances are multiples of 128 long, so one short table can serve all distances.
std::size_t range_of_distance(std::size_t distance) {
    return distance <= 256 ? distance - 1 : 256 + ((distance - 1) >> 7);
}

struct DistanceCode {
    HuffmanCode code;
    /// The least distance with this code, and the length of the code with its extra bits.
    std::uint32_t least;
    std::uint32_t whole_length;
};

std::vector<DistanceCode> distance_codes(std::span<const HuffmanCode> distances) {
    std::vector<DistanceCode> codes(range_of_distance(KnownRepeat::farthest) + 1);
    for (std::size_t distance = 1; distance <= KnownRepeat::farthest; distance += distance <= 256 ? 1 : 128) {
        const auto [symbol, extra, extra_bits] = RangeSymbol::of_distance(distance);
        codes[range_of_distance(distance)] = {distances[symbol], static_cast<std::uint32_t>(distance - extra),
                                              distances[symbol].length + extra_bits};
    }
    return codes;
}

struct BlockWriter {
    /// Opens the stream's last block, with the codes of section 3.2.7. Each code's length is written in four bits.
    void add_header() {
        constexpr unsigned last_block_with_own_codes = 0b101;
        constexpr unsigned code_length_symbols = 19;
        constexpr unsigned run_length_symbols = 3;
        out.add(last_block_with_own_codes, 3);
        out.add(literal_and_length_symbols - 257, 5);
        out.add(distance_symbols - 1, 5);
        out.add(code_length_symbols - 4, 4);
        for (unsigned i = 0; i < code_length_symbols; ++i) {
            out.add(i < run_length_symbols ? 0 : 4, 3);
            out.flush();
        }
        for (const std::span<const HuffmanCode> codes : {literals_and_lengths, distances}) {
            for (const HuffmanCode code : codes) {
                out.add(HuffmanCode::of(code.length, 4));
                out.flush();
            }
        }
    }

    [[gnu::always_inline]] void add_literals(std::string_view literals) {
        // A local writer stays in registers, since no byte that it writes can be a part of it.
        BitWriter local = out;
        const HuffmanCode* const codes = literals_and_lengths.data();
        const auto add = [&](std::size_t i) { local.add(codes[static_cast<unsigned char>(literals[i])]); };
        for (; literals.size() >= 4; literals.remove_prefix(4)) {
            add(0);
            add(1);
            add(2);
            add(3);
            local.flush();
        }
        for (std::size_t i = 0; i < literals.size(); ++i) add(i);
        local.flush();
        out = local;
    }

    void add_repeat(std::size_t length, std::size_t distance) {
        out.add(whole_lengths[length]);
        const DistanceCode& range = distance_ranges[range_of_distance(distance)];
        out.add(range.code.bits | (distance - range.least) << range.code.length, range.whole_length);
        out.flush();
    }

    void add_end() {
        out.add(literals_and_lengths[end_of_block]);
        out.flush();
    }

    std::span<const HuffmanCode> literals_and_lengths;
    std::span<const HuffmanCode> distances;
    /// For each length of a repeat, its code followed by its extra bits.
    const HuffmanCode* whole_lengths;
    const DistanceCode* distance_ranges;
    BitWriter out;
};

std::vector<HuffmanCode> whole_length_codes(std::span<const HuffmanCode> literals_and_lengths) {
    std::vector<HuffmanCode> codes(KnownRepeat::longest + 1);
    for (std::size_t length = KnownRepeat::shortest; length < codes.size(); ++length) {
        const auto [symbol, extra, extra_bits] = RangeSymbol::of_length(length);
        const HuffmanCode code = literals_and_lengths[symbol];
        codes[length] = {code.bits | static_cast<std::uint32_t>(extra << code.length), code.length + extra_bits};
    }
    return codes;
}

struct BlockWithCodes {
    explicit BlockWithCodes(const SymbolCounts& counts)
        : literals_and_lengths(huffman_codes(counts.literals_and_lengths)),
          distances(huffman_codes(counts.distances)) {}

    std::vector<HuffmanCode> literals_and_lengths;
    std::vector<HuffmanCode> distances;
    std::vector<HuffmanCode> whole_lengths = whole_length_codes(literals_and_lengths);
    std::vector<DistanceCode> distance_ranges = distance_codes(distances);
    BlockWriter writer{literals_and_lengths, distances, whole_lengths.data(), distance_ranges.data(),
                       BitWriter(nullptr)};
};

}  // namespace

void WordDeflater::add(std::string_view piece, std::span<const KnownRepeat> known) {
    HEMERA_EXPECT(piece.size() <= UINT32_MAX);
    // No byte takes more than two, and the header takes under 200. Fresh memory would cost a page fault every 4 kB.
    thread_local std::string room;
    room.resize(std::max(room.size(), 2 * piece.size() + 256));
    const bool is_first = !block_;
    if (is_first) {
        // The text before the first known repeat is not typical of the rest, so the sample reaches well beyond it.
        const std::size_t sample = sampled_bytes + (known.empty() ? 0 : 8 * std::size_t{known[0].start});
        block_ = std::make_shared<BlockWithCodes>(RepeatFinder(piece.substr(0, sample)).split(known, SymbolCounts()));
    }
    BlockWriter& writer = static_cast<BlockWithCodes*>(block_.get())->writer;
    writer.out.move_to(room.data());
    if (is_first) writer.add_header();
    writer = RepeatFinder(piece).split(known, writer);
    packed_.append(room.data(), writer.out.end_of_whole_bytes());
}

void WordDeflater::finish() {
    std::array<char, 16> room{};
    BlockWriter& writer = static_cast<BlockWithCodes*>(block_.get())->writer;
    writer.out.move_to(room.data());
    writer.add_end();
    packed_.append(room.data(), writer.out.end());
}

}  // namespace hemera
