// Presents the scores of `tracks --truth`, and the event that a report draws.
#pragma once

#include "apps/commands/context.hpp"
#include "jobs/tracks/event_sketch.hpp"
#include "jobs/tracks/scoring.hpp"

namespace hemera::commands {

/// A rate of nothing is null.
Json scores_json(const TrackScoring& scoring);
std::string scores_text(const TrackScoring& scoring, const std::string& length_unit);
Json sketch_json(const EventSketch& sketch);

}  // namespace hemera::commands
