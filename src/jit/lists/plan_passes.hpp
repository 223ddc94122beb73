// Improves a traced plan before a device gets it. Neither pass changes a result.
#pragma once

#include <vector>

#include "jit/lists/list_plan.hpp"

namespace hemera::lists {

inline bool has_one_call(const jit::Kernel& kernel) {
    return kernel.routines.size() == 1 && kernel.schedule.size() == 1 + kernel.routines[0].operands.size();
}

/// Drops the steps, results and kernels that no output needs, and fills in Step::made and Step::released.
void drop_unneeded_work(Plan& plan, std::vector<jit::Kernel>& kernels);

/// Turns gathers into cheaper loads. Along a vector, the rows of a list or the partners of one row rise by 1, and the
/// row of a test of pairs stays the same, with all that is read through it.
void use_vector_loads(jit::Kernel& kernel);

}  // namespace hemera::lists
