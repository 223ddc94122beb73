// Compresses text that is mostly numbers in the DEFLATE format (RFC 1951).
#pragma once

#include <string>
#include <string_view>

namespace hemera {

/// Appends a complete DEFLATE stream of `text`, which must be shorter than 4 GB.
///
/// A general compressor looks for a repeat at every byte, which among random digits is nearly all of its time. This one
/// looks only where a word starts. Any bytes are compressed correctly, and the result depends on the text alone.
void append_word_deflate(std::string& packed, std::string_view text);

}  // namespace hemera
