// The `smear` job: passes generated events through the fast detector simulation, to give events that `weigh` can read.
#pragma once

#include "io/tables/table.hpp"
#include "jobs/mem/weigh_card.hpp"

namespace hemera {

struct SmearRequest {
    TableSource events;
    std::filesystem::path output;
    /// The name of the hypothesis whose `objects` and `fakes` apply. If it is empty, the card's usual ones do.
    std::string hypothesis;
    /// The file is read again and again until this many events are selected. With 0, it is read once.
    std::size_t wanted = 0;
    /// The text of the TableRecord that is stored with the output.
    std::string record{};
};

struct SmearResult {
    /// The number of events that were tried. An entry counts again each time the file is read.
    std::size_t entries = 0;
    std::size_t selected = 0;
    std::size_t unusable = 0;
    /// The number of times that the file was read.
    std::size_t passes = 0;
    /// The sum of the selected events' weights over that of all usable events.
    double acceptance = 0;
};

/// Passes the generated events of an LHE or HepMC3 file through the card's detector, and writes those that it selects.
SmearResult smear(const WeighCard& card, const SmearRequest& request, Reporter& reporter);

}  // namespace hemera
