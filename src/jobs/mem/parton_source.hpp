// Reads the partons and the weight of each simulated event, for `derive`.
#pragma once

#include "jobs/mem/analysis.hpp"
#include "jobs/mem/branch_map.hpp"
#include "physics/derivation/truth_event.hpp"

namespace hemera {

class PartonSource {
  public:
    /// `settings` is the card's table [derive].
    PartonSource(std::unique_ptr<TableReader> table, const Entry& settings, const DetectorSetup& setup,
                 Reporter& reporter);

    /// Moves on to the next entry of the file.
    void advance() { table_->next(entry_); }
    /// The present entry's weight and partons. There is no result if one of their values is absent or not finite.
    std::optional<derivation::TruthEvent> event() const;
    std::string place() const { return table_->place(); }

  private:
    void map_partons(const Entry* table);
    derivation::Parton parton_of(double pdg, const derivation::Vector& momentum) const;

    const DetectorSetup& setup_;
    std::unique_ptr<TableReader> table_;
    FieldChoice fields_;
    Quantities partons_;
    std::optional<Quantity> weight_;
    TableEntry entry_;
};

}  // namespace hemera
