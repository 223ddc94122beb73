// Draws an azimuth preferably where a rough estimate of the integrand is large. That follows a factor, such as MET's
// Gaussian, which picks short arcs out of the ellipse of an unseen momentum. Those arcs move with the other variables,
// so a VEGAS grid follows them poorly.
#pragma once

#include <functional>

#include "jit/ir/traced_values.hpp"
#include "physics/kinematics/momentum.hpp"

namespace hemera {

/// The momenta centre + first cos(azimuth) + second sin(azimuth).
struct MomentumEllipse {
    Momentum at(Real cosine, Real sine) const { return centre + first * cosine + second * sine; }

    Momentum centre;
    Momentum first;
    Momentum second;
};

/// A positive estimate of how much a momentum adds to the integral, up to a common factor.
using Appeal = std::function<Real(const Momentum&)>;

struct AimedAzimuth {
    Real azimuth;
    /// The uniform density over the one that the azimuth was drawn from.
    Real jacobian;
};

/// Cuts the ellipse into equal arcs, and picks one by the appeal of its middle. Without an appeal the azimuth is
/// uniform.
AimedAzimuth draw_azimuth(const MomentumEllipse& ellipse, const Appeal& appeal, Real uniform);

}  // namespace hemera
