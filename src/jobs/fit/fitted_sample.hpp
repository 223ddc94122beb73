// Compares the data of one sample with its model in bins, for plots and for the goodness of fit.
#pragma once

#include "jobs/fit/likelihood.hpp"

namespace hemera {

/// The data and the expectation in each of some bins.
struct BinComparison {
    Numbers seen{};
    /// The sums of the squared weights of the data.
    Numbers squares{};
    Numbers expected{};
    /// The variances of the expectations that come from the limited size of templates.
    Numbers template_variances{};
};

/// One sample of a likelihood.
struct FittedSample {
    /// The number of events that the density is scaled to.
    double events(const Numbers& parameters, const Numbers& seen) const;

    const SampleModel& model;
    const SampleData& data;
    Likelihood& likelihood;
    std::size_t number;
};

/// The Poisson deviance of one bin, which is close to the square of a unit Gaussian even for few events (Baker and
/// Cousins, Nucl. Instrum. Meth. 221 (1984) 437).
double poisson_deviance(double seen, double expected);

}  // namespace hemera
