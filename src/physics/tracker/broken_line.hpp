// Fits a helix with multiple scattering to a track's hits, as two broken lines: one across the field and one along it
// (Blobel, Nucl. Instrum. Meth. A566 (2006) 14).
#pragma once

#include <vector>

#include "physics/tracker/space.hpp"

namespace hemera::tracker {

struct FittedHit {
    Position position;
    /// The axes of the hit's module, and its variances along them.
    Position u;
    Position v;
    Real variance_u;
    Real variance_v;
    /// The material of its layer along the module's normal.
    Real radiation_lengths;
};

/// The point nearest to the beam is (d0 sin phi, -d0 cos phi, z0).
struct TransverseFit {
    Real phi;
    Real d0;
    Real q_over_pt;
};

struct TransverseCovariance {
    TransverseFit variance;
    Real phi_d0;
    Real phi_q_over_pt;
    Real d0_q_over_pt;
};

struct LongitudinalFit {
    Real cot_theta;
    Real z0;
    Real var_cot_theta;
    Real var_z0;
    Real cov_cot_theta_z0;
};

struct TrackFit {
    TransverseFit transverse;
    TransverseCovariance covariance;
    LongitudinalFit longitudinal;
    Real chi2;
    Real ndf;
};

/// There must be three hits or more, from the inside, which span less than a whole turn.
TrackFit fit_broken_line(const Tracker& tracker, const std::vector<FittedHit>& hits);

}  // namespace hemera::tracker
