// Sums products of eikonal factors over the colour orderings of a process, at leading colour.
#pragma once

#include <vector>

#include "physics/kinematics/momentum.hpp"

namespace hemera {

/// The coloured particles of a process, all taken as outgoing. There are as many quarks as antiquarks.
struct ColouredParticles {
    struct Particle {
        Momentum momentum;
        int flavour;
    };

    std::vector<Particle> quarks;
    std::vector<Particle> antiquarks;
    std::vector<Particle> gluons;
};

/// The invariant |p . q|, kept away from zero.
Real pair_invariant(const Momentum& p, const Momentum& q);

/// Each quark a is joined to an antiquark b by a chain of gluons, which gives s(a, b) / (s(a, 1) s(1, 2) ... s(n, b)).
/// Without quarks, the gluons form a ring. The work grows as 3^n and not as n!, since the sum goes by subsets of the
/// gluons (Held and Karp, J. SIAM 10 (1962) 196).
Real antenna_sum(ColouredParticles particles);

}  // namespace hemera
