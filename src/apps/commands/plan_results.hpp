// What `bench` and `compare` have in common for the cards of `pulses` and of `tracks`.
#pragma once

#include "apps/commands/context.hpp"
#include "core/math/decade_histogram.hpp"
#include "runtime/dispatch/plan_timing.hpp"

namespace hemera::commands {

/// Throws an InputError if `bench` has been given a flag that only a process takes.
void refuse_flags_of_process(const Options& options);

/// What the stages' times refer to, such as one "event", and the unit in which the text gives them.
struct StageUnits {
    const char* each;
    const char* time;
    double seconds;
};

/// Adds the object "stages" to the JSON, and a line for each stage to the text.
void add_stages(const StageTimes& stages, const StageUnits& units, Json& json, std::string& text);

/// The two sides of a comparison. Rank 0 compares alone.
struct ComparisonContext {
    ComparisonContext(const Options& options, Reporter& reporter);

    /// Puts the names of the sides in front of the JSON and of the text.
    Outcome outcome(const Json& result, std::string_view text);

    Ranks alone;
    Context tested;
    Machine reference;
    Precision reference_precision;
};

Json histogram_json(const DecadeHistogram& histogram);
/// Has a column for each histogram, and a line for each bin that is not empty in all.
std::string histogram_lines(std::span<const DecadeHistogram> histograms);

}  // namespace hemera::commands
