#pragma once

#include "weigh/topology.hpp"

// The distributions that the variables of a weight are drawn from.
namespace hemera {

/// Each part takes its share of the unit interval.
struct CauchyMixture {
    struct Part {
        Real centre;
        Real width;
        double share;
    };

    /// For a peak's squared mass: its poles; and, with that share, a broad part for what lies off them.
    static CauchyMixture of(const Peak& peak, double broad_share);

    Real sample(Real unit) const;
    Real density(Real x) const;

    std::vector<Part> parts;
};

/// A positive number whose logarithm is logistic. Its tails are longer than a Gaussian's, so weights stay bounded.
struct LogLogistic {
    Real median;
    Real scale;

    Real sample(Real unit) const;
    Real density(Real x) const;
};

}  // namespace hemera
