// Reads waveforms from any table, in blocks. A waveform is a field for each sample, or one field of lists.
#pragma once

#include "core/support/reporter.hpp"
#include "io/tables/table.hpp"
#include "jobs/pulses/pulse_card.hpp"
#include "physics/calorimeter/pulse_fit.hpp"
#include "runtime/device/sweep.hpp"

namespace hemera::pulses {

struct WaveformBlock {
    /// The place of the first waveform in its table, counted from 0.
    std::uint64_t first_entry = 0;
    /// The input of the plan of pulse_plan.hpp. An unusable waveform is all zeros.
    ListValues arrays{};
    /// The number of each waveform's channel, or NaN. This is empty if the table has no channels.
    std::vector<double> channels{};
    /// Each waveform is `ok`, or says why it is unusable.
    std::vector<PulseStatus> statuses{};

    std::size_t size() const { return statuses.size(); }
    static auto fields(auto& self) { return std::tie(self.first_entry, self.arrays, self.channels, self.statuses); }
};

class WaveformReader {
  public:
    /// To estimate a pulse or the noise, a waveform may have more samples than the card, and any channel.
    WaveformReader(const TableSource& source, const PulseCard& card, PulseCard::Use use, Reporter& reporter);

    std::size_t samples() const { return samples_; }
    bool has_channels() const { return has_channels_; }
    double fraction_read() const { return table_->fraction_read(); }
    /// Returns up to `count` waveforms. The block is empty at the end of the table.
    WaveformBlock next(std::size_t count);

  private:
    std::vector<std::size_t> sample_fields() const;
    std::size_t read_lists(std::size_t count, TableBlock& block);
    void check_values(const TableBlock& places, WaveformBlock& block);
    void find_channels(WaveformBlock& block);
    void reject(WaveformBlock& block, std::size_t row, PulseStatus status, const std::string& fault);

    const PulseCard& card_;
    PulseCard::Use use_;
    Reporter& reporter_;
    std::unique_ptr<TableReader> table_;
    std::vector<std::size_t> chosen_;
    std::size_t samples_ = 0;
    bool has_lists_ = false;
    bool has_channels_ = false;
    std::uint64_t entries_ = 0;
    std::size_t faults_ = 0;
};

/// Reads up to `most` waveforms in blocks of `block_size`. Without a source, it makes that many from the card.
void for_each_block(const std::optional<TableSource>& source, const PulseCard& card, std::size_t most,
                    std::size_t block_size, Reporter& reporter, const std::function<void(WaveformBlock)>& take);

/// The word that stands for a status in tables and messages.
std::string_view name_of(PulseStatus status);

}  // namespace hemera::pulses
