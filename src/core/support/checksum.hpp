// Tells large blocks of bytes apart, at the speed of memory.
#pragma once

#include <cstdint>
#include <string_view>

namespace hemera {

/// Gives the CRC-32 of gzip, continued from that of the bytes before.
std::uint32_t crc32_of(std::string_view bytes, std::uint32_t before = 0);

}  // namespace hemera
