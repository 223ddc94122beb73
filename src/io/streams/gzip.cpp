#include "io/streams/gzip.hpp"

#include <memory>

#include <libdeflate.h>

#include "core/support/bytes.hpp"
#include "core/support/checksum.hpp"
#include "core/support/text.hpp"

namespace hemera {

bool has_gzip_name(const std::filesystem::path& path) {
    return lower_case(path.extension().string()) == ".gz";
}

std::string gzip_member(std::string_view text) {
    // Outputs are mostly random digits, which a slower compression level would hardly shrink further.
    const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> compressor(
        libdeflate_alloc_compressor(1), &libdeflate_free_compressor);
    if (!compressor) throw std::bad_alloc();
    std::string packed(libdeflate_gzip_compress_bound(compressor.get(), text.size()), '\0');
    packed.resize(libdeflate_gzip_compress(compressor.get(), text.data(), text.size(), packed.data(), packed.size()));
    return packed;
}

std::string gzip_member_of_numbers(std::string_view text) {
    std::string packed;
    packed.reserve(text.size() / 2);
    GzipMemberOfNumbers member(packed);
    member.add(text);
    member.finish();
    return packed;
}

GzipMemberOfNumbers::GzipMemberOfNumbers(std::string& packed) : packed_(packed) {
    // This header names the method DEFLATE, and no file name, time or operating system.
    packed.append("\x1F\x8B\x08\0\0\0\0\0\0\xFF", 10);
}

void GzipMemberOfNumbers::add(std::string_view piece, std::span<const KnownRepeat> known) {
    deflater_.add(piece, known);
    checksum_ = crc32_of(piece, checksum_);
    length_ += static_cast<std::uint32_t>(piece.size());
}

void GzipMemberOfNumbers::finish() {
    deflater_.finish();
    put(packed_, std::pair(checksum_, length_));
}

}  // namespace hemera
