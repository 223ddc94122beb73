#include "physics/amplitude/traced_choice.hpp"

#include <algorithm>
#include <numeric>
#include <span>

namespace hemera {

namespace {

constexpr std::size_t weights_per_call = 16;

Reals running_sums(Real start, Reals weights) {
    for (Real& weight : weights) weight = start += weight;
    return weights;
}

Real add_count_below(Real count, Real target, const Reals& sums) {
    for (const Real& sum : sums) count += select(sum < target, 1, 0);
    return count;
}

Reals ones_where_equal(Real index, Reals candidates) {
    for (Real& candidate : candidates) candidate = select(equal(index, candidate), 1, 0);
    return candidates;
}

}  // namespace

TracedChoice::TracedChoice() : accumulate_(running_sums), count_below_(add_count_below), compare_(ones_where_equal) {}

Real TracedChoice::draw(const Reals& weights, Real random) {
    HEMERA_EXPECT(!weights.empty());
    std::vector<Reals> sums;
    Real total = 0;
    for (std::size_t first = 0; first < weights.size(); first += weights_per_call) {
        const std::span part = std::span(weights).subspan(first, std::min(weights_per_call, weights.size() - first));
        total = sums.emplace_back(accumulate_(total, {part.begin(), part.end()})).back();
    }
    sums.back().pop_back();
    const Real target = random * total;
    Real index = 0;
    for (const Reals& part : sums) index = count_below_(index, target, part);
    return index;
}

Reals TracedChoice::indicators(Real index, std::size_t count) {
    Reals candidates;
    for (std::size_t i = 0; i < count; ++i) candidates.emplace_back(static_cast<double>(i));
    return compare_(index, candidates);
}

}  // namespace hemera
