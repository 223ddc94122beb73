#pragma once

#include <span>

#include "kernel/batch.hpp"
#include "kernel/kernel.hpp"

namespace hemera::kernel {

/// Runs a kernel point by point, with no compiler and with checked tables: the reference for every back end.
/// The kernel's condition is the caller's business.
void interpret(const Kernel& kernel, Batch& batch, std::span<const double> arguments = {});

}  // namespace hemera::kernel
