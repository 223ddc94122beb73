#include "core/support/checksum.hpp"

#include <libdeflate.h>

namespace hemera {

std::uint32_t crc32_of(std::string_view bytes, std::uint32_t before) {
    return bytes.empty() ? before : libdeflate_crc32(before, bytes.data(), bytes.size());
}

}  // namespace hemera
