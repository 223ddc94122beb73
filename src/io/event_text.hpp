#pragma once

#include <string>
#include <tuple>
#include <vector>

#include "io/event.hpp"

// The parts of event files, as text.
namespace hemera {

struct RunRecord {
    struct Process {
        double cross_section;
        double error;

        static auto fields(auto& self) { return std::tie(self.cross_section, self.error); }
    };

    std::string version;
    /// Elements of the header, by tag. Their text may be anything.
    std::vector<std::pair<std::string, std::string>> header;
    /// The second is 0 in a decay.
    std::array<int, 2> beams;
    std::array<double, 2> energies;
    int lhapdf_id;
    double greatest_weight;
    /// Numbered from 1.
    std::vector<Process> processes;

    /// What events need of it, on other ranks.
    static auto fields(auto& self) { return std::tie(self.beams, self.energies, self.processes); }
};

/// Les Houches event files, version 3.0 (arXiv:1405.1067).
std::string lhe_opening(const RunRecord& run);
std::string lhe_events(const std::vector<Event>& events);
std::string lhe_closing();

/// HepMC3's format Asciiv3 (arXiv:1912.08005).
std::string hepmc3_opening(const RunRecord& run);
std::string hepmc3_events(const RunRecord& run, const std::vector<Event>& events, std::size_t first_number);
std::string hepmc3_closing();

}  // namespace hemera
