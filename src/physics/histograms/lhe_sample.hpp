// Reads from the header of an LHE file what its weights mean: their names, and their normalisation.
#pragma once

#include <filesystem>

#include "io/events/event_text.hpp"

namespace hemera {

struct LheSample {
    explicit LheSample(const std::filesystem::path& events);

    /// The factor that turns an event's weight into its part of the cross section.
    double normalisation(double events, double sum_of_weights) const;

    std::vector<NamedWeight> weights;
    bool is_decay = false;
    /// The sum of the processes' cross sections, XSECUP.
    double cross_section = 0;
    /// Whether IDWTUP says that the mean of the weights is the cross section.
    bool claims_mean = false;
};

}  // namespace hemera
