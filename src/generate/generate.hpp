#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "device/device.hpp"
#include "generate/card.hpp"
#include "integrate/unweighting.hpp"

namespace hemera {

struct GenerateFiles {
    std::filesystem::path events = "events.lhe.gz";
    /// A grid to start from, and one to write.
    std::optional<std::filesystem::path> grid{};
    std::optional<std::filesystem::path> save_grid{};
    std::vector<std::filesystem::path> pdf_folders{};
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
};

/// Integrates the card's processes and writes its number of unweighted events.
GenerateResult generate(const Card& card, const GenerateFiles& files, Device& device, const Dispatcher& dispatcher,
                        Reporter& reporter);

}  // namespace hemera
