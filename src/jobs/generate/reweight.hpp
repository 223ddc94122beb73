// The job behind `hemera reweight`: adds weights for other scales, PDFs and model parameters to an existing event file.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "jobs/generate/weight_summary.hpp"
#include "physics/amplitude/precision.hpp"
#include "physics/collider/card.hpp"
#include "runtime/dispatch/dispatcher.hpp"

namespace hemera {

struct ReweightFiles {
    std::filesystem::path events;
    std::filesystem::path output;
    std::vector<std::filesystem::path> pdf_folders;
};

struct ReweightResult {
    std::size_t events = 0;
    /// The mean of the events' own weights.
    double mean = 0;
    WeightSummary weights;
};

/// Copies an LHE file, and adds the weights that the card's [weights] table asks for. Every MPI rank must call this,
/// and only rank 0 gets a result.
std::optional<ReweightResult> reweight(Card card, const ReweightFiles& files, Precision precision,
                                       Dispatcher& dispatcher, Reporter& reporter);

}  // namespace hemera
