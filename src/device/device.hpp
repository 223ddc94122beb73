#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "kernel/batch.hpp"
#include "kernel/kernel.hpp"

namespace hemera {

/// A kernel that is ready to run. Many threads may run it at once, each on its own batch.
class Program {
  public:
    virtual ~Program() = default;
    virtual void run(Batch& batch, std::span<const double> arguments) const = 0;
};

using Programs = std::vector<std::shared_ptr<const Program>>;

class Device {
  public:
    virtual ~Device() = default;
    virtual std::string description() const = 0;
    virtual std::size_t vector_width() const = 0;
    /// Kernels that are loaded together compile in parallel. A routine that several hold is compiled once.
    virtual Programs load(std::vector<kernel::Kernel> kernels) = 0;

    std::shared_ptr<const Program> load_one(kernel::Kernel kernel) {
        std::vector<kernel::Kernel> kernels;
        kernels.push_back(std::move(kernel));
        return load(std::move(kernels))[0];
    }
};

/// The vector units, with that many doubles a vector; with 0, the widest that the processor has.
std::unique_ptr<Device> make_cpu_device(std::size_t vector_width = 0);

/// The slow reference, which compiles nothing.
std::unique_ptr<Device> make_interpreter_device();

}  // namespace hemera
