// Decides whether a saved VEGAS grid can serve a run.
#pragma once

#include "jobs/generate/grid_file.hpp"
#include "physics/cross_section/process_integrator.hpp"

namespace hemera {

/// Reads a grid and restores the samplers from it. A grid of format version 1 has no checksum, and may have been made
/// with other channels, or with cuts that had another meaning. So its integral is measured again, roughly. If the grid
/// does not fit, the user gets a note and there is no result, and the caller must integrate again.
/// A grid from before the process had a learned sampler gives only its integral, and that sampler is trained.
std::optional<SavedGrid> usable_grid(const std::filesystem::path& path, const Setup& setup,
                                     const ProcessIntegrator& integrator, const IntegrationGoal& goal,
                                     Dispatcher& dispatcher, Reporter& reporter);

}  // namespace hemera
