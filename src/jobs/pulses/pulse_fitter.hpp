// Compiles a card's fits, and turns a block of waveforms into a sweep and the finished sweep into results.
#pragma once

#include "jit/lists/list_plan.hpp"
#include "jobs/pulses/waveform_reader.hpp"
#include "physics/calorimeter/pulse_plan.hpp"
#include "runtime/dispatch/dispatcher.hpp"

namespace hemera::pulses {

/// A block of this many waveforms takes a core a few milliseconds.
constexpr std::size_t usual_block_size = 4096;

/// The results for a block of waveforms. A waveform whose status comes without numbers has NaN, and no zero has a sign.
struct FittedBlock {
    std::uint64_t first_entry = 0;
    std::vector<double> channels{};
    /// The amplitudes of each of the card's crossings.
    ListValues amplitudes{};
    std::vector<double> chi_squares{};
    std::vector<PulseStatus> statuses{};

    std::size_t size() const { return statuses.size(); }
    static auto fields(auto& self) {
        return std::tie(self.first_entry, self.channels, self.amplitudes, self.chi_squares, self.statuses);
    }
};

class PulseFitter {
  public:
    PulseFitter(const Calorimeter& calorimeter, const PulsePlanOptions& options, const Dispatcher& dispatcher);

    /// Takes the arrays out of the block.
    Sweep sweep_of(WaveformBlock& block) const;
    /// Takes the first output out of the sweep.
    static FittedBlock results_of(WaveformBlock block, Sweep& done);

    Recipe recipe{.columns = 0, .given = 0, .programs = {}};
};

}  // namespace hemera::pulses
