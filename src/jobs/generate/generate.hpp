// The job behind `hemera generate`: integrates a card's processes to a cross section or a decay width, and writes
// unweighted events.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "jobs/generate/weight_summary.hpp"
#include "numerics/integrate/unweighting.hpp"
#include "physics/amplitude/precision.hpp"
#include "physics/collider/card.hpp"
#include "physics/decays/decay_overweights.hpp"
#include "physics/histograms/histogram.hpp"
#include "physics/process/diagram.hpp"
#include "runtime/dispatch/journalled_run.hpp"
#include "runtime/machine/machine.hpp"

namespace hemera {

struct GenerateFiles {
    std::filesystem::path events = "events.lhe.gz";
    /// A saved grid, which takes the place of the integration.
    std::optional<std::filesystem::path> grid{};
    /// The file to which the adapted grid is written.
    std::optional<std::filesystem::path> save_grid{};
    std::vector<std::filesystem::path> pdf_folders{};
    JournalChoice journal{};
    /// The number of events that later runs will make from the saved grid. More justify a longer adaptation.
    std::size_t planned_events = 0;
};

struct GenerateResult {
    /// For a decay the estimates are widths in GeV. Otherwise they are cross sections in pb.
    bool is_decay;
    /// For each of the integral's parts, the names of the subprocesses that share its amplitude.
    std::vector<std::vector<std::string>> subprocesses;
    Integral integral;
    std::size_t events = 0;
    UnweightedPoints::Summary unweighting{};
    WeightSummary weights{};
    DecayOverweights decay_overweights{};
    HistogramSet histograms{};
    std::uint64_t seed = 0;
    /// The text of the card, with every default filled in.
    std::string card{};

    struct LeadingDiagram {
        Diagram diagram;
        std::string subprocess;
        /// The diagram's share of the integral, as estimated by the adapted weight of its group of channels. The group
        /// includes the diagrams that differ from this one by an exchange of like particles.
        double share;
    };
    /// The diagrams with the greatest shares, in falling order.
    std::vector<LeadingDiagram> diagrams{};
};

/// The result as JSON, without the card and the further weights. An event file's header holds this text too.
std::string summary_json(const GenerateResult& result);

/// The other ranks of an MPI job stay after a run only if they know that another follows.
struct PlaceInJob {
    Ranks* ranks = nullptr;
    bool is_last = true;

    /// Precedes each part of a run. A run with a bias has two.
    void announce(bool has_further_part) const {
        if (ranks != nullptr) ranks->expect_further_run(has_further_part || !is_last);
    }
};

/// Integrates the card's processes and writes its number of unweighted events. Every MPI rank must call this, and only
/// rank 0 gets a result.
std::optional<GenerateResult> generate(const Card& card, const GenerateFiles& files, Precision precision,
                                       Machine& machine, Reporter& reporter, const PlaceInJob& place = {});

}  // namespace hemera
