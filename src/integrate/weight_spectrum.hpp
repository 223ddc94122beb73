#pragma once

#include <map>

namespace hemera {

/// How an integral is spread over the sizes of its weights, in narrow logarithmic bins.
class WeightSpectrum {
  public:
    static int bin_of(double weight);
    static double lower_edge(int bin);

    void add(double weight) { sums_[bin_of(weight)] += weight; }
    void add(const WeightSpectrum& other);

    /// The lowest bin at whose lower edge the weights' excess is at most that fraction of their sum.
    int ceiling(double excess_fraction) const;

  private:
    std::map<int, double> sums_;
};

}  // namespace hemera
