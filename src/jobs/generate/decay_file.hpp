// The job behind `hemera decay`: decays the particles in an existing LHE file.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>

#include "physics/collider/card.hpp"
#include "runtime/dispatch/journalled_run.hpp"
#include "runtime/machine/machine.hpp"

namespace hemera {

struct DecayFiles {
    std::filesystem::path events;
    std::filesystem::path output;
    JournalChoice journal{};
};

struct DecayResult {
    std::size_t events_read = 0;
    /// Fewer events are written than read if their branching ratios differ.
    std::size_t events = 0;
    /// The mean branching ratio, and the file's cross section in pb times that.
    double branching_ratio = 1;
    double cross_section = 0;
    /// The number of events whose decays were above their ceilings.
    std::size_t overweight_events = 0;
};

/// Copies an LHE file with the decays of the card. Every MPI rank must call this, and only rank 0 gets a result.
std::optional<DecayResult> decay_file(Card card, const DecayFiles& files, Machine& machine, Reporter& reporter);

}  // namespace hemera
