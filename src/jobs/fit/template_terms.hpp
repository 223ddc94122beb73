// Takes a binned sample apart into the terms of HistFactory (Cranmer et al., CERN-OPEN-2012-016). Each term is a
// template in the bins of the data, times a number and some parameters.
#pragma once

#include "jobs/fit/sample_data.hpp"
#include "numerics/density/template.hpp"

namespace hemera {

struct TemplateTerm {
    /// Sums a histogram that has the template's edges into the bins of the data, and multiplies it by `factor`.
    Numbers in_bins(const Numbers& contents, double factor) const;

    const Template* source;
    Intervals bins;
    /// The template's `scale`, or else its entry in the `yields` of a sum.
    UserFormula size;
    /// The formula is multiplied by this number, which normalises the template under `yields`.
    double normalisation = 1;
    /// The indices of the parameters that are factors of the formula, each once.
    std::set<std::size_t> factors{};
    /// The indices of the parameters that enter it in any other way. They are all fixed.
    std::set<std::size_t> constants{};
};

/// It is an InputError, which speaks of a workspace, if the sample's likelihood is not exactly that of such terms.
std::vector<TemplateTerm> template_terms(const FitCard& card, const SampleModel& model, const SampleData& data);

}  // namespace hemera
