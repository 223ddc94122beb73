// Runs a kernel on a batch, and sweeps batch by batch, for all devices on the CPU. runtime/device/sweep.hpp explains
// sweeps.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <utility>

#include "jit/lists/test_groups.hpp"
#include "runtime/device/device.hpp"

namespace hemera {

/// A program that runs on the calling thread. If its kernel has a condition, run() first gathers the points that meet
/// it.
class HostProgram : public Program {
  public:
    explicit HostProgram(jit::Kernel kernel) : kernel_(std::move(kernel)) {}
    void run(Batch& batch, std::span<const double> arguments) const final;

    /// Runs the kernel on all points of the batch, whatever its condition says.
    virtual void run_every_point(Batch& batch, std::span<const double> arguments) const = 0;
    /// Runs the kernel of a step on lists. Unless a program knows better, this copies the arrays to and from a batch.
    virtual void run_on_lists(const lists::HostLaunch& launch) const;
    const jit::Kernel& kernel() const { return kernel_; }

  protected:
    jit::Kernel kernel_;
};

/// A program that computes a SIMD vector of points at a time.
class VectorProgram : public HostProgram {
  public:
    void run_every_point(Batch& batch, std::span<const double> arguments) const final;

  protected:
    /// `lanes` is the number of doubles in a vector. In single precision, a vector holds twice as many points.
    VectorProgram(jit::Kernel kernel, std::size_t lanes)
        : HostProgram(std::move(kernel)), points_per_vector_(kernel_.is_single_precision ? 2 * lanes : lanes) {}

    /// The batch's inputs are padded to whole vectors. `tables` has the address of each of the kernel's tables.
    virtual void run_vectors(Batch& batch, std::span<const double> arguments,
                             std::span<const double* const> tables) const = 0;
    /// Frees the kernel's routines and schedule. Call it once they have been translated into machine code.
    void release_routines();

    std::size_t points_per_vector_;
};

/// A device whose queues do all their work inside advance(), on the calling thread. They take a few hundred points at a
/// time, so that the columns stay in the cache.
class HostDevice : public Device {
  public:
    std::string backend() const final { return "cpu"; }
    std::unique_ptr<Queue> make_queue() final;
};

/// The device for SSE4.2 and NEON, which prints kernels as C and gives them to the machine's compiler.
std::unique_ptr<Device> make_compiled_device();

}  // namespace hemera
