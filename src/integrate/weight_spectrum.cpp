#include "integrate/weight_spectrum.hpp"

#include <cmath>

namespace hemera {

namespace {
constexpr double bins_per_octave = 16;
}

int WeightSpectrum::bin_of(double weight) {
    return static_cast<int>(std::floor(std::log2(weight) * bins_per_octave));
}

double WeightSpectrum::lower_edge(int bin) {
    return std::exp2(bin / bins_per_octave);
}

void WeightSpectrum::add(const WeightSpectrum& other) {
    for (const auto& [bin, sum] : other.sums_) sums_[bin] += sum;
}

int WeightSpectrum::ceiling(double excess_fraction) const {
    if (sums_.empty()) return 0;
    double total = 0;
    for (const auto& [bin, sum] : sums_) total += sum;
    double sum_above = 0;
    double count_above = 0;
    int bin = sums_.rbegin()->first;
    for (;; --bin) {
        if (const auto found = sums_.find(bin); found != sums_.end()) {
            sum_above += found->second;
            count_above += 2 * found->second / (lower_edge(bin) + lower_edge(bin + 1));
        }
        if (sum_above - count_above * lower_edge(bin) > excess_fraction * total) return bin + 1;
    }
}

}  // namespace hemera
