#pragma once

#include <cstddef>
#include <string>

#define HEMERA_EXPORT __attribute__((visibility("default")))

namespace hemera {

/// Where the work is done.
struct Hardware {
    /// "cpu", "cuda", "opencl" or "all"; or empty, for the best that is present.
    std::string backend{};
    /// The most that one call uses, the caller's included. With 0, the cores that the process may use.
    std::size_t threads = 0;
    /// Of amplitudes: "double", "mixed" or "float".
    std::string precision = "double";
};

}  // namespace hemera
