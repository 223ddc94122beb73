// The `pulses` job: it fits the amplitudes of overlapping pulses to each waveform of a table.
#pragma once

#include <map>

#include "jobs/pulses/amplitude_table.hpp"
#include "runtime/dispatch/journalled_run.hpp"

namespace hemera::pulses {

struct PulseRequest {
    TableSource waveforms;
    std::filesystem::path output = "amplitudes.csv";
    /// If this is set, it takes the place of the output, and no journal is kept.
    AmplitudeArrays* arrays = nullptr;
    bool is_single_precision = false;
    std::size_t block_size = usual_block_size;
    JournalChoice journal{};
};

struct PulseResult {
    std::map<PulseStatus, std::size_t> entries_by_status;
    /// The time that the waveforms took, without start-up.
    double seconds = 0;
};

/// Every MPI rank must call this. Only rank 0 reads and writes the files, and gets a result.
std::optional<PulseResult> fit_waveforms(const PulseCard& card, const PulseRequest& request, Dispatcher& dispatcher,
                                         Reporter& reporter);

}  // namespace hemera::pulses
