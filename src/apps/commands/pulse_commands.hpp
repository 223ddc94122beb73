// What `bench` and `compare` do with a card for `hemera pulses`.
#pragma once

#include "apps/commands/commands.hpp"
#include "jobs/pulses/pulse_card.hpp"

namespace hemera::commands {

Outcome bench_pulses(const Options& options, Ranks& ranks, Reporter& reporter);
/// Only rank 0 calls this.
Outcome compare_pulses(const Options& options, Reporter& reporter);

}  // namespace hemera::commands
