// Gives the decaying particles of an event masses from their line shapes, and keeps momentum conserved.
//
// In a hadron collision, each keeps its three-momentum in the partons' rest frame, and the incoming partons bring the
// energy that is needed. So all other particles stay as they are, and jets still pass their cuts. Where the energy is
// fixed, as in a lepton collision or inside a resonance of the event record, all three-momenta are scaled by one factor
// instead.
//
// The masses are weighed by what they change in the production's phase space, flux and parton luminosity. The
// production's amplitude is taken to stay the same.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "core/support/item_random.hpp"
#include "io/events/event.hpp"
#include "physics/decays/line_shape.hpp"
#include "physics/decays/rest_frame.hpp"

namespace hemera {

/// An event's particles in the partons' rest frame.
struct PartonicEvent {
    /// `beam_energies` are 0 for beams that are no hadrons. It is an InputError if momentum is not conserved.
    PartonicEvent(const Event& event, const std::array<double, 2>& beam_energies);

    RestFrame frame;
    double energy = 0;
    /// The momentum and the mass of each particle of the record.
    std::vector<FourVector<double>> momenta;
    std::vector<double> masses;
    /// The places of the one or two incoming particles in the record.
    std::array<std::size_t, 2> incoming{};
    /// The shares of their beams' energies that the partons have. They are 0 if the partonic energy is fixed.
    std::array<double, 2> fractions{};
};

/// Gives two particles that collide in their rest frame another total energy. They keep their directions.
void set_collision_energy(FourVector<double>& first, FourVector<double>& second, double total,
                          const std::array<double, 2>& masses);

struct ShiftedParent {
    /// Its place in the record.
    std::size_t place;
    const LineShape* shape;
};

/// Changes the masses and momenta in both views of the event.
void shift_masses(PartonicEvent& partonic, Event& event, std::span<const ShiftedParent> parents, ItemRandom& random);

}  // namespace hemera
