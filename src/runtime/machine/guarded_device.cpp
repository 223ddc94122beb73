#include "runtime/machine/guarded_device.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include "core/support/interrupt.hpp"

namespace hemera {

std::string DevicePolicy::verdict(const std::string& device, const std::string& reason) const {
    // A compiler's log follows the reason after a colon and a line break.
    const std::size_t end = std::min(reason.find(":\n"), reason.size());
    const std::string log = reason.substr(std::min(end + 1, reason.size()));
    const std::string fault = fmt::format("{} cannot be used: {}", device, reason.substr(0, end));
    if (is_required) throw std::runtime_error(fmt::format("{}. Use the back end cpu.{}", fault, log));
    return fmt::format("{}. The run goes on without it.{}", fault, log);
}

/// The kernels of one call of load(). The CPU compiles them only when it first needs one.
struct GuardedDevice::KernelSet {
    std::vector<jit::Kernel> kernels;
    Programs on_accelerator;
    Programs on_cpu;
    std::atomic<bool> is_on_cpu = false;
};

class GuardedDevice::GuardedProgram : public Program {
  public:
    GuardedProgram(GuardedDevice& device, std::shared_ptr<KernelSet> set, std::size_t index)
        : device_(device), set_(std::move(set)), index_(index) {}

    /// An accelerator that fails leaves the batch as it was, so the CPU can start again from it.
    void run(Batch& batch, std::span<const double> arguments) const override {
        bool is_done = false;
        device_.attempt([&] {
            set_->on_accelerator[index_]->run(batch, arguments);
            is_done = true;
        });
        if (!is_done) on(*device_.cpu_).run(batch, arguments);
    }

    const Program& on(const Device& device) const override {
        if (&device == device_.accelerator_.get()) return *set_->on_accelerator[index_];
        if (!set_->is_on_cpu) {
            const std::scoped_lock lock(device_.loading_on_cpu_);
            if (!set_->is_on_cpu) set_->on_cpu = device_.cpu_->load(set_->kernels);
            set_->is_on_cpu = true;
        }
        return *set_->on_cpu[index_];
    }

  private:
    GuardedDevice& device_;
    std::shared_ptr<KernelSet> set_;
    std::size_t index_;
};

class GuardedDevice::GuardedQueue : public Queue {
  public:
    explicit GuardedQueue(GuardedDevice& device) : device_(device) {}

    void start(const Sweeps& sweeps) override {
        sweeps_ = sweeps;
        device_.attempt([&] {
            if (!queue_) queue_ = device_.accelerator_->make_queue();
            queue_->start(sweeps);
        });
    }

    bool advance(const std::function<void()>& wake) override {
        bool is_done = false;
        const bool is_trusted = device_.attempt([&] {
            is_done = queue_->advance(wake);
            if (is_done && device_.checks_plans_) device_.plan_check_.examine(sweeps_, *device_.cpu_);
        });
        if (is_trusted) return is_done;
        // Destroying the queue waits for the accelerator to let go of the sweeps.
        queue_.reset();
        // The caller counts on this queue for the work of a whole device, so the CPU uses all its cores for it.
        device_.cpu_->team.for_ranges(sweeps_.size(), [&](std::size_t first, std::size_t end) {
            const auto part = std::span(sweeps_).subspan(first, end - first);
            device_.cpu_->make_queue()->run_and_wait(Sweeps(part.begin(), part.end()));
        });
        return true;
    }

  private:
    GuardedDevice& device_;
    Sweeps sweeps_;
    std::unique_ptr<Queue> queue_;
};

GuardedDevice::GuardedDevice(std::unique_ptr<Device> accelerator, std::unique_ptr<Device> cpu, DevicePolicy policy,
                             bool checks_plans)
    : accelerator_(std::move(accelerator)),
      cpu_(std::move(cpu)),
      policy_(std::move(policy)),
      checks_plans_(checks_plans) {
    accelerator_->front = cpu_->front = this;
    team = accelerator_->team = cpu_->team;
}

std::string GuardedDevice::description() const {
    return is_given_up_ ? fmt::format("{} in place of {}", cpu_->description(), accelerator_->description())
                        : accelerator_->description();
}

bool GuardedDevice::attempt(const std::function<void()>& work) {
    try {
        if (!is_given_up_) work();
    } catch (const Interrupted&) {
        throw;
    } catch (const std::runtime_error& error) {
        std::string warning = policy_.verdict(accelerator_->description(), error.what());
        std::unique_lock lock(warning_mutex_);
        if (!is_given_up_.exchange(true)) warning_ = std::move(warning);
        lock.unlock();
        pass_on_warning();
    }
    return !is_given_up_;
}

void GuardedDevice::pass_on_warning() {
    if (!is_given_up_ || (!policy_.any_thread_may_warn && std::this_thread::get_id() != maker_)) return;
    std::unique_lock lock(warning_mutex_);
    const std::string warning = std::exchange(warning_, {});
    lock.unlock();
    if (!warning.empty()) policy_.warn(warning);
}

Programs GuardedDevice::load(std::vector<jit::Kernel> kernels) {
    const auto set = std::make_shared<KernelSet>();
    Programs programs;
    while (programs.size() < kernels.size())
        programs.push_back(std::make_shared<GuardedProgram>(*this, set, programs.size()));
    const auto is_for_plan = [](const jit::Kernel& kernel) { return kernel.use != jit::KernelUse::batch; };
    if (!policy_.is_required || std::ranges::any_of(kernels, is_for_plan)) set->kernels = kernels;
    attempt([&] { set->on_accelerator = accelerator_->load(std::move(kernels)); });
    return programs;
}

void GuardedDevice::update(const jit::Table& table) {
    attempt([&] { accelerator_->update(table); });
}

std::unique_ptr<Queue> GuardedDevice::make_queue() {
    if (is_given_up_) return cpu_->make_queue();
    return std::make_unique<GuardedQueue>(*this);
}

}  // namespace hemera
