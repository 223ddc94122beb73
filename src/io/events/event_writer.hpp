// Writes generated events to an LHE, HepMC3 or LHEH5 file, which appears whole or not at all.
#pragma once

#include <filesystem>
#include <optional>

#include "core/support/files.hpp"
#include "io/events/lheh5.hpp"

namespace hemera {

enum class EventFormat : std::uint8_t { lhe, hepmc3, lheh5 };

/// Formats and compresses blocks of events. No block depends on another, so many threads and ranks may encode at once.
struct EventEncoder {
    EventFormat format = EventFormat::lhe;
    bool is_gzipped = false;
    RunRecord run{};

    /// Appends a block for EventWriter::write().
    void append(Bytes& block, const std::vector<Event>& events, std::size_t first_number) const;

    static auto fields(auto& self) { return std::tie(self.format, self.is_gzipped, self.run); }
};

/// Writes HepMC3 if the name ends in .hepmc3 or .hepmc, LHEH5 if it ends in .hdf5 or .h5, and otherwise LHE. A further
/// .gz compresses a text file. The mean of the event weights is the cross section.
class EventWriter {
  public:
    explicit EventWriter(const std::filesystem::path& path);

    EventEncoder begin(const RunRecord& run);
    void write(std::string_view block) { lheh5_ ? lheh5_->write(block) : file_.write(block); }
    /// Completes the file, which appears under its name only now.
    void finish();

  private:
    void write_text(const std::string& text);

    EventFormat format_;
    bool is_gzipped_;
    PendingFile file_;
    std::optional<Lheh5Writer> lheh5_;
};

}  // namespace hemera
