// Samples the mass of a core and the momenta of its decay products.
#pragma once

#include <vector>

#include "numerics/flow/flow_tracer.hpp"
#include "physics/jets/jet_topology.hpp"

namespace hemera {

/// An object serves one trace.
class CoreDecay {
  public:
    /// Draws the masses and the angles. The core must outlive this object.
    CoreDecay(FlowTracer& flow, const Core& core);

    Real mass() const { return mass_; }
    /// The density in the core's ds / (2 pi) dPhi_2, and likewise in those of its products. It is zero if they are too
    /// heavy.
    Real density() const { return density_; }
    /// Writes the momenta of the core's legs to their places among those of all legs.
    void place(const Momentum& momentum, Momenta& legs) const;

  private:
    const Core* core_;
    Real mass_;
    Real density_ = 1;
    /// The polar angle as (1 - cos theta) / 2, and the azimuth over 2 pi.
    Real polar_unit_;
    Real azimuth_unit_;
    std::vector<CoreDecay> products_;
};

}  // namespace hemera
