// The job `fit`: a maximum-likelihood fit of a card's densities to data, and toy experiments that test it.
#pragma once

#include "core/support/reporter.hpp"
#include "io/plots/figure.hpp"
#include "jobs/fit/calibrated_fit.hpp"
#include "jobs/fit/goodness.hpp"
#include "jobs/fit/quoted_values.hpp"
#include "jobs/fit/restarts.hpp"
#include "runtime/machine/machine.hpp"

namespace hemera {

struct FitFiles {
    /// The data of those samples that name no file of their own.
    std::optional<TableSource> data{};
    std::optional<std::filesystem::path> plot{};
    /// The table that gets one row for the fit of each toy.
    std::optional<std::filesystem::path> toy_fits{};
    /// The table that gets the events of one toy.
    std::optional<std::filesystem::path> toy_events{};
    /// The table that gets the sWeights of each entry.
    std::optional<std::filesystem::path> sweights{};
    /// The JSON file that gets the fit as a workspace of pyhf.
    std::optional<std::filesystem::path> workspace{};
    /// Whether FitOutcome::figure is filled in even if no plot is written, as a report needs.
    bool keeps_figure = false;
};

struct ToyStudy {
    /// The mean and the standard deviation of (fitted - true) / error over the valid fits.
    struct Pulls {
        double mean = 0;
        double width = 0;
    };

    /// The number of toys whose fit is valid.
    std::size_t valid = 0;
    /// The pulls of each parameter, in the card's order.
    std::vector<Pulls> pulls{};
};

struct FitOutcome {
    /// The fit of the data. It is absent if there are only toys.
    std::optional<FitResult> fit;
    /// That fit after the calibration, if the card names one and the fit is valid.
    std::optional<CalibratedFit> calibrated;
    /// The next three lists are empty unless the fit is valid.
    std::vector<QuotedValue> derived;
    std::vector<RangeYields> yields;
    std::vector<Goodness> goodness;
    std::vector<LocalMinimum> minima;
    std::uint64_t events = 0;
    std::size_t evaluations = 0;
    /// The time taken to read the data and to compile.
    double setup_seconds = 0;
    /// The time taken to find the minimum and the Hessian, without MINOS and profiles.
    double fit_seconds = 0;
    std::optional<ToyStudy> toys;
    Figure figure;
};

/// Fits the data, if there are any, and then makes the toys that were asked for. Every rank must call this, and only
/// rank 0 gets the outcome.
std::optional<FitOutcome> fit(const FitCard& card, const FitFiles& files, Machine& machine, Ranks& ranks,
                              Reporter& reporter);

}  // namespace hemera
