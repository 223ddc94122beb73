#include "physics/amplitude/stability.hpp"

#include <cmath>
#include <cstddef>
#include <vector>

namespace hemera {

namespace {

// These limits come from comparisons with double precision. With k = E^2 / |p^2 - m^2 + i m Gamma|, rounding errors in
// a denominator grow by a factor of up to 8 k. If the denominators are exact, those in the numerators still grow by
// about sqrt(k).
constexpr double most_cancellation_in_single = 2e4;
constexpr double most_cancellation_in_mixed = 1e6;
/// The limit on the product of E / m over the massive vector bosons. Single diagrams grow as this, and then cancel.
constexpr double most_longitudinal_growth = 1e4;

constexpr std::size_t propagators_per_call = 8;

struct LineSizes {
    /// The sum of the physical energies of the line's legs, which is E in the formula for k.
    Real energy;
    Complex inverse_denominator;
};

/// Gives the greatest k among the lines, or `greatest` if that is greater.
Real greatest_cancellation(Real greatest, const std::vector<LineSizes>& lines) {
    for (const auto& [energy, inverse] : lines)
        greatest = max(square(energy) * (abs(inverse.re) + abs(inverse.im)), greatest);
    return greatest;
}

}  // namespace

Mask is_unstable(const Skeleton& skeleton, const Momenta& momenta, const InverseDenominators& inverses,
                 Precision precision) {
    HEMERA_EXPECT(precision != Precision::full);
    Subroutine<Real(Real, const std::vector<LineSizes>&)> cancellation(greatest_cancellation);
    Real greatest = 1;
    std::vector<LineSizes> lines;
    for (const auto& [denominator, inverse] : inverses) {
        Real energy = 0;
        for (const LegIndex leg : denominator.legs) energy += momenta[leg].e;
        lines.push_back({energy, inverse});
        if (lines.size() < propagators_per_call) continue;
        greatest = cancellation(greatest, lines);
        lines.clear();
    }
    greatest = cancellation(greatest, lines);

    Real growth = 1;
    for (const LegIndex leg : skeleton.all_legs()) {
        const Particle& particle = skeleton.leg_particle(leg);
        if ((particle.spin == 3 || particle.spin == 4) && particle.mass != 0)
            growth *= momenta[leg].e * parameter(1 / std::abs(particle.mass));
    }
    return greatest > (precision == Precision::mixed ? most_cancellation_in_mixed : most_cancellation_in_single) ||
           growth > most_longitudinal_growth;
}

}  // namespace hemera
