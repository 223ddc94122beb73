// The Poisson likelihood of one bin. With the count n and the expectation nu, which is the density's integral over the
// bin times the number of events, the bin adds half its deviance to -ln L:
//
//     nu - n + n ln(n / nu).
//
// A template of limited size is itself a measurement. Each of its bins gets a free factor, with a Poisson constraint
// from the simulated events there (Barlow and Beeston, Comput. Phys. Commun. 77 (1993) 219). These factors are not
// parameters of the fit: for each bin they follow from one equation.
#pragma once

#include "jobs/fit/binning.hpp"

namespace hemera {

struct BinTerm {
    /// The bin's term of ln L.
    Real log_likelihood;
    /// sqrt(variance) ln(nu), whose gradient is the bin's share in the scatter of the gradient of ln L.
    Real score;
};

BinTerm bin_term(const SampleModel& model, const Binning& binning, Scope& scope, const BinRow<Real>& row);

/// Computes what a binned sample's model expects in each bin.
class BinExpectations {
  public:
    struct InBin {
        double events;
        /// The variance of `events` from the templates' statistical errors.
        double variance;
        /// For each template with errors, the number of unweighted simulated events that its content is worth.
        Numbers worths;
        /// Their factors as they fit the bin's count, and the expectation with those factors.
        Numbers factors;
        double adjusted_events;
    };

    BinExpectations(const SampleModel& model, const Binning& binning);

    std::vector<InBin> at(const Numbers& parameters, const BinRows& rows) const;

  private:
    const SampleModel& model_;
    std::shared_ptr<const Program> program_;
};

}  // namespace hemera
