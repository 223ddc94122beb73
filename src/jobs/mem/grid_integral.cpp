#include "jobs/mem/grid_integral.hpp"

#include <algorithm>

#include "core/support/interrupt.hpp"

namespace hemera {

GridIntegral::GridIntegral(const WeighCard& card, const Hypothesis& hypothesis, const WeightPrograms& programs,
                           const ObservedEvent& event)
    : accuracy_(card.accuracy), hypothesis_(hypothesis), assignments_(hypothesis, event) {
    const std::vector<const Assignment*> all = assignments_.all();
    for (const Assignment* assignment : all) {
        const RegionIntegrand& integrand = programs.of(assignment->topology)[0];
        const auto dimensions = static_cast<double>(integrand.dimensions);
        const double share = card.most_evaluations / static_cast<double>(all.size());
        const double coarse = std::max(std::floor(std::pow(share, 1 / std::max(dimensions, 1.0)) / 2), 1.0);
        for (std::size_t point = 0; point < hypothesis.points.size(); ++point) {
            for (const double per_axis : {coarse, 2 * coarse}) {
                grids_.push_back({assignment, &integrand.recipes[point].frozen, point, per_axis > coarse, per_axis,
                                  std::pow(per_axis, dimensions)});
            }
        }
    }
}

void GridIntegral::plan(std::vector<Sweep>& sweeps) {
    throw_if_interrupted();
    for (Grid& grid : grids_) {
        while (grid.planned < grid.points && open_.size() < most_sweeps) {
            GivenValues given(hypothesis_, *grid.assignment, grid.scan_point);
            given[lattice_run_columns.first_index] = grid.planned;
            given[lattice_run_columns.proxy_scale] = 1;
            given[lattice_run_columns.least_keep_probability] = 1;
            given.add_points_per_axis(grid.per_axis);
            const double count = std::min<double>(grid.points - grid.planned, Sweep::most_points);
            sweeps.emplace_back(Sweep{.recipe = grid.recipe}).add_run(static_cast<std::size_t>(count), given.all());
            grid.planned += count;
            open_.push_back(&grid);
        }
    }
}

void GridIntegral::take(std::span<const Sweep>& sweeps) {
    for (Grid* grid : std::exchange(open_, {})) {
        const WeightSums sums(sweeps[0], hypothesis_.detectors.size());
        sweeps = sweeps.subspan(1);
        // A regular grid makes only one estimate, so all its points are in the first of the WeightColumns::replicas.
        grid->sums.resize(sums.kept_values.size());
        for (auto values = sums.kept_values.begin(); double& sum : grid->sums) sum += (*values++)[0];
        non_finite_ += sums.non_finite;
    }
}

Weight GridIntegral::result() const {
    Weight weight{grids_.empty() ? assignments_.status_without_assignment() : WeightStatus::ok,
                  std::vector<Estimate>(hypothesis_.estimates())};
    if (grids_.empty()) return weight;
    std::vector<double> coarse(hypothesis_.estimates());
    for (const Grid& grid : grids_) {
        for (std::size_t index = hypothesis_.estimate_at(grid.scan_point, 0); const double sum : grid.sums) {
            (grid.is_fine ? weight.estimates[index].value : coarse[index]) +=
                sum / grid.points * grid.assignment->factor;
            ++index;
        }
        if (grid.scan_point == 0) weight.evaluations += grid.points;
    }
    for (auto other = coarse.begin(); Estimate& estimate : weight.estimates) {
        estimate.variance = std::pow(estimate.value - *other++, 2);
        if (estimate.error() > accuracy_ * std::abs(estimate.value)) weight.status = WeightStatus::not_converged;
        if (estimate.value == 0) weight.status = WeightStatus::no_solution;
    }
    if (non_finite_ > 0) weight.status = WeightStatus::not_finite;
    return weight;
}

}  // namespace hemera
