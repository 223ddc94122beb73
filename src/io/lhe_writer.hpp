#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "io/event.hpp"
#include "support/files.hpp"

namespace hemera {

struct LheRun {
    struct Process {
        double cross_section;
        double error;
    };

    std::string version;
    /// Elements of the header, by tag. Their text may be anything.
    std::vector<std::pair<std::string, std::string>> header;
    std::array<int, 2> beams;
    std::array<double, 2> energies;
    int lhapdf_id;
    double greatest_weight;
    /// Numbered from 1.
    std::vector<Process> processes;
};

/// A Les Houches event file, version 3.0 (arXiv:1405.1067), gzipped if its name ends in .gz.
/// The mean of its event weights is the cross section.
class LheWriter {
  public:
    explicit LheWriter(const std::filesystem::path& path);

    void begin(const LheRun& run);
    bool is_gzipped() const { return gzipped_; }
    /// Formats and compresses events. Many threads and ranks may do so at once: gzip members can simply follow each
    /// other.
    static std::string encode(const std::vector<Event>& events, bool gzipped);
    void write(std::string_view encoded) { file_.write(encoded); }
    /// Only now does the file get its name.
    void finish();

  private:
    std::string encode(std::string text) const;

    PendingFile file_;
    bool gzipped_;
};

}  // namespace hemera
