// Derives the table [met]: which convention describes MET best, its resolution, and the spectrum of the recoil.
#pragma once

#include "core/support/reporter.hpp"
#include "physics/derivation/selection_probe.hpp"

namespace hemera::derivation {

struct MetFit {
    MetConvention convention;
    /// The keys `kind`, `includes_lost` and `covariance`.
    std::vector<Piece> pieces;
};

/// Fits a round Gaussian to MET's error under each of the conventions, and takes the likeliest. The first wins a tie.
MetFit fit_met(const Simulation& simulation, const std::vector<MetConvention>& conventions);

/// Fits Student's t in two dimensions to the total pT of the partons and the extra objects. The fit does not undo the
/// selection, which depends on the recoil only through the partons' boost.
std::optional<Piece> fit_recoil(const Simulation& simulation, Reporter& reporter);

}  // namespace hemera::derivation
