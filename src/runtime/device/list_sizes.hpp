// Counts the rows and bytes of a plan's lists while a device follows it. All devices count alike, so they refuse the
// same sweeps at the same step. A device whose joined sweeps pass the limit tries again with fewer of them.
#pragma once

#include <cstddef>
#include <vector>

#include "jit/lists/list_plan.hpp"
#include "runtime/device/sweep.hpp"

namespace hemera {

/// A device that is left to choose joins at most this many sweeps of a plan. Its launches then cost next to nothing.
constexpr std::size_t most_joined_by_choice = 4096;

class ListSizes {
  public:
    /// Starts with the inputs of sweeps that have the same recipe.
    explicit ListSizes(std::span<Sweep* const> sweeps);

    std::size_t operator[](lists::ListId list) const { return rows_[list]; }
    std::size_t operator[](lists::ArrayId array) const { return rows_[plan_.list_of[array]]; }

    /// The number of rows of the step's list, unless that depends on a test.
    std::optional<std::size_t> rows_of(const lists::Step& step) const;
    /// The most rows that the step's list may have.
    std::size_t room_for(const lists::Step& step) const;
    /// Notes that the step has run, and that its list has that many rows.
    void record(const lists::Step& step, std::size_t rows);

  private:
    const lists::Plan& plan_;
    std::vector<std::size_t> rows_;
    std::size_t most_values_;
    /// The number of doubles in all arrays that have been made and not released.
    std::size_t values_ = 0;
};

/// Gives each sweep its rows of one of the plan's outputs. The arrays are in host memory, and have the length of
/// `parts`. Zeros and NaNs lose their signs, in which devices may differ.
void add_output(std::span<Sweep* const> sweeps, std::span<const double> parts, std::span<const double* const> arrays);

}  // namespace hemera
