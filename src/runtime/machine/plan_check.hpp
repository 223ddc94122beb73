// Compares an accelerator's first results of each plan on lists with the CPU's. They must agree bit for bit.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "runtime/device/device.hpp"

namespace hemera {

/// Any thread may call it.
class PlanCheck {
  public:
    /// Has the CPU redo some of the finished sweeps, if their plans are still due, and throws if a result differs.
    void examine(const Sweeps& sweeps, Device& cpu);

  private:
    /// An empty output shows little. So a plan is due until each output has had rows, or enough sweeps have passed.
    struct Record {
        std::size_t sweeps = 0;
        std::set<std::size_t> outputs_with_rows;
    };

    bool is_due(const Recipe& recipe);
    void note_passed(const Sweep& sweep);

    std::mutex mutex_;
    std::map<std::weak_ptr<const lists::Plan>, Record, std::owner_less<>> records_;
};

}  // namespace hemera
