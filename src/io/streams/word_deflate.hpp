// Compresses text that is mostly numbers in the DEFLATE format (RFC 1951).
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace hemera {

/// Bytes of a text that its writer knows to be the same as those `distance` bytes earlier.
struct KnownRepeat {
    static constexpr std::size_t shortest = 3;
    /// The format allows one more, but gives that length a symbol of its own.
    static constexpr std::size_t longest = 257;
    static constexpr std::size_t farthest = 32768;

    std::uint32_t start;
    std::uint16_t length;
    std::uint16_t distance;
};

/// Writes one DEFLATE stream of a text that comes in pieces, each shorter than 4 GB.
///
/// A general compressor looks for a repeat at every byte, which among random digits is nearly all of its time. This one
/// looks only where a word starts. Any bytes are compressed correctly, and the result depends on the pieces alone.
class WordDeflater {
  public:
    /// The stream is appended to `packed`.
    explicit WordDeflater(std::string& packed) : packed_(packed) {}

    /// The `known` repeats save the search. They must be in the order of the piece, and must not overlap. They may
    /// refer to earlier pieces.
    void add(std::string_view piece, std::span<const KnownRepeat> known = {});
    /// There must have been a piece, which may be empty.
    void finish();

  private:
    std::string& packed_;
    /// The Huffman codes and the unwritten bits, whose types are private to the source file.
    std::shared_ptr<void> block_;
};

}  // namespace hemera
