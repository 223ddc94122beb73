// Lists the proxy keys of a topology, each with a guess of its weight that takes no integral.
#pragma once

#include "jobs/mem/assigner.hpp"

namespace hemera {

/// Every Assignment::proxy_key that may have a possible assignment. The guess of its weight is the product of the
/// probabilities of its tags, the factors of its extra objects, and how near its objects come to the resonances'
/// masses. A guess is positive, compares keys of one topology only, and steers the sampling but never enters a result.
struct RankedKeys {
    /// Lists the keys, but stops once there are more than `most`.
    static RankedKeys of(const Assigner& assigner, std::size_t most);

    std::size_t size() const { return guesses.size(); }
    ObjectOfLeg operator[](std::size_t key) const {
        const std::span own = std::span(objects).subspan(key * legs, legs);
        return {own.begin(), own.end()};
    }

    std::size_t legs;
    /// The object of each leg, for one key after the other.
    std::vector<std::uint8_t> objects{};
    std::vector<double> guesses{};
};

}  // namespace hemera
