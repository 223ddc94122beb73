// Inlines all calls of a kernel, so that the back end sees one long routine.
#pragma once

#include "jit/ir/kernel.hpp"

namespace hemera::jit {

/// Whether the kernel passes values between calls, and has no guard and no loop.
bool is_expandable(const Kernel& kernel);

/// Returns an equivalent kernel of one routine and no workspace. The calls follow each other in their order, equal
/// expressions are shared between them, and results that nothing reads are dropped. A kernel that is not expandable
/// is returned as it is.
Kernel expanded(Kernel kernel);

}  // namespace hemera::jit
