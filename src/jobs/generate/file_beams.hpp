// Reads from the header of an event file what its <init> block does not tell of the beams.
#pragma once

#include <array>

#include "io/events/lhe_copy.hpp"

namespace hemera {

/// It comes from Hemera's card or MadGraph's run card in the header. A file with neither has plain beams.
struct FileBeams {
    FileBeams(const LheHeader& header, const std::filesystem::path& path);

    bool is_polarised() const { return polarisations[0] != 0 || polarisations[1] != 0; }

    /// A neutrino beam with its natural handedness counts as 0, as it does in a card.
    std::array<double, 2> polarisations{};
    bool has_effective_bosons = false;
    /// Whether the beams have ISR, effective bosons, equivalent photons, or two different PDFs.
    bool has_other_densities = false;
};

}  // namespace hemera
