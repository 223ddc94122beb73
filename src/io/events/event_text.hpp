// Formats the opening, the events and the closing of LHE and HepMC3 files as text.
#pragma once

#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "io/events/event.hpp"

namespace hemera {

struct NamedWeight {
    /// A further weight varies the scales, the PDF or the model's parameters.
    enum class Kind : std::uint8_t { scales, pdf, parameters };

    std::string id;
    Kind kind = Kind::scales;
    /// The weight's scales are the event's own, multiplied by these two factors.
    double renormalisation = 1;
    double factorisation = 1;
    int lhapdf_id = 0;
    /// A PDF weight also names its set, how that set's members combine to an uncertainty, and its own member.
    std::string set{};
    std::string error_type{};
    int member = 0;

    static auto fields(auto& self) { return std::tie(self.id, self.kind); }
};

struct RunRecord {
    struct Process {
        double cross_section;
        double error;
        int number = 1;

        static auto fields(auto& self) { return std::tie(self.cross_section, self.error, self.number); }
    };

    std::string version;
    /// Each element of the header is a tag and its text. The text is escaped when it is written.
    std::vector<std::pair<std::string, std::string>> header;
    /// The PDG codes of the beams. In a decay, the second is 0.
    std::array<int, 2> beams;
    std::array<double, 2> energies;
    int lhapdf_id;
    double greatest_weight;
    std::vector<Process> processes;
    /// The further weights that each event has beside its own.
    std::vector<NamedWeight> weights{};
    /// Whether the mean of the events' weights is the cross section. Otherwise they have some other constant factor.
    bool has_weights_in_picobarn = true;
    /// The second beam's PDF, if it is not `lhapdf_id` too.
    std::optional<int> second_lhapdf_id{};

    /// Only these members are sent to other ranks, which need no more to format events.
    static auto fields(auto& self) { return std::tie(self.beams, self.energies, self.processes, self.weights); }
};

/// The value of IDWTUP in the Les Houches accord. With -4 the weights' mean is the cross section, and with -3 a reader
/// takes that from the header.
inline int weighting_strategy(const RunRecord& run) {
    return run.has_weights_in_picobarn ? -4 : -3;
}

/// These functions write Les Houches event files of version 3.0 (arXiv:1405.1067).
std::string lhe_opening(const RunRecord& run);
void append_lhe_events(std::string& text, const RunRecord& run, const std::vector<Event>& events);
/// Appends the same text as one gzip member. This is the quicker way if the events have further weights.
void append_gzipped_lhe_events(std::string& packed, const RunRecord& run, const std::vector<Event>& events);
std::string lhe_closing();
/// Escapes the text of an XML element. A '>' stays as it is where XML allows that, so that a process string remains
/// readable.
std::string xml_escaped(std::string_view text);

/// These functions write HepMC3's format Asciiv3 (arXiv:1912.08005).
std::string hepmc3_opening(const RunRecord& run);
void append_hepmc3_events(std::string& text, const RunRecord& run, const std::vector<Event>& events,
                          std::size_t first_number);
std::string hepmc3_closing();

}  // namespace hemera
