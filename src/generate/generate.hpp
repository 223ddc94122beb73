#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "amplitude/precision.hpp"
#include "generate/card.hpp"
#include "integrate/unweighting.hpp"
#include "machine/machine.hpp"

namespace hemera {

struct GenerateFiles {
    std::filesystem::path events = "events.lhe.gz";
    /// A grid to start from, and one to write.
    std::optional<std::filesystem::path> grid{};
    std::optional<std::filesystem::path> save_grid{};
    std::vector<std::filesystem::path> pdf_folders{};
    JournalChoice journal{};
};

struct GenerateResult {
    struct Part {
        /// The subprocesses that share one amplitude.
        std::vector<std::string> subprocesses;
        Estimate estimate;
    };

    /// If so the estimates are widths in GeV, and else cross sections in pb.
    bool is_decay;
    std::vector<Part> parts;
    Integral integral;
    std::size_t events = 0;
    UnweightedPoints::Summary unweighting{};
    /// The mean of each named weight.
    std::vector<std::pair<std::string, double>> weights{};
};

/// Integrates the card's processes and writes its number of unweighted events. Every rank calls it, and rank 0 gets the
/// result.
std::optional<GenerateResult> generate(const Card& card, const GenerateFiles& files, Precision precision,
                                       Machine& machine, Reporter& reporter);

}  // namespace hemera
