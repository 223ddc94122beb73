#include "apps/bench/chain_benchmark.hpp"

#include <algorithm>
#include <numeric>

#include "apps/bench/timed_run.hpp"
#include "core/support/interrupt.hpp"

namespace hemera {

namespace {

constexpr const char* chain_task = "chain";
/// The adaptation takes about a second on one core.
constexpr double operations_for_adapting = 1e10;

/// Does all the work of one item of trial points in unweighting, but returns only the number of those points.
class CountedTrials : public SingleRoundTask {
  public:
    explicit CountedTrials(std::unique_ptr<TrialTask> trials) : trials_(std::move(trials)) {}

    std::vector<Sweep> plan(const Bytes& item) const override { return trials_->plan(item); }
    Bytes finish(const Bytes& item, const std::vector<Sweep>& sweeps) const override {
        trials_->finish(item, sweeps);
        return throughput_of(sweeps);
    }

  private:
    std::unique_ptr<TrialTask> trials_;
};

/// Sorts the times of a recipe's programs into stages. The random numbers are made in the same kernel as phase space.
/// To tell the two apart, the benchmark adds a last program that makes only the random numbers.
struct StageSeconds {
    double random_numbers = 0;
    double phase_space = 0;
    double pdfs = 0;
    double matrix_element = 0;
    double copies = 0;
    double unweighting = 0;

    /// The programs are, in order: the integrand's; then those that tally and unweight; and last the random numbers.
    /// The estimate of a matrix element counts as part of that.
    void add(const LaunchTimes& times, const CrossSection& integrand) {
        if (times.programs.empty()) return;
        const auto collision = times.programs.begin();
        const auto weight = collision + std::ssize(integrand.programs()) - 1;
        const auto luminosity = collision + static_cast<std::ptrdiff_t>(integrand.place_of_luminosity());
        const auto random_alone = times.programs.end() - 1;
        random_numbers += times.numbering + *random_alone;
        phase_space += std::max(0.0, *collision - *random_alone) + *weight;
        pdfs += *luminosity;
        matrix_element += std::accumulate(collision + 1, weight, 0.0) - *luminosity;
        copies += times.copies;
        unweighting += std::accumulate(weight + 1, random_alone, times.tallies);
    }
};

}  // namespace

ChainBenchmark::ChainBenchmark(const Card& card, const BenchmarkSettings& settings, Machine& machine,
                               Reporter& reporter)
    : settings_(settings),
      machine_(machine),
      reporter_(reporter),
      setup_(card, settings.pdf_folders, machine.host(), reporter),
      integrands_(setup_, settings.precision, machine.dispatcher(), machine.host(), reporter) {
    machine.dispatcher().define(chain_task, [this](const Bytes& description) {
        return std::make_unique<CountedTrials>(make_task(description));
    });
}

std::unique_ptr<TrialTask> ChainBenchmark::make_task(const Bytes& description) const {
    auto task = std::make_unique<TrialTask>(integrands_.tallies(), description);
    for (Recipe& recipe : task->recipes()) recipe.points_per_launch = settings_.batch_size;
    return task;
}

std::optional<ChainSpeed> ChainBenchmark::run() const {
    const TalliedIntegrands& tallies = integrands_.tallies();
    const IntegrationGoal goal{.seed = setup_.card.seed, .overweight = setup_.card.overweight};
    const Integral integral = adapt_briefly(tallies, goal, operations_for_adapting, machine_.dispatcher());
    if (integral.total().value == 0) {
        reporter_.note("Only the matrix element is timed, since none of the first points has a weight.");
        return std::nullopt;
    }
    TrialPlan plan = plan_trials(tallies.integrands(), integral, goal);
    plan.points_per_item = std::max(plan.points_per_item, settings_.batch_size.value_or(0));
    const Bytes description = pack(plan) + tallies.samplers();

    ChainSpeed speed{
        .points_per_second = run_for(settings_.seconds, machine_.dispatcher(), chain_task, description).rate(),
        .operations_per_point = 0,
        .checksum = integral.total().value,
        .stages = {}};
    for (std::size_t i = 0; i < integral.shares.size(); ++i) {
        speed.operations_per_point += std::accumulate(integral.shares[i].begin(), integral.shares[i].end(), 0.0) *
                                      static_cast<double>(integrands_.parts()[i]->operations());
    }
    time_stages(description, speed);
    return speed;
}

void ChainBenchmark::time_stages(const Bytes& description, ChainSpeed& speed) const {
    const std::unique_ptr<TrialTask> task = make_task(description);
    for (auto part = integrands_.parts().begin(); Recipe& recipe : task->recipes()) {
        recipe.programs.push_back(machine_.dispatcher().load({(*part++)->trace_random_numbers()})[0]);
        ++recipe.columns;
        recipe.is_timed = true;
    }

    const std::unique_ptr<Queue> queue = machine_.device().make_queue();
    StageSeconds seconds;
    double points = 0;
    const Stopwatch clock;
    for (std::size_t item = 0; item == 0 || clock.seconds() < settings_.seconds / 2; ++item) {
        throw_if_interrupted();
        std::vector<Sweep> sweeps = task->plan(pack(item));
        Sweeps all;
        for (Sweep& sweep : sweeps) all.push_back(&sweep);
        queue->run_and_wait(all);
        const Stopwatch shuffling;
        task->finish(pack(item), sweeps);
        seconds.unweighting += shuffling.seconds();
        for (const Sweep& sweep : sweeps) {
            seconds.add(sweep.times, *integrands_.parts()[task->integrand_of(sweep)]);
            points += static_cast<double>(sweep.points());
        }
    }
    speed.stages = {{"random_numbers", seconds.random_numbers},
                    {"phase_space", seconds.phase_space},
                    {"pdfs", seconds.pdfs},
                    {"matrix_element", seconds.matrix_element},
                    {"copies", seconds.copies},
                    {"unweighting", seconds.unweighting}};
    for (ChainSpeed::Stage& stage : speed.stages) stage.seconds /= points;
}

}  // namespace hemera
