// The table of amplitudes. Workers encode blocks of its rows, so that the leader has only to append them.
#pragma once

#include "core/support/bytes.hpp"
#include "core/support/files.hpp"
#include "jobs/pulses/pulse_fitter.hpp"

namespace hemera::pulses {

/// The columns of numbers, under their names. The column `status` holds the numbers of PulseStatus.
using AmplitudeArrays = std::vector<std::pair<std::string, std::vector<double>>>;

/// What a worker must know to encode rows.
struct AmplitudeFormat {
    enum class Encoding : std::uint8_t { csv, gzipped_csv, numbers };

    Encoding encoding = Encoding::numbers;
    bool has_channels = false;
    /// Text then has only the digits that tell floats apart.
    bool is_single_precision = false;

    static auto fields(auto& self) { return std::tie(self.encoding, self.has_channels, self.is_single_precision); }
};

/// The name of the column with a crossing's amplitude: amplitude_m1, amplitude, amplitude_p1 and so on.
std::string amplitude_name(int crossing);

Bytes encode_rows(const PulseCard& card, const AmplitudeFormat& format, FittedBlock block);

class AmplitudeTable {
  public:
    /// Writes a file, which appears whole or not at all. Its name decides the encoding.
    AmplitudeTable(const PulseCard& card, AmplitudeFormat format, const std::filesystem::path& path);
    /// Fills in arrays.
    AmplitudeTable(const PulseCard& card, AmplitudeFormat format, AmplitudeArrays& arrays);

    const AmplitudeFormat& format() const { return format_; }
    void append(std::string_view encoded_rows);
    void finish();

  private:
    void write_cells(const ListValues& columns);

    AmplitudeFormat format_;
    std::vector<Field> fields_;
    /// Exactly one of these three takes the rows.
    std::optional<PendingFile> text_;
    std::unique_ptr<TableWriter> tree_;
    AmplitudeArrays* arrays_ = nullptr;
};

}  // namespace hemera::pulses
