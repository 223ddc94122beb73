// Reads the final-state particles of generated events from an LHE or HepMC3 file.
#pragma once

#include "jobs/mem/branch_map.hpp"
#include "physics/detector/simulation.hpp"

namespace hemera {

class GeneratedParticles {
  public:
    static bool are_in(const TableReader& table);

    GeneratedParticles(FieldChoice& fields, const Model& model, const Detector& detector, Reporter& reporter);

    /// The final-state particles that the model knows. It returns nothing if a number is not finite, or an energy is
    /// not positive.
    std::optional<std::vector<TrueParticle>> of(const TableEntry& entry) const;

  private:
    const Model& model_;
    Reporter& reporter_;
    mutable bool has_warned_ = false;
    /// The places of the particles' fields in TableEntry::values.
    struct Slots {
        std::size_t pdg;
        std::size_t status;
        std::size_t energy;
        std::size_t px;
        std::size_t py;
        std::size_t pz;
        std::size_t mass;
        std::size_t helicity;
    };
    Slots slots_{};
};

}  // namespace hemera
