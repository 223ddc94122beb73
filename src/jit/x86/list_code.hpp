// The machine code of a step on lists. Its loop reads and writes the arrays in place, where that of machine_code.hpp
// needs them copied to and from a batch.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "jit/lists/list_plan.hpp"
#include "jit/lists/phases.hpp"
#include "jit/lists/test_groups.hpp"
#include "jit/x86/list_routine.hpp"

namespace hemera::x86 {

/// Many threads may run the code at once.
class ListCode {
  public:
    /// has_list_routines() must hold for the kernel. `lanes` is the number of doubles in a vector.
    ListCode(const jit::Kernel& kernel, std::size_t lanes);

    void run(const lists::HostLaunch& launch) const;

  private:
    struct PhaseCode {
        std::size_t offset;
        std::vector<lists::DistantGather> prefetched;
    };

    std::shared_ptr<std::uint8_t> code_;
    std::vector<std::uint64_t> pool_;
    std::vector<PhaseCode> phases_;
    std::size_t own_columns_ = lists::first_loaded_column;
    std::size_t passed_columns_;
    std::size_t spilled_doubles_ = 0;
};

}  // namespace hemera::x86
