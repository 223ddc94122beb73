// A kernel of a plan on lists, compiled for a GPU. jit/printers/list_source.hpp gives the arguments of its launches.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "runtime/gpu/gpu_device.hpp"
#include "runtime/gpu/list_primitives.hpp"

namespace hemera::gpu {

jit::ListLimits list_limits(const Properties& properties);

/// What one launch of a kernel works on.
struct ListOperands {
    std::size_t rows;
    /// One double that is zero. It stands for each empty array, and for each result that is not stored.
    Memory zero;
    std::vector<double> arguments{};
    /// For each of the kernel's tables, the array that takes its place. A table of constants has none.
    std::vector<std::optional<DeviceArray>> tables{};
    /// The array of each column from lists::first_loaded_column on. One that is read at partners has their rows.
    std::vector<std::optional<DeviceArray>> columns{};
    /// The further arguments of a test of pairs.
    std::vector<Argument> of_pairs{};
};

class ListProgram : public Program {
  public:
    /// `place` is the kernel's number in the module.
    ListProgram(GpuDevice& device, const jit::Kernel& kernel, std::shared_ptr<const Module> module, std::size_t place);

    /// Such a kernel runs only as part of its plan, so this throws.
    void run(Batch& batch, std::span<const double> arguments) const override;
    void launch(const ListPrimitives& primitives, const ListOperands& operands) const;

  private:
    /// A result that is not stored has no rows.
    DeviceArray array_for(const jit::ListSlot& slot, const ListOperands& operands) const;

    std::shared_ptr<const Module> module_;
    std::size_t place_;
    std::size_t threads_;
    std::vector<jit::ListSlot> slots_;
    /// The number of slots that are arguments of their own.
    std::size_t passed_slots_;
    Buffer parameters_;
    std::size_t parameter_count_;
    std::vector<jit::Table> tables_;
    /// The device's copy of each table of constants.
    std::vector<std::shared_ptr<Buffer>> constants_;
};

}  // namespace hemera::gpu
