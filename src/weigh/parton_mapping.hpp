#pragma once

#include "weigh/densities.hpp"
#include "weigh/variables.hpp"

namespace hemera {

/// What a kernel is told of the object behind a seen leg. An exact leg needs only its direction and energy.
struct Sighting {
    Direction direction;
    /// The true energy of an exact leg; and else the median of those to try.
    Real energy;
    /// Of the logarithm of the kinetic energies to try.
    Real scale{};
    Real measured{};
    Real least{};
    Real greatest{};
};

struct TotalPt {
    Real x;
    Real y;
    /// Of the covariance.
    std::array<Real, 3> cholesky{};
};

/// The outgoing momenta behind an observed event.
struct PartonPoint {
    Momenta momenta;
    /// Of prod d^3p / 2E and the delta function of the total pT, per measured polar angle and azimuth of the seen legs.
    /// A narrow peak adds pi M Gamma, which makes its area from the amplitude at the pole.
    Real volume;
    /// The transfer functions, and the MET's Gaussian if no variable follows that.
    Real likelihood;
    /// Elsewhere all may be NaN.
    Mask is_valid;
};

/// `sightings` has an entry for each leg. Each call of `unit` adds a dimension.
PartonPoint map_to_partons(const Topology& topology, const Variables& variables, const MetModel& met,
                           const std::vector<Sighting>& sightings, const TotalPt& total, const RandomSource& unit);

}  // namespace hemera
