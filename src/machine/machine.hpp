#pragma once

#include "dispatch/dispatcher.hpp"
#include "gpu/driver.hpp"

namespace hemera {

struct MachineChoice {
    /// cpu, cuda, opencl or all; or empty, for the best that is present.
    std::string backend{};
    /// 0 for this rank's share of the cores, and for the widest vectors.
    std::size_t threads = 0;
    std::size_t vector_width = 0;
};

/// The hardware that this process works with. All ranks of a job must make one, before anything else that can fail.
class Machine {
  public:
    explicit Machine(const MachineChoice& choice, Ranks* ranks = nullptr);
    Machine(const Machine&) = delete;
    Machine& operator=(const Machine&) = delete;

    /// The CPU, which sets a run up and makes event records whatever the back end.
    Device& host() { return *host_; }
    /// The first of those that take sweeps.
    Device& device() { return *devices_[0]; }
    /// Its threads start at the first call.
    Dispatcher& dispatcher();

    /// `all` if the devices are of several kinds.
    std::string backend() const;
    std::string description() const;

  private:
    Ranks* ranks_;
    std::size_t threads_;
    std::unique_ptr<Device> host_;
    std::vector<std::unique_ptr<Device>> accelerators_;
    std::vector<Device*> devices_;
    std::optional<Dispatcher> dispatcher_;
};

/// Every CUDA and OpenCL device, usable or not.
std::vector<gpu::Finding> find_accelerators();

/// HEMERA_TEAM_SHAPE, as "points,crews,look-ahead": it replaces the planner's choice, for tuning.
std::optional<kernel::TeamShape> team_shape_from_environment();

}  // namespace hemera
