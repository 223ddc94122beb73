// The `derive` job: completes a card with the detector that simulated events and their partons show.
#pragma once

#include "io/tables/table.hpp"
#include "jobs/mem/weigh_card.hpp"
#include "physics/derivation/derivation.hpp"

namespace hemera {

struct DeriveRequest {
    TableSource simulation;
    std::filesystem::path output;
    std::optional<std::filesystem::path> plot;
};

struct DeriveResult {
    /// Of the entries in all files, the selected ones are either fitted, held out, or left out as unusable.
    std::size_t entries = 0;
    std::size_t fitted = 0;
    std::size_t held_out = 0;
    std::size_t unusable = 0;
    derivation::Derivation derived{};
    /// The text of the new card, and the plots of all checks.
    std::string card{};
    Figure figure{};
};

DeriveResult derive(const WeighCard& card, const DeriveRequest& request, Reporter& reporter);

}  // namespace hemera
