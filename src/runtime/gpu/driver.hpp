// The few services that each GPU back end must provide: memory, a compiler, and streams of commands. All else in this
// folder is the same for every back end. A call that fails throws std::runtime_error, with the name of the call.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "jit/printers/block_plan.hpp"
#include "jit/printers/gpu_dialect.hpp"

namespace hemera::gpu {

/// A piece of memory that a driver has allocated.
struct Memory {
    /// The driver's name for the memory, such as a CUDA device address or an OpenCL buffer.
    std::uint64_t handle = 0;
    /// The address at which the host finds pinned memory. It is null for device memory.
    void* host = nullptr;
};

/// Where memory lies. Pinned memory is host memory that cannot be paged out, so the device can copy it on its own.
enum class Place : std::uint8_t { device, pinned };

/// One argument of a launch. Its value is the first `size` bytes of `bits`.
struct Argument {
    // NOLINTBEGIN(google-explicit-constructor): arguments are written as a list.
    Argument(const Memory& memory) : bits(memory.handle), size(sizeof memory.handle) {}
    Argument(double number) : bits(std::bit_cast<std::uint64_t>(number)), size(sizeof number) {}
    /// A count is passed as a 32-bit integer.
    Argument(std::size_t count) : bits(count), size(sizeof(std::uint32_t)) {}
    // NOLINTEND(google-explicit-constructor)

    std::uint64_t bits;
    std::size_t size;
};
static_assert(std::endian::native == std::endian::little);

/// A compiled source file. Its kernels are numbered in the order of the names that Driver::compile() was given.
class Module {
  public:
    virtual ~Module() = default;
};

struct CompileOptions {
    /// Whether each launch of the kernels says how much shared memory it needs.
    bool sizes_shared_memory = false;
    /// Whether each operation is rounded correctly, and none is fused with another.
    bool is_exact = false;
};

/// Which kernel to run, and on how many threads.
struct Launch {
    const Module& module;
    std::size_t kernel;
    std::size_t blocks;
    std::size_t threads_per_block;
    /// The size of each block's dynamic shared memory. It is above zero exactly if the module was compiled with
    /// `sizes_shared_memory`.
    std::size_t shared_bytes = 0;
};

/// A queue of commands that the device runs in order, like a CUDA stream. Only wait() and the destructor block until
/// the commands are done. All host memory that they use must be pinned.
class Stream {
  public:
    virtual ~Stream() = default;
    virtual void upload(const Memory& to, const void* from, std::size_t bytes) = 0;
    virtual void download(void* to, const Memory& from, std::size_t bytes) = 0;
    /// Sets the first 32 bits of the memory to zero.
    virtual void clear_first_word(const Memory& memory) = 0;
    virtual void launch(const Launch& launch, const std::vector<Argument>& arguments) = 0;
    /// Calls `done` once all earlier commands have finished, with a message if one has failed and an empty text
    /// otherwise. It runs on a thread of the driver, and must not call the driver.
    virtual void notify(std::function<void(const std::string& failure)> done) = 0;
    virtual void wait() = 0;
};

/// What Hemera needs to know about a device.
struct Properties {
    jit::GpuDialect dialect;
    std::string name;
    /// The number of multiprocessors.
    std::size_t compute_units;
    std::size_t memory_bytes;
    jit::BlockLimits block_limits;
    /// The room for all arguments of a launch. OpenCL promises this much.
    std::size_t argument_bytes = 1024;
};

/// The connection to one device. Any thread may call it.
class Driver {
  public:
    virtual ~Driver() = default;
    virtual const Properties& properties() const = 0;
    /// Returns no value if the memory has run out.
    virtual std::optional<Memory> allocate(Place place, std::size_t bytes) = 0;
    virtual void free(Place place, const Memory& memory) noexcept = 0;
    /// Compiles a source and looks up the named kernels.
    virtual std::unique_ptr<Module> compile(const std::string& source, const std::vector<std::string>& kernels,
                                            const CompileOptions& options) = 0;
    virtual std::unique_ptr<Stream> make_stream() = 0;
};

/// One result of a search for devices: either a device, or the reason why a back end has none.
struct Finding {
    enum class Kind : std::uint8_t { discrete, integrated, cpu };

    std::string backend;
    std::string name;
    /// The reason why the device cannot be used. It is empty for a usable device.
    std::string obstacle{};
    Kind kind = Kind::discrete;
    /// A text, usually the UUID, that tells the device from the machine's others. It is the same in every process and
    /// back end.
    std::string identity{};
    std::size_t memory_bytes = 0;
    /// Connects to the device. Only a usable device has this function.
    std::function<std::unique_ptr<Driver>()> open{};
};

}  // namespace hemera::gpu
