// Compresses text that is mostly numbers in the DEFLATE format (RFC 1951).
#pragma once

#include <cstdint>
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

/// Appends a complete DEFLATE stream of `text`, which must be shorter than 4 GB.
///
/// A general compressor looks for a repeat at every byte, which among random digits is nearly all of its time. This one
/// looks only where a word starts. Any bytes are compressed correctly, and the result depends on the text alone.
/// The `known` repeats save it the search. They must be in the order of the text, and must not overlap.
void append_word_deflate(std::string& packed, std::string_view text, std::span<const KnownRepeat> known = {});

}  // namespace hemera
