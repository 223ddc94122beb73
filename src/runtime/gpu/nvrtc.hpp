// Compiles CUDA source with NVRTC, NVIDIA's run-time compiler. The library is loaded when it is needed, and works
// without a GPU.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/support/system.hpp"
#include "runtime/gpu/cuda_api.hpp"

namespace hemera::gpu {

struct CompiledCuda {
    /// The machine code. For a GPU that is newer than the compiler it is PTX, which the driver translates.
    std::string image;
    /// The assembler's report on the registers and memory that the kernels use.
    std::string log;

    /// Returns the number that stands before `words` in the log, such as 32 for "registers" in "Used 32 registers".
    int reported(std::string_view words) const;
};

class Nvrtc {
  public:
    /// Loads the library that HEMERA_NVRTC names, or else the newest installed one whose major version is at most
    /// `newest_major`. It throws if there is none.
    explicit Nvrtc(int newest_major = 1000);

    std::string version() const;
    /// The architectures that this compiler knows, in ascending order and written as 90 for sm_90.
    const std::vector<int>& architectures() const { return architectures_; }
    /// Compiles a source, or finds the result in the cache. The architecture must not be older than all that the
    /// compiler knows. In exact code, no product is fused with a sum.
    CompiledCuda compile(const std::string& source, int architecture, bool is_exact = false) const;

  private:
    struct Api {
        using Handle = cuda::Handle;
        std::shared_ptr<Library> library;
        HEMERA_NVRTC_FUNCTIONS(HEMERA_LOAD_FUNCTION)
    };

    std::optional<Api> api_;
    std::shared_ptr<Library> builtins_;
    std::string path_;
    int major_ = 0;
    int minor_ = 0;
    std::vector<int> architectures_;
};

}  // namespace hemera::gpu
