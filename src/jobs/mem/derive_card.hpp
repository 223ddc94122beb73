// The card that `derive` reads: its table [derive], and stand-ins for the parts that are yet to be measured.
#pragma once

#include "io/tables/table.hpp"
#include "jobs/mem/weigh_card.hpp"
#include "physics/derivation/derivation.hpp"

namespace hemera {

struct DeriveCard {
    /// The simulation shows which objects have tags and scores.
    DeriveCard(const WeighCard& given, const TableSource& simulation, Reporter& reporter);

    std::unique_ptr<TableReader> open(const TableSource& simulation) const;

    /// The given card, completed so that it can read and select events.
    WeighCard reading;
    /// The table [derive], which is empty if the card has none.
    Entry table;
    derivation::Settings settings;
    /// The share of the events that only test the fits.
    double held_out = 0.2;

  private:
    void read_kept(const Entry& list);
    void complete(const Entry& object, const TableSource& simulation, Reporter& reporter);
};

}  // namespace hemera
