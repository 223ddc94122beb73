// Plans the first of two stages of unweighting (Danziger, Janssen, Schumann and Siegert, arXiv:2109.11964).
//
// A point with the estimated weight s gets its exact weight w only with the probability p = s / threshold, or 1 if
// that is less. It then counts as w / p. This Russian roulette leaves every mean as it is, however poor the estimate.
#pragma once

#include <tuple>

namespace hemera {

struct Roulette {
    /// No roulette is played if this is 0.
    double threshold = 0;
    /// The floor on p, which bounds w / p where the estimate is far too low.
    double least_probability = 1;
    /// The expected share of all points that get an exact weight.
    double survival = 1;

    static auto fields(auto& self) { return std::tie(self.threshold, self.least_probability, self.survival); }
};

/// The sizes of an integrand's weights, modelled as log-normal. That predicts a ceiling from few points.
struct WeightModel {
    /// The mean size, with the points that fail the cuts counted as zero.
    double mean = 0;
    /// The share of the points that pass the cuts.
    double acceptance = 1;
    /// The variances of log(s) and of log(w / s).
    double variance_of_estimate = 0;
    double variance_of_ratio = 0;

    /// The roulette with a threshold of that many times the mean weight of the points that pass the cuts.
    Roulette roulette_at(double relative_threshold) const;
    /// The weight above which the share `overweight` of the integral lies, after the roulette.
    double ceiling(const Roulette& roulette, double overweight) const;
    /// The mean of the squared weight after the roulette.
    double mean_square(const Roulette& roulette) const;
    /// The roulette that makes an unweighted event cheapest, if a point costs 1 and an exact weight `relative_cost`.
    Roulette best_roulette(double relative_cost, double overweight) const;
};

}  // namespace hemera
