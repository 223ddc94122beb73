// Finds the values such as "scan:[240, 365]" among the entries of a TOML card and of the command line.
#pragma once

#include "input/runs/runs.hpp"

namespace hemera {

/// A scanned value is named by its dotted key, with its place after it if it stands in a list, as in
/// "collider.energies[2]". A model's parameter goes by its own name.
class CardScan {
  public:
    explicit CardScan(const CardSources& sources);

    /// There are no points if at most a model's parameters are scanned, which the model does itself.
    const std::vector<ScanPoint>& points() const { return points_; }
    /// The sources with a number in place of each scan.
    CardSources sources_at(const ScanPoint& point) const;

  private:
    struct Scanned {
        Entry entry;
        bool is_in_file;
    };

    void collect(const Entry& entry, bool is_in_file);

    CardSources sources_;
    /// The entries that hold a scan, in the order in which they are read.
    std::vector<Scanned> scanned_;
    std::vector<ScanPoint> points_;
};

}  // namespace hemera
