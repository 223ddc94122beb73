// The derived parameters of a fit, and its yields in named ranges. Their errors follow from the parameters' covariance
// by linear propagation, with exact derivatives.
#pragma once

#include "jobs/fit/fit_result.hpp"
#include "jobs/fit/fitted_sample.hpp"

namespace hemera {

struct QuotedValue {
    std::string name;
    double value;
    double error;
};

struct RangeYields {
    std::string range;
    /// For each sample, the yield of each term of its outermost sum, and then the total.
    std::vector<QuotedValue> yields{};
};

std::vector<QuotedValue> derived_values(const FitCard& card, const SampleModel& any_model, const FitResult& result);

std::vector<RangeYields> yields_in_ranges(const FitCard& card, const std::vector<FittedSample>& samples,
                                          const FitResult& result);

}  // namespace hemera
