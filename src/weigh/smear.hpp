#pragma once

#include "weigh/weigh_card.hpp"

namespace hemera {

struct SmearResult {
    std::size_t entries = 0;
    std::size_t selected = 0;
    std::size_t unusable = 0;
    /// Of the usable events' weights.
    double acceptance = 0;
};

/// Passes the generated events of an LHE or HepMC3 file through the card's detector, and writes those that it selects.
SmearResult smear(const WeighCard& card, const std::filesystem::path& events, const std::filesystem::path& output,
                  Reporter& reporter);

}  // namespace hemera
