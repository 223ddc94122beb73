#include "list_plans.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "jit/lists/list_idioms.hpp"

namespace hemera::testing {

std::vector<std::shared_ptr<Device>> devices_like(Machine& machine) {
    if (machine.backend() != "cpu") return {std::shared_ptr<Device>(&machine.device(), [](Device* /*kept*/) {})};
    std::vector<std::shared_ptr<Device>> devices{make_interpreter_device()};
    for (const std::size_t width : cpu_vector_widths()) devices.push_back(make_cpu_device(width));
    return devices;
}

Recipe recipe_on(Device& device, const lists::TracedPlan& plan) {
    return {.columns = 0, .given = 0, .programs = device.load(plan.kernels), .plan = plan.plan};
}

std::vector<Sweep> run_cases(Device& device, const Recipe& recipe, const std::vector<Lists>& cases) {
    std::vector<Sweep> sweeps;
    sweeps.reserve(cases.size());
    Sweeps pointers;
    for (const Lists& inputs : cases)
        pointers.push_back(&sweeps.emplace_back(Sweep{.recipe = &recipe, .inputs = inputs}));
    device.make_queue()->run_and_wait(pointers);
    return sweeps;
}

::testing::AssertionResult are_same(const Lists& found, const Lists& expected) {
    const auto is_same = [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); };
    if (found.size() != expected.size()) return ::testing::AssertionFailure() << found.size() << " outputs";
    for (std::size_t i = 0; i < expected.size(); ++i) {
        if (found[i].size() != expected[i].size()) return ::testing::AssertionFailure() << found[i].size() << " arrays";
        for (std::size_t k = 0; k < expected[i].size(); ++k) {
            const Numbers& own = found[i][k];
            const Numbers& right = expected[i][k];
            const auto [value, right_value] = std::ranges::mismatch(own, right, is_same);
            if (value == own.end() && right_value == right.end()) continue;
            const std::string fault = own.size() != right.size()
                                          ? fmt::format("{} rows and not {}", own.size(), right.size())
                                          : fmt::format("{} and not {} in row {} of {}", *value, *right_value,
                                                        value - own.begin(), own.size());
            return ::testing::AssertionFailure() << fmt::format("array {} of output {} has {}", k, i, fault);
        }
    }
    return ::testing::AssertionSuccess();
}

void expect_as_judged(Machine& machine, const lists::TracedPlan& plan, const std::vector<Lists>& cases,
                      const std::function<Lists(const Lists&)>& judge, bool may_join) {
    std::vector<Lists> expected(cases.size());
    std::ranges::transform(cases, expected.begin(), judge);
    for (const std::shared_ptr<Device>& device : devices_like(machine)) {
        Recipe recipe = recipe_on(*device, plan);
        for (const std::size_t joined : std::set<std::size_t>{1, may_join ? cases.size() : 1}) {
            recipe.sweeps_per_launch = joined;
            const std::vector<Sweep> sweeps = run_cases(*device, recipe, cases);
            for (std::size_t i = 0; i < cases.size(); ++i) {
                ASSERT_TRUE(are_same(sweeps[i].outputs, expected[i]))
                    << fmt::format("case {} on {}, joining {}", i, device->description(), joined);
            }
        }
    }
}

Numbers Dice::whole_numbers(std::size_t count, double end) {
    Numbers numbers(count);
    std::ranges::generate(numbers, [&] { return whole_below(end); });
    return numbers;
}

Numbers Dice::rough_numbers(std::size_t count) {
    Numbers numbers = whole_numbers(count, 20);
    for (double& number : numbers) number = std::ldexp(uniform() - 0.5, static_cast<int>(number));
    return numbers;
}

lists::Array starts_of_parts(lists::ListTracer& plan, const lists::Array& part) {
    return plan.search(part, row_numbers(plan, lists::parts));
}

}  // namespace hemera::testing
