// Repeats a fit from other starts, so that a poor start does not decide the result.
#pragma once

#include "core/support/reporter.hpp"
#include "jobs/fit/minimiser.hpp"

namespace hemera {

struct LocalMinimum {
    FitResult result;
    /// How far its -ln L is above the least, in the units in which 0.5 is one error.
    double rise = 0;
    /// The number of starts that have led to it.
    std::size_t starts = 1;
};

struct RestartedFit {
    /// The best valid fit, or else the first.
    std::unique_ptr<Minimiser> best;
    /// The different valid minima, with the best first. The list is empty without restarts.
    std::vector<LocalMinimum> minima{};
    std::vector<std::string> warnings{};
};

/// Fits from the card's start, and from `card.restarts` others that follow from the seed. The observables of the
/// `models` suggest where a parameter without limits may lie.
RestartedFit fit_with_restarts(Likelihood& likelihood, const FitCard& card, const std::deque<SampleModel>& models,
                               Reporter& reporter);

}  // namespace hemera
