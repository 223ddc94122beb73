// What `bench` and `compare` do with a card for `hemera tracks`.
#pragma once

#include "apps/commands/commands.hpp"
#include "input/tracking/tracker_card.hpp"

namespace hemera::commands {

Outcome bench_tracks(const Options& options, Ranks& ranks, Reporter& reporter);
/// Only rank 0 calls this.
Outcome compare_tracks(const Options& options, Reporter& reporter);

}  // namespace hemera::commands
