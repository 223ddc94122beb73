#pragma once

#include <functional>

#include "device/sweep.hpp"
#include "support/bytes.hpp"

namespace hemera {

/// How the items of one stage become results. Many threads call it at once. A result must depend on its item alone:
/// any worker may get it, and it may be done twice.
class Task {
  public:
    virtual ~Task() = default;
    /// If not, plan() is not called, and only cores take part.
    virtual bool uses_devices() const { return true; }
    virtual std::vector<Sweep> plan(const Bytes& /*item*/) const { return {}; }
    /// From the planned sweeps, once a device has done them.
    virtual Bytes finish(const Bytes& item, const std::vector<Sweep>& sweeps) const = 0;
};

/// A task that needs no device.
class HostTask : public Task {
  public:
    explicit HostTask(std::function<Bytes(const Bytes&)> work) : work_(std::move(work)) {}
    bool uses_devices() const override { return false; }
    Bytes finish(const Bytes& item, const std::vector<Sweep>& /*sweeps*/) const override { return work_(item); }

  private:
    std::function<Bytes(const Bytes&)> work_;
};

/// An item or its result.
struct Numbered {
    std::uint64_t number;
    Bytes bytes;

    static auto fields(auto& self) { return std::tie(self.number, self.bytes); }
};

/// How many items a rank should hold, so that its workers never wait for the next.
struct Appetite {
    std::uint64_t on_host = 0;
    std::uint64_t on_devices = 0;

    std::size_t in(const Task& task) const { return task.uses_devices() ? on_devices : on_host; }
    static auto fields(auto& self) { return std::tie(self.on_host, self.on_devices); }
};

}  // namespace hemera
