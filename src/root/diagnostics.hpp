#pragma once

#include <string>

// ROOT reports through a handler, not through return values alone. Ours prints nothing.
namespace hemera {

void capture_root_diagnostics();

/// The first error about reading or writing since the last call, or empty.
std::string take_root_error();

}  // namespace hemera
