#pragma once

#include "device/device.hpp"

namespace hemera {

/// A program that the calling thread runs. The points that meet its condition are first moved together.
class HostProgram : public Program {
  public:
    explicit HostProgram(kernel::Kernel kernel) : kernel_(std::move(kernel)) {}
    void run(Batch& batch, std::span<const double> arguments) const final;

  protected:
    virtual void run_every_point(Batch& batch, std::span<const double> arguments) const = 0;

    kernel::Kernel kernel_;
};

/// Its queues do all their work inside advance(), a few hundred points at a time so that the columns stay in cache.
class HostDevice : public Device {
  public:
    std::string backend() const final { return "cpu"; }
    std::unique_ptr<Queue> make_queue() final;
};

}  // namespace hemera
