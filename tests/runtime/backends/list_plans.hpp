// What the tests of plans on lists share.
#pragma once

#include <array>
#include <cmath>
#include <functional>
#include <random>
#include <vector>

#include "backend.hpp"
#include "jit/lists/list_tracer.hpp"

namespace hemera::testing {

using Numbers = std::vector<double>;
/// All inputs of one sweep, or all its outputs.
using Lists = std::vector<ListValues>;

/// The devices that a machine's back end stands for. For the CPU they are each vector width, and the interpreter.
std::vector<std::shared_ptr<Device>> devices_like(Machine& machine);

Recipe recipe_on(Device& device, const lists::TracedPlan& plan);
/// Runs one sweep for each case on one queue.
std::vector<Sweep> run_cases(Device& device, const Recipe& recipe, const std::vector<Lists>& cases);
/// Names the first value whose bits differ. Zeros and NaNs may have any sign in `expected`.
::testing::AssertionResult are_same(const Lists& found, const Lists& expected);

/// Expects each device to give what `judge` makes of each case, with the sweeps apart, and joined if the plan allows.
void expect_as_judged(Machine& machine, const lists::TracedPlan& plan, const std::vector<Lists>& cases,
                      const std::function<Lists(const Lists&)>& judge, bool may_join = true);

/// Lengths around the edges of vectors, batches, blocks and tiles.
constexpr auto awkward_sizes =
    std::to_array<std::size_t>({0, 1, 2, 7, 0, 255, 256, 257, 513, 1023, 1024, 1025, 2047, 2048, 2049, 4500, 0});

/// Seeded random numbers.
class Dice {
  public:
    double whole_below(double end) { return std::floor(uniform() * end); }
    double uniform() { return static_cast<double>(engine_() >> 11) * 0x1p-53; }
    Numbers whole_numbers(std::size_t count, double end);
    /// Numbers of both signs and many magnitudes, whose sum depends on their order.
    Numbers rough_numbers(std::size_t count);

  private:
    std::mt19937_64 engine_{20};  // NOLINT(bugprone-random-generator-seed): tests must be repeatable
};

/// The first row of each part in a list, which lets a plan give rows as they are counted within their own sweep.
lists::Array starts_of_parts(lists::ListTracer& plan, const lists::Array& part);

}  // namespace hemera::testing
