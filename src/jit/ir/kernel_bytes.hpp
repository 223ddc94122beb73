// Turns a kernel into bytes and back. The bytes suit any device, but only the build of Hemera that wrote them.
#pragma once

#include "core/support/bytes.hpp"
#include "jit/ir/kernel.hpp"

namespace hemera::jit {

/// The tables are stored with their present numbers, so a restored kernel no longer shares them with their owner.
Bytes kernel_bytes(const Kernel& kernel);
Kernel kernel_from(std::string_view bytes);

}  // namespace hemera::jit
