#include "jobs/fit/projection.hpp"

#include <algorithm>
#include <numeric>

#include "core/support/interrupt.hpp"
#include "core/support/item_random.hpp"
#include "jobs/fit/density_points.hpp"

namespace hemera {

namespace {

/// Fills the points of the average. The observables form a Latin hypercube, and the columns that the density does not
/// describe take the values of the example events.
void fill_for_average(const SampleModel& model, const std::vector<Numbers>& examples, std::size_t size,
                      DensityPoints& points) {
    ItemRandom random(0, ItemRandom::Purpose::toys, 0);
    for (std::size_t column = 0; column < model.columns.size(); ++column) {
        const std::span values(points.input(column), size);
        const bool is_described = model.density->observables.contains(column);
        for (std::size_t i = 0; i < size; ++i) {
            values[i] = is_described ? (static_cast<double>(i) + 0.5) / static_cast<double>(size)
                                     : examples[i * examples.size() / size][column];
            if (is_described) std::swap(values[i], values[random.below(i + 1)]);
        }
    }
}

/// A costly density, such as a conditional convolution, gets fewer points than the grid asks for.
std::size_t points_to_average(const SampleModel& model, const SampleData& data, const ProjectionGrid& grid,
                              std::size_t operations) {
    constexpr std::size_t usual_operations = 4000;
    constexpr std::size_t greatest_saving = 32;
    if (model.columns.size() == 1) return 1;
    const std::size_t affordable =
        grid.points_of_average / std::clamp<std::size_t>(operations / usual_operations, 1, greatest_saving);
    return model.axes.size() == 1 ? std::min<std::size_t>(affordable, data.entry_counts.kept) : affordable;
}

/// Merges the landmarks (see Proposal::landmarks()) with even steps through each bin, in rising order.
Numbers places_along(const ProjectionGrid& grid, Numbers landmarks) {
    for (std::size_t bin = 0; bin + 1 < grid.edges.size(); ++bin)
        std::ranges::copy(even_edges({grid.edges[bin], grid.edges[bin + 1]}, grid.points_per_bin),
                          std::back_inserter(landmarks));
    std::ranges::sort(landmarks);
    landmarks.erase(std::ranges::unique(landmarks).begin(), landmarks.end());
    return landmarks;
}

}  // namespace

bool has_projections(const SampleModel& model, const SampleData& data) {
    return model.weight_columns.empty() &&
           (!data.blocks.empty() || model.columns.size() == model.density->observables.size());
}

Projection projection_of(const SampleModel& model, const SampleData& data, const Numbers& parameters,
                         const Proposal& proposal, std::size_t along, const ProjectionGrid& grid) {
    constexpr std::size_t most_places_at_once = 512;
    std::set<std::size_t> others = model.density->observables;
    others.erase(along);
    DensityPoints points(model, parameters, proposal, others, 1);
    const std::size_t averaged = points_to_average(model, data, grid, points.operations);
    // With nothing to average over, the points of one batch are different places.
    const std::size_t at_once = model.columns.size() == 1 ? most_places_at_once : 1;
    points.resize(averaged * at_once);
    if (model.columns.size() > 1)
        fill_for_average(model, model.columns.size() > model.axes.size() ? data.examples(averaged) : Matrix(), averaged,
                         points);
    const Numbers places = places_along(grid, proposal.landmarks(along));
    Projection found{{{"model", places}}, Numbers(grid.edges.size() - 1)};
    for (const std::string& name : points.part_names) found.curves.push_back({name, places});
    for (std::size_t first = 0; first < places.size(); first += at_once) {
        throw_if_interrupted();
        for (std::size_t k = 0; k < at_once; ++k)
            std::fill_n(points.input(along) + k * averaged, averaged, places[std::min(first + k, places.size() - 1)]);
        points.evaluate();
        for (std::size_t i = 0; Figure::Curve& curve : found.curves) {
            const double* values = i == 0 ? points.density() : points.part(i - 1);
            ++i;
            for (; curve.y.size() < std::min(first + at_once, places.size()); values += averaged) {
                const double sum = std::accumulate(values, values + averaged, 0.0);
                curve.y.push_back(std::isfinite(sum) ? sum : 0);
            }
        }
    }
    const Numbers& heights = found.curves[0].y;
    for (std::size_t i = 0; i + 1 < places.size(); ++i)
        found.shares[bin_of(grid.edges, places[i])] += (places[i + 1] - places[i]) * (heights[i] + heights[i + 1]) / 2;
    const double total = std::accumulate(found.shares.begin(), found.shares.end(), 0.0);
    for (double& share : found.shares) share /= total;
    for (Figure::Curve& curve : found.curves) {
        for (double& y : curve.y) y /= total;
    }
    return found;
}

}  // namespace hemera
