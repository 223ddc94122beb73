#include "io/gzip.hpp"

#include <stdexcept>

#include <zlib.h>

#include "support/text.hpp"

namespace hemera {

bool has_gzip_name(const std::filesystem::path& path) {
    return lower_case(path.extension().string()) == ".gz";
}

std::string gzip_member(std::string_view text) {
    constexpr int gzip_window = 15 + 16;
    z_stream stream{};
    // Random digits gain little from a slower level.
    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, gzip_window, 8, Z_DEFAULT_STRATEGY) != Z_OK)
        throw std::bad_alloc();
    std::string packed(deflateBound(&stream, text.size()), '\0');
    stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(text.data()));
    stream.avail_in = static_cast<uInt>(text.size());
    stream.next_out = reinterpret_cast<Bytef*>(packed.data());
    stream.avail_out = static_cast<uInt>(packed.size());
    const int status = deflate(&stream, Z_FINISH);
    packed.resize(stream.total_out);
    deflateEnd(&stream);
    if (status != Z_STREAM_END) throw std::runtime_error("gzip compression failed");
    return packed;
}

}  // namespace hemera
