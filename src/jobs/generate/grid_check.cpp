#include "jobs/generate/grid_check.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "input/card/card_writer.hpp"
#include "physics/phasespace/cut_regions.hpp"

namespace hemera {

namespace {

/// Grids of format version 1 were made with channels that followed only the simple limits of Cuts. The channels are
/// still those unless the cuts give further bounds or a hierarchy of scales.
ChannelsSinceVersion1 channels_since_version_1(const Setup& setup) {
    const bool are_same = std::ranges::all_of(setup.classes, [&](const AmplitudeClass& members) {
        const Cuts cuts = setup.cuts_for(members[0]);
        return std::ranges::none_of(regions_of(cuts, setup.collider.energy), [](const BoundedRegion& region) {
            return region.has_bounds() || region.hierarchy();
        });
    });
    return are_same ? ChannelsSinceVersion1::same : ChannelsSinceVersion1::changed;
}

bool agree(const Estimate& a, const Estimate& b) {
    constexpr double most_errors_apart = 5;
    return std::abs(a.value - b.value) <= most_errors_apart * std::sqrt(a.variance + b.variance);
}

/// Adapts the present samplers in place of the grid's. Its integral is kept, unless the new one contradicts it.
SavedGrid with_new_samplers(SavedGrid grid, const ProcessIntegrator& integrator, const IntegrationGoal& goal,
                            Reporter& reporter) {
    reporter.note(
        "The grid was made for the channels of the diagrams, so the faster sampler for many jets is trained now. Keep "
        "it with --save-grid.");
    const Integral saved = std::exchange(grid.integral, integrator.integrate(goal));
    const Estimate found = grid.integral.total();
    if (!agree(saved.total(), found)) {
        reporter.note(fmt::format(
            "Warning: the grid has the integral {:.6g} +- {:.2g}, but {:.6g} +- {:.2g} is found now, and used.",
            saved.total().value, saved.total().error(), found.value, found.error()));
    } else if (saved.total().variance < found.variance) {
        grid.integral.parts = saved.parts;
        grid.integral.chi_square = saved.chi_square;
        grid.integral.iterations = saved.iterations;
        grid.integral.passes.clear();
    }
    return grid;
}

/// Whether new points from the grid reproduce the integral that is saved with it.
bool has_its_integral(const SavedGrid& grid, const TalliedIntegrands& tallies, Dispatcher& dispatcher,
                      Reporter& reporter) {
    const Estimate saved = grid.integral.total();
    Integral trial = grid.integral;
    Estimate found;
    // A short pass may miss rare large weights, so only a longer one can reject the grid.
    for (const double points : {2e5, 2e6}) {
        trial.evaluations = points;
        found = integrate_alike(tallies, tallies, trial, grid.seed, dispatcher, [&](double done) {
                    reporter.progress("checking", done);
                }).value_or(Estimate());
        if (!agree(found, saved)) continue;
        reporter.note(
            fmt::format("The grid has no checksum, as its format is version 1. A check of its integral gives {:.6g} "
                        "+- {:.2g}, which agrees.",
                        found.value, found.error()));
        return true;
    }
    reporter.note(fmt::format(
        "Warning: the grid has the integral {:.6g} +- {:.2g}, but its points give {:.6g} +- {:.2g}. It was edited, or "
        "made by a release that read the card differently.",
        saved.value, saved.error(), found.value, found.error()));
    return false;
}

}  // namespace

std::optional<SavedGrid> usable_grid(const std::filesystem::path& path, const Setup& setup,
                                     const ProcessIntegrator& integrator, const IntegrationGoal& goal,
                                     Dispatcher& dispatcher, Reporter& reporter) {
    const TalliedIntegrands& tallies = integrator.tallies();
    const std::string card = card_text(setup.card, setup.model, CardParts::integrand_only);
    std::optional<SavedGrid> grid = read_grid(path, card, tallies.integrands(), channels_since_version_1(setup));
    if (grid && !grid->has_samplers) return with_new_samplers(std::move(*grid), integrator, goal, reporter);
    if (grid && (grid->has_checksum || has_its_integral(*grid, tallies, dispatcher, reporter))) return grid;
    reporter.note(
        fmt::format("The grid '{}' of format version 1 cannot serve this run, so the process is "
                    "integrated again. Keep the result with --save-grid.",
                    path.string()));
    return std::nullopt;
}

}  // namespace hemera
