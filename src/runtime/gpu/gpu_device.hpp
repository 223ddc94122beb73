// Makes a Device of any GPU driver: it plans, prints and compiles kernels, and keeps their tables in the GPU's memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/support/stopwatch.hpp"
#include "runtime/device/device.hpp"
#include "runtime/gpu/batch_audit.hpp"
#include "runtime/gpu/launch_sample.hpp"

namespace hemera::gpu {

class GpuDevice;

/// The device memory that one launch of a traced kernel works on.
struct LaunchMemory {
    DeviceColumns columns;
    /// Room for the list of Primitives::choose(): a count, and an index for each point.
    Memory chosen;
    /// Room for GpuProgram::global_workspace_bytes().
    Memory global_workspace;
    /// The numbers of jit::launch_table.
    Memory launch_table;
};

/// A traced kernel that has been compiled for a GPU, with its schedule and parameters in the device's memory.
class GpuProgram : public Program {
  public:
    GpuProgram(GpuDevice& device, const jit::Kernel& kernel, jit::BlockPlan plan, std::shared_ptr<const Module> module);

    void run(Batch& batch, std::span<const double> arguments) const override;

    /// The global memory that a launch needs for its workspace. It is 0 if the workspace fits into shared memory.
    std::size_t global_workspace_bytes(std::size_t points) const;
    /// Enqueues the kernel. If `sample` is given, it copies some points before and after the launch.
    void launch(Stream& stream, const LaunchMemory& memory, std::span<const double> arguments,
                LaunchSample* sample = nullptr) const;

    /// Returns an empty sample for the next launch, or no value if the kernel's check wants no more points.
    std::optional<LaunchSample> sample_for(std::size_t columns,
                                           const std::shared_ptr<const StreamProgress>& progress) const;
    const std::optional<Column>& condition() const { return condition_; }
    const std::vector<std::uint32_t>& output_columns() const { return output_columns_; }

  private:
    std::size_t blocks_for(std::size_t points) const;
    /// Passes some points of run() to the kernel's check. `after` holds the batch's columns as the launch has left
    /// them.
    void compare(const Batch& batch, const double* after, std::span<const double> arguments) const;

    GpuDevice& device_;
    jit::BlockPlan plan_;
    std::optional<Column> condition_;
    std::vector<std::uint32_t> output_columns_;
    /// The check is null on a device that is not checked.
    std::unique_ptr<KernelCheck> check_;
    std::shared_ptr<const Module> module_;
    Buffer schedule_;
    Buffer parameters_;
    /// The device's copy of each of the kernel's tables. A null entry stands for jit::launch_table.
    std::vector<std::shared_ptr<Buffer>> tables_;
};

struct GpuOptions {
    /// If set, this replaces the shape that the planner would choose for a kernel of several calls.
    std::optional<jit::BlockShape> block_shape{};
    /// Whether the first results of each kernel and each kind of recipe are compared with the host's. The device then
    /// throws before it hands out any that differ.
    bool is_checked = false;
};

/// One GPU, or whatever else a Driver leads to.
class GpuDevice : public Device {
  public:
    explicit GpuDevice(std::unique_ptr<Driver> driver, const GpuOptions& options = {});

    std::string backend() const override;
    std::string description() const override;
    std::size_t vector_width() const override { return properties().block_limits.lanes; }
    std::size_t compute_units() const override { return properties().compute_units; }
    Programs load(std::vector<jit::Kernel> kernels) override;
    void update(const jit::Table& table) override;
    std::unique_ptr<Queue> make_queue() override;
    double busy_seconds() const override;

  private:
    friend class GpuBatch;
    friend class GpuProgram;
    friend class GpuQueue;
    friend class ListBatch;
    friend class ListProgram;

    const Properties& properties() const { return driver_->properties(); }
    Programs load_for_batches(const std::vector<jit::Kernel>& kernels);
    Programs load_for_lists(const std::vector<jit::Kernel>& kernels);
    /// Compiles the sources that are new, whose kernels have the given names.
    void compile(const std::map<std::string, std::vector<std::string>>& sources, const CompileOptions& options);
    /// Compiles the primitives on lists at the first call, since most runs need none.
    const Module& list_primitives();
    std::size_t most_batch_bytes() const;
    bool audits(const Recipe& recipe) const { return options_.is_checked && audit_record_.is_due(recipe); }
    Buffer copy_to_device(std::span<const std::byte> bytes);
    void copy(const Buffer& to, std::span<const std::byte> bytes);
    /// Returns the device's copy of a table, which all programs share.
    std::shared_ptr<Buffer> copy_of(const jit::Table& table);
    /// Keeps track of the busy time. `change` is 1 when a submission begins, and -1 when it ends.
    void count_submission(int change);

    std::unique_ptr<Driver> driver_;
    GpuOptions options_;
    AuditRecord audit_record_;
    CachingAllocator device_memory_;
    CachingAllocator pinned_memory_;
    /// The stream for uploads that belong to no queue, such as those of tables.
    std::unique_ptr<Stream> copies_;
    Primitives primitives_;
    std::mutex compiling_list_primitives_;
    std::unique_ptr<Module> list_primitives_;
    /// The compiled modules, keyed by their source.
    std::map<std::string, std::shared_ptr<const Module>> modules_;
    std::map<const void*, std::weak_ptr<Buffer>> tables_;

    /// A queue holds this mutex while it takes the memory of a batch. It guards the next four members.
    std::mutex allocating_;
    /// The size of a batch. It is halved when memory runs out, and then grows back slowly.
    std::size_t batch_bytes_;
    std::size_t queues_with_memory_ = 0;
    /// Whether one queue has claimed all memory, for a sweep that did not fit beside the work of others.
    bool is_memory_claimed_ = false;
    std::vector<std::function<void()>> waiting_for_memory_;

    /// This mutex guards the next three members.
    mutable std::mutex counting_;
    int submissions_in_flight_ = 0;
    Stopwatch busy_since_;
    double busy_seconds_ = 0;
};

}  // namespace hemera::gpu
