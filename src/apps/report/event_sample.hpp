// Reads an LHE file for a report: its cross section, and the observables and scale weights of its events.
#pragma once

#include <filesystem>
#include <functional>

#include "apps/report/observables.hpp"

namespace hemera::report {

class EventSample {
  public:
    /// The name stands in the legends.
    EventSample(std::string label, std::filesystem::path events);

    /// Gets an event's own weight followed by its scale weights, and its observables.
    using Visit = std::function<void(const std::vector<double>&, const std::map<Observable, double>&)>;
    /// Visits the file's first events, up to `most`.
    void read(std::size_t most, const Visit& visit, Reporter& reporter) const;
    std::size_t scale_weights() const { return scale_ids_.size(); }

    std::string name;
    /// This is "pb", or "GeV" for decays. It is "share" if the file states no cross section, and the total is then 1.
    std::string unit = "share";
    double total = 1;
    double error = 0;

  private:
    std::filesystem::path events_;
    std::vector<std::string> scale_ids_;
    std::optional<FourVector<double>> lepton_beams_;
};

}  // namespace hemera::report
