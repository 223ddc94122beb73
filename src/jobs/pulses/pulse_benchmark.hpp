// Times the fits of a card on waveforms that are already in memory.
#pragma once

#include "jobs/pulses/pulse_fitter.hpp"
#include "runtime/dispatch/plan_timing.hpp"

namespace hemera::pulses {

struct PulseBenchmarkRequest {
    /// Without a source, toy waveforms are fitted.
    std::optional<TableSource> waveforms{};
    bool is_single_precision = false;
    double seconds = 2;
    std::size_t block_size = usual_block_size;
};

struct PulseSpeed {
    /// The rate of all threads, devices and ranks together.
    double waveforms_per_second = 0;
    /// The number of different waveforms, and the sum of their amplitudes in time.
    std::size_t waveforms = 0;
    double checksum = 0;
    /// The seconds that a waveform takes in each stage, on one core or one device.
    StageTimes stages{};
};

/// Every MPI rank must call this. Only rank 0 gets a result.
std::optional<PulseSpeed> time_fits(const PulseCard& card, const PulseBenchmarkRequest& request, Dispatcher& dispatcher,
                                    Reporter& reporter);

}  // namespace hemera::pulses
