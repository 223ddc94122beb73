#include "evaluate/benchmark.hpp"

#include <algorithm>
#include <chrono>
#include <numeric>

#include "evaluate/test_points.hpp"

namespace hemera {

namespace {

class Stopwatch {
  public:
    double seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

  private:
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace

BenchmarkResult run_benchmark(const Model& model, const std::vector<AmplitudeClass>& classes, Widths widths,
                              double seconds, std::uint64_t seed, Device& device, const Dispatcher& dispatcher) {
    const Stopwatch setup;
    std::vector<kernel::Kernel> kernels;
    std::vector<std::size_t> result_columns;
    double operations = 0;
    for (const AmplitudeClass& members : classes) {
        const AmplitudeColumns columns = AmplitudeColumns::alone(members[0].legs().size());
        kernels.push_back(
            SquaredAmplitude(model, members[0], {widths}).kernel(columns, inline_limit_among(classes.size())));
        operations += static_cast<double>(kernels.back().operations);
        result_columns.push_back(columns.result);
    }
    const Programs programs = device.load(std::move(kernels));
    const auto amplitudes = static_cast<double>(classes.size());
    BenchmarkResult result{0, operations / amplitudes, setup.seconds(), 0};

    // A work item takes a few milliseconds.
    constexpr double operations_per_item = 5e7;
    constexpr std::size_t fewest_points = 8;
    const std::size_t points = fewest_points * static_cast<std::size_t>(std::clamp(
                                                   operations_per_item / operations / fewest_points, 1.0, 128.0));
    const auto repeats = static_cast<std::size_t>(1 + operations_per_item / (operations * static_cast<double>(points)));
    std::vector<Batch> batches;
    for (std::size_t i = 0; i < classes.size(); ++i) {
        Batch& batch = batches.emplace_back(test_points(model, classes[i][0], points, seed, device));
        programs[i]->run(batch, {});
        const double* values = batch[result_columns[i]];
        result.mean_me2 += std::accumulate(values, values + fewest_points, 0.0) / (fewest_points * amplitudes);
    }

    const Stopwatch clock;
    double evaluated = 0;
    dispatcher.stream([&] { return clock.seconds() < seconds ? std::optional(true) : std::nullopt; },
                      [&](bool) {
                          thread_local Batch own;
                          for (std::size_t i = 0; i < programs.size(); ++i) {
                              own = batches[i];
                              for (std::size_t repeat = 0; repeat < repeats; ++repeat) programs[i]->run(own, {});
                          }
                          return static_cast<double>(points * repeats) * amplitudes;
                      },
                      [&](double count) {
                          evaluated += count;
                          return true;
                      });
    result.me_per_second = evaluated / clock.seconds();
    return result;
}

}  // namespace hemera
