// Finds the subprocesses of the events in a file, whatever program made it.
#pragma once

#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "physics/decays/event_decayer.hpp"

namespace hemera {

/// What tells the subprocess of an event.
struct EventKind {
    static EventKind of(const Event& event);

    std::vector<int> outgoing() const { return {pdgs.begin() + static_cast<std::ptrdiff_t>(incoming), pdgs.end()}; }

    /// The incoming and then the outgoing particles, in the order of the record.
    std::vector<int> pdgs;
    std::size_t incoming = 0;
    int process = 0;

    auto operator<=>(const EventKind&) const = default;
    static auto fields(auto& self) { return std::tie(self.pdgs, self.incoming, self.process); }
};

/// An event that fits none of the card's subprocesses gets one of its own flavours, as the real emissions of an NLO
/// sample need. That has the rules of its process with one more power of g_s, or else MadGraph's default orders.
class FileProduction {
  public:
    /// Each kind comes with the place of its first event. The model must outlive this object.
    FileProduction(const Card& card, const Model& model, const DecayCatalogue& catalogue,
                   const std::vector<std::pair<EventKind, std::string>>& kinds, Reporter& reporter);

    std::vector<const AmplitudeClass*> classes() const;
    EventDecayer::Origin origin_of(const Event& event) const;

  private:
    std::vector<AmplitudeClass> classes_;
    /// The places count among the external particles here. A kind whose decays need no spins has no entry.
    std::map<EventKind, EventDecayer::Origin> origins_;
};

}  // namespace hemera
