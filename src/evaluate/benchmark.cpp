#include "evaluate/benchmark.hpp"

#include <algorithm>

#include "evaluate/test_points.hpp"
#include "kernel/random.hpp"

namespace hemera {

namespace {

constexpr const char* benchmark_task = "benchmark";
/// A work item takes a few milliseconds.
constexpr double operations_per_item = 5e7;
/// Points are used again until making them takes about 1% of the time.
constexpr double operations_per_operation_on_points = 200;
constexpr std::size_t points_in_checksum = 8;

/// Every item is the same points of every amplitude.
class BenchmarkTask : public PlannedTask {
  public:
    BenchmarkTask(const std::vector<Recipe>& recipes, std::size_t points) : recipes_(recipes), points_(points) {}

    std::vector<Sweep> plan(const Bytes& /*item*/) const override {
        std::vector<Sweep> sweeps;
        for (const Recipe& recipe : recipes_) sweeps.emplace_back(Sweep{&recipe}).add_run(points_, {});
        return sweeps;
    }
    Bytes finish(const Bytes& /*item*/, const std::vector<Sweep>& /*sweeps*/) const override { return {}; }

  private:
    const std::vector<Recipe>& recipes_;
    std::size_t points_;
};

}  // namespace

std::optional<BenchmarkResult> run_benchmark(const Model& model, const std::vector<AmplitudeClass>& classes,
                                             const BenchmarkSettings& settings, Machine& machine) {
    Dispatcher& dispatcher = machine.dispatcher();
    const Stopwatch setup;
    std::vector<SquaredAmplitude::Kernels> amplitudes;
    std::vector<kernel::Kernel> kernels;
    double operations = 0;
    double point_operations = 0;
    for (const AmplitudeClass& members : classes) {
        point_operations += static_cast<double>(kernels.emplace_back(test_point_kernel(model, members[0])).operations);
        const SquaredAmplitude::Kernels& amplitude =
            amplitudes.emplace_back(SquaredAmplitude(model, members[0], {{settings.widths}, true})
                                        .kernels(AmplitudeColumns::alone(members[0].legs().size()), settings.precision,
                                                 inline_limit_among(classes.size())));
        kernels.insert(kernels.end(), amplitude.kernels.begin(), amplitude.kernels.end());
        operations += static_cast<double>(amplitude.operations);
    }
    const Programs programs = dispatcher.load(std::move(kernels));
    const auto count = static_cast<double>(classes.size());
    BenchmarkResult result{0, operations / count, setup.seconds(), 0};

    const auto repeats = static_cast<std::size_t>(1 + operations_per_operation_on_points * point_operations /
                                                          std::max(operations, 100.0));
    const double vectors = operations_per_item / (operations * static_cast<double>(repeats * Batch::widest_vector));
    const std::size_t points = Batch::widest_vector * static_cast<std::size_t>(std::clamp(vectors, 1.0, 64.0));
    std::vector<Recipe> recipes;
    for (auto program = programs.begin(); const SquaredAmplitude::Kernels& amplitude : amplitudes) {
        const AmplitudeColumns columns = AmplitudeColumns::alone(classes[recipes.size()][0].legs().size());
        const auto first = program + 1;
        const auto end = first + std::ssize(amplitude.kernels);
        Recipe& recipe = recipes.emplace_back(
            Recipe{amplitude.columns, 0, {program, end}, kernel::random_arguments(settings.seed), {{columns.result}}});
        Sweep checksum{&recipe};
        checksum.add_run(points_in_checksum, {});
        machine.device().make_queue()->run_and_wait({&checksum});
        result.mean_me2 += checksum.sums[0] / (points_in_checksum * count);
        for (std::size_t i = 1; i < repeats; ++i) recipe.programs.insert(recipe.programs.end(), first, end);
        program = end;
    }
    dispatcher.define(benchmark_task, [&](const Bytes&) { return std::make_unique<BenchmarkTask>(recipes, points); });
    if (!dispatcher.lead(fmt::format("seed = {}\noperations = {}\n", settings.seed, operations))) return std::nullopt;

    const Stopwatch clock;
    double items = 0;
    dispatcher.run(
        {benchmark_task,
         {},
         [&] { return items == 0 || clock.seconds() < settings.seconds ? std::optional(Bytes()) : std::nullopt; },
         [&](const Bytes&) { return ++items > 0; }});
    result.me_per_second = items * static_cast<double>(points * repeats) * count / clock.seconds();
    dispatcher.dismiss_others();

    for (std::size_t i = 0; i < classes.size(); ++i) {
        for (const kernel::Kernel& kernel : amplitudes[i].kernels) {
            for (const int architecture : settings.cuda_architectures)
                result.cuda_kernels.emplace_back(classes[i][0].name(model),
                                                 gpu::report_on(kernel, architecture, team_shape_from_environment()));
        }
    }
    return result;
}

}  // namespace hemera
