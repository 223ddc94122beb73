// Filled histograms, with their statistical errors and their further weights.
#pragma once

#include <span>

#include "core/support/reporter.hpp"
#include "io/events/event_text.hpp"
#include "physics/histograms/definition.hpp"

namespace hemera {

struct Histogram {
    /// The integral over each slot, and its variance.
    struct Contents {
        std::vector<double> values;
        std::vector<double> variances;
    };

    HistogramDefinition definition;
    /// The points' own weight comes first, and then each further one.
    std::vector<Contents> by_weight;
};

struct HistogramSet {
    std::vector<Histogram> histograms{};
    std::vector<NamedWeight> weights{};
    std::string unit = "pb";

    struct Band {
        std::vector<double> low;
        std::vector<double> high;
    };
    /// The least and the greatest value of each slot among all scales. There is none without scale weights.
    std::optional<Band> scale_band(const Histogram& histogram) const;
    /// Warns of histograms that are empty, or whose formulas are not numbers somewhere.
    void warn_of_losses(Reporter& reporter) const;
};

/// The places of all histograms' sums in one list. For one histogram after the other, it holds the values of the slots
/// and then their variances. Each of these is a run of numbers, with one for each weight.
class HistogramSums {
  public:
    /// Throws an InputError if the list would be too long. The definitions must outlive this object.
    HistogramSums(const HistogramDefinitions& definitions, std::size_t further_weights);

    std::size_t size() const { return starts_.back() * weights_; }
    std::size_t weights() const { return weights_; }
    /// These give the place for the points' own weight.
    std::size_t value(std::size_t histogram, std::size_t slot) const { return (starts_[histogram] + slot) * weights_; }
    std::size_t variance(std::size_t histogram, std::size_t slot) const {
        return value(histogram, (starts_[histogram + 1] - starts_[histogram]) / 2 + slot);
    }
    /// Takes the histograms out of such a list, and multiplies them by the factor.
    std::vector<Histogram> histograms(std::span<const double> sums, double factor) const;

  private:
    const HistogramDefinitions& definitions_;
    std::size_t weights_;
    std::vector<std::size_t> starts_{0};
};

}  // namespace hemera
