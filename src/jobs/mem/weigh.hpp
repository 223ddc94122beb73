// The `weigh` job: the matrix element method (Kondo, hep-ex/0508035). An event's weight under a hypothesis is the
// integral of PDFs x |M|^2 x transfer functions over all parton momenta that could have given it.
// docs/theory/mem-jacobians.md writes the integral out.
#pragma once

#include "io/tables/table.hpp"
#include "jobs/mem/analysis.hpp"
#include "jobs/mem/observed_event.hpp"
#include "numerics/integrate/pass.hpp"
#include "physics/amplitude/precision.hpp"
#include "runtime/dispatch/journalled_run.hpp"
#include "runtime/machine/machine.hpp"

namespace hemera {

struct WeighFiles {
    TableSource events;
    std::filesystem::path weights = "weights.csv";
    std::vector<std::filesystem::path> pdf_folders{};
    JournalChoice journal{};
    /// The text of the TableRecord that is stored with the weights.
    std::string record{};
};

struct WeighResult {
    std::map<WeightStatus, std::size_t> entries_by_status;
    /// The accepted cross sections in pb, each with the name of its weight's column. This is empty unless the card
    /// normalises the weights.
    std::vector<std::pair<std::string, Estimate>> cross_sections;
    double evaluations = 0;
    /// The time that the events took, without start-up and normalisation.
    double seconds = 0;
};

/// Weighs each event of a file under each hypothesis. Every MPI rank must call this. Only rank 0 reads and writes the
/// files, and gets a result.
std::optional<WeighResult> weigh(const Analysis& analysis, const WeighFiles& files, Precision precision,
                                 Machine& machine, Reporter& reporter);

}  // namespace hemera
