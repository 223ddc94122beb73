// `hemera pulses --estimate`: it measures the noise and the pulse in data, and writes a card with them.
#pragma once

#include "jobs/pulses/waveform_reader.hpp"

namespace hemera::pulses {

struct EstimateRequest {
    /// What has no data is taken from the given card.
    std::optional<TableSource> isolated_pulses;
    std::optional<TableSource> empty_triggers;
    std::filesystem::path output;
};

struct EstimateResult {
    /// The numbers of waveforms that were used, and of those that were unusable, saturated or of another gain.
    std::size_t pulses = 0;
    std::size_t empty = 0;
    std::size_t skipped = 0;
    /// The table of channels lies beside the card. There is none if the waveforms and the card have no channels.
    std::size_t channels = 0;
    std::filesystem::path channel_table{};
};

EstimateResult estimate_card(const PulseCard& card, const EstimateRequest& request, Reporter& reporter);

}  // namespace hemera::pulses
