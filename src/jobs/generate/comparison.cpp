#include "jobs/generate/comparison.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <vector>

#include <fmt/format.h>

#include "core/support/files.hpp"
#include "core/support/interrupt.hpp"
#include "physics/cross_section/process_integrator.hpp"

namespace hemera {

namespace {

/// The grid only has to find where the events are, so a rough integration is enough.
constexpr double grid_accuracy = 0.03;

struct ComparedPoint {
    std::size_t amplitude;
    bool passes;
    double me2;
    double weight;
    bool is_accepted;
    bool is_redone;
};

/// Runs the trials of unweighting on one side, and returns every point instead of only the accepted ones.
class ComparedTrials {
  public:
    ComparedTrials(const ProcessIntegrator& integrands, const Dispatcher& dispatcher, const Bytes& description)
        : integrands_(integrands),
          task_(integrands.tallies(), description),
          queue_(dispatcher.devices()[0]->make_queue()) {
        task_.keep_everything();
    }

    std::vector<ComparedPoint> evaluate(std::size_t item) {
        std::vector<Sweep> sweeps = task_.plan(pack(item));
        Sweeps all;
        for (Sweep& sweep : sweeps) all.push_back(&sweep);
        queue_->run_and_wait(all);
        std::vector<ComparedPoint> points;
        for (const Sweep& sweep : sweeps) {
            const std::size_t part = task_.integrand_of(sweep);
            const CrossSection::Columns& layout = integrands_.parts()[part]->layout();
            const ColumnRange kept = sweep.recipe->kept;
            for (std::span<const double> row = sweep.rows; !row.empty(); row = row.subspan(kept.size())) {
                const auto value = [&](Column column) { return row[kept.offset_of(column)]; };
                const bool passes = value(layout.passes) != 0;
                points.push_back({.amplitude = part,
                                  .passes = passes,
                                  .me2 = passes ? value(layout.me2) : 0,
                                  .weight = value(sample_columns.weight) * value(sample_columns.value_factor),
                                  .is_accepted = value(sample_columns.keep) != 0,
                                  .is_redone = value(sample_columns.redone) != 0});
            }
        }
        return points;
    }

  private:
    const ProcessIntegrator& integrands_;
    TrialTask task_;
    std::unique_ptr<Queue> queue_;
};

double relative_difference(double reference, double tested) {
    if (reference == tested || (!std::isfinite(reference) && !std::isfinite(tested))) return 0;
    const double difference = std::abs(tested / reference - 1);
    return std::isnan(difference) ? std::numeric_limits<double>::infinity() : difference;
}

Differences summarised(std::vector<double> differences) {
    Differences result;
    if (differences.empty()) return result;
    for (const double difference : differences) {
        const double decade = std::clamp(std::floor(std::log10(difference)), Differences::lowest_decade - 1.0, 0.0);
        ++result.by_decade.at(static_cast<std::size_t>(decade + 1 - Differences::lowest_decade));
    }
    std::ranges::sort(differences);
    result.median = differences[differences.size() / 2];
    result.percentile_99 = differences[differences.size() * 99 / 100];
    result.greatest = differences.back();
    return result;
}

/// Collects the differences between the two sides, one point at a time.
class ComparisonSums {
  public:
    std::size_t points() const { return result_.points; }

    void add(const ComparedPoint& reference, const ComparedPoint& tested) {
        if (reference.passes && tested.passes) {
            me2_differences_.push_back(relative_difference(reference.me2, tested.me2));
            weight_differences_.push_back(relative_difference(reference.weight, tested.weight));
        }
        reference_sum_ += std::isfinite(reference.weight) ? reference.weight : 0;
        tested_sum_ += std::isfinite(tested.weight) ? tested.weight : 0;
        result_.cut_flips += reference.passes != tested.passes ? 1 : 0;
        result_.accepted += reference.is_accepted ? 1 : 0;
        result_.unweighting_flips += reference.is_accepted != tested.is_accepted ? 1 : 0;
        result_.redone += tested.is_redone ? 1 : 0;
        ++result_.points;
    }

    Comparison finish() && {
        result_.passing = me2_differences_.size();
        result_.me2 = summarised(std::move(me2_differences_));
        result_.weight = summarised(std::move(weight_differences_));
        result_.integral = relative_difference(reference_sum_, tested_sum_);
        return result_;
    }

  private:
    Comparison result_;
    std::vector<double> me2_differences_;
    std::vector<double> weight_differences_;
    double reference_sum_ = 0;
    double tested_sum_ = 0;
};

constexpr const char* comparison_header =
    "point,amplitude,reference_passes,passes,reference_me2,me2,reference_weight,weight,"
    "reference_accepted,accepted,redone\n";

std::string comparison_row(std::size_t point, const ComparedPoint& reference, const ComparedPoint& tested) {
    return fmt::format("{},{},{:d},{:d},{},{},{},{},{:d},{:d},{:d}\n", point, reference.amplitude, reference.passes,
                       tested.passes, reference.me2, tested.me2, reference.weight, tested.weight, reference.is_accepted,
                       tested.is_accepted, tested.is_redone);
}

}  // namespace

Comparison compare(const Setup& setup, const ComparedSide& reference, const ComparedSide& tested, std::size_t points,
                   const std::optional<std::filesystem::path>& table, Reporter& reporter) {
    std::optional<PendingFile> file;
    if (table) file.emplace(*table).write(comparison_header);
    if (setup.card.regular_grid)
        throw InputError("{}: compare needs VEGAS. Remove this entry.", setup.card.place_of("integration.method"));
    const ProcessIntegrator reference_integrands(setup, reference.precision, reference.dispatcher, reference.host,
                                                 reporter);
    const ProcessIntegrator tested_integrands(setup, tested.precision, tested.dispatcher, tested.host, reporter);
    const IntegrationGoal goal{.seed = setup.card.seed,
                               .accuracy = setup.card.accuracy.value_or(grid_accuracy),
                               .overweight = setup.card.overweight};
    const Integral integral = reference_integrands.integrate(goal);
    TrialPlan plan = plan_trials(reference_integrands.tallies().integrands(), integral, goal);
    plan.settings.reference_bin = WeightSpectrum::bin_of(integral.weight_ceiling);
    const Bytes samplers = reference_integrands.tallies().samplers();
    const std::size_t items = (points + plan.points_per_item - 1) / plan.points_per_item;
    plan.points_per_item = (points + items - 1) / items;
    ComparedTrials reference_side(reference_integrands, reference.dispatcher, pack(plan) + samplers);
    ComparedTrials tested_side(tested_integrands, tested.dispatcher, pack(plan) + samplers);

    ComparisonSums sums;
    for (std::size_t item = 0; sums.points() < points; ++item) {
        throw_if_interrupted();
        const std::vector<ComparedPoint> expected = reference_side.evaluate(item);
        const std::vector<ComparedPoint> found = tested_side.evaluate(item);
        for (std::size_t i = 0; i < expected.size() && sums.points() < points; ++i) {
            if (file) file->write(comparison_row(sums.points(), expected[i], found.at(i)));
            sums.add(expected[i], found.at(i));
        }
        reporter.progress("comparing", static_cast<double>(sums.points()) / static_cast<double>(points));
    }
    if (file) file->commit();
    return std::move(sums).finish();
}

}  // namespace hemera
