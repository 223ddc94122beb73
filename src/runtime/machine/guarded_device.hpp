// Lets a run go on when its GPU fails, by handing that GPU's work to the CPU.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "runtime/device/device.hpp"
#include "runtime/machine/plan_check.hpp"

namespace hemera {

/// What a run does about an accelerator that it cannot use.
struct DevicePolicy {
    /// Whether the run fails without the accelerator. Otherwise it warns and goes on.
    bool is_required;
    std::function<void(const std::string&)> warn;
    /// Whether `warn` is safe on every thread. Otherwise only the thread that has made the device calls it.
    bool any_thread_may_warn;

    /// Returns the warning that a device cannot be used. If the device is required, it throws that message instead.
    std::string verdict(const std::string& device, const std::string& reason) const;
};

/// Wraps an accelerator. Once the accelerator has failed in any way, the CPU does all unfinished and later work, and
/// compute_units() is 0.
class GuardedDevice : public Device {
  public:
    /// If `checks_plans` is set, the first results of each plan on lists are handed out only if the CPU finds the same.
    GuardedDevice(std::unique_ptr<Device> accelerator, std::unique_ptr<Device> cpu, DevicePolicy policy,
                  bool checks_plans = false);

    std::string backend() const override { return worker().backend(); }
    std::string description() const override;
    std::size_t vector_width() const override { return worker().vector_width(); }
    std::size_t compute_units() const override { return worker().compute_units(); }
    Programs load(std::vector<jit::Kernel> kernels) override;
    void update(const jit::Table& table) override;
    std::unique_ptr<Queue> make_queue() override;
    double busy_seconds() const override { return accelerator_->busy_seconds(); }
    void pass_on_warning() override;

  private:
    class GuardedProgram;
    class GuardedQueue;
    struct KernelSet;

    const Device& worker() const { return is_given_up_ ? *cpu_ : *accelerator_; }
    /// Runs `work` unless the accelerator has been given up, and gives it up if `work` throws. Returns whether the
    /// accelerator is still trusted.
    bool attempt(const std::function<void()>& work);

    std::unique_ptr<Device> accelerator_;
    /// This CPU device is not shared with the machine, because any thread may have to load kernels on it.
    std::unique_ptr<Device> cpu_;
    std::mutex loading_on_cpu_;
    DevicePolicy policy_;
    bool checks_plans_;
    PlanCheck plan_check_;
    std::thread::id maker_ = std::this_thread::get_id();
    std::atomic<bool> is_given_up_ = false;
    std::mutex warning_mutex_;
    /// The warning waits here until a thread that may report it comes by.
    std::string warning_;
};

}  // namespace hemera
