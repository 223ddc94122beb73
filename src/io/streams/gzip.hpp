// Compresses text in the gzip format (RFC 1952).
#pragma once

#include <filesystem>
#include <string>

#include "io/streams/word_deflate.hpp"

namespace hemera {

bool has_gzip_name(const std::filesystem::path& path);

/// Compresses the text into one gzip member. Members that follow each other form a valid file, so many threads and
/// ranks may compress at once.
std::string gzip_member(std::string_view text);

/// Does the same several times as fast for text that is mostly numbers. It shrinks other text less.
std::string gzip_member_of_numbers(std::string_view text);

/// Appends such a member to `packed`. Its text comes in pieces, as for WordDeflater, which can stay in the cache.
class GzipMemberOfNumbers {
  public:
    explicit GzipMemberOfNumbers(std::string& packed);

    void add(std::string_view piece, std::span<const KnownRepeat> known = {});
    void finish();

  private:
    std::string& packed_;
    WordDeflater deflater_{packed_};
    std::uint32_t checksum_ = 0;
    std::uint32_t length_ = 0;
};

}  // namespace hemera
