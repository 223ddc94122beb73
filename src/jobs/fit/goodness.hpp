// Tests whether the fitted model describes the data, by a chi-squared over bins.
//
// Fitting makes the residuals smaller, but by less than one degree of freedom for each parameter if the fit knows more
// than these bins do (Chernoff and Lehmann, Ann. Math. Statist. 25 (1954) 579). So the number of degrees of freedom is
// the statistic's own mean: the number of bins, minus the sum of the variances of their fitted expectations in units of
// the variances of their contents.
#pragma once

#include "jobs/fit/fit_result.hpp"
#include "jobs/fit/fitted_sample.hpp"

namespace hemera {

struct Goodness {
    std::string sample;
    /// The observable of an unbinned sample's projection, or all those of a binned sample.
    std::string observable;
    double chi2 = 0;
    double degrees_of_freedom = 0;
    /// It is NaN if the fit leaves too few degrees of freedom for a test.
    double p_value = NAN;
};

/// A binned sample gets one test of all its bins, and an unbinned one a test for each observable.
std::vector<Goodness> goodness_of(const FittedSample& sample, const FitResult& result);

/// The chance of a greater chi-squared. The degrees of freedom need not be a whole number.
double chi2_tail(double chi2, double degrees_of_freedom);

}  // namespace hemera
