// Fits the same waveforms on two devices or in two precisions, and finds where the results differ.
#pragma once

#include "core/math/decade_histogram.hpp"
#include "jobs/pulses/pulse_fitter.hpp"

namespace hemera::pulses {

/// One side of a comparison. Its fits run on the first device of the dispatcher.
struct PulseSide {
    Dispatcher& dispatcher;
    bool is_single_precision;
};

struct PulseComparison {
    struct Difference {
        std::uint64_t entry;
        /// The first stage of the plan whose numbers differ, and one of them on both sides.
        std::string stage;
        std::string quantity;
        double reference;
        double tested;
    };

    std::size_t entries = 0;
    /// The numbers of waveforms with any difference, and with another status.
    std::size_t differing = 0;
    std::size_t status_flips = 0;
    std::optional<Difference> first{};
    /// The differences of the amplitude in time, where both sides have one.
    DecadeHistogram amplitude{};
};

struct PulseComparisonRequest {
    /// Without a source, toy waveforms are compared.
    std::optional<TableSource> waveforms;
    std::size_t most_entries;
    /// This table gets a row for each waveform, with the results of both sides.
    std::optional<std::filesystem::path> table;
};

PulseComparison compare_fits(const PulseCard& card, const PulseSide& reference, const PulseSide& tested,
                             const PulseComparisonRequest& request, Reporter& reporter);

}  // namespace hemera::pulses
