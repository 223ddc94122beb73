// Describes one beam: its particle, its energy and polarisation, and how it gives a particle to the collision.
#pragma once

#include <array>
#include <cstdint>

namespace hemera {

constexpr int proton = 2212;
/// The proton's mass in GeV, rounded as in MadEvent.
constexpr double proton_mass = 0.938;

/// The distribution of the energy fraction that a beam gives to the collision. beam_spectra.hpp has the formulas.
enum class BeamSpectrum : std::uint8_t { none, isr, eva, eva_pt, iww, edff, chff, partons };
/// Their names in the card's key `pdf`, in the same order. Partons go by the name of their PDF set.
constexpr std::array<const char*, 7> spectrum_names{"none", "isr", "eva", "eva_pt", "iww", "edff", "chff"};

struct Beam {
    /// Whether the incoming particle has only a fraction of the beam's energy.
    bool radiates() const { return spectrum != BeamSpectrum::none; }
    /// Whether the incoming particle is the beam's own, and not a parton or boson from it.
    bool collides_itself() const { return spectrum == BeamSpectrum::none || spectrum == BeamSpectrum::isr; }
    bool has_partons() const { return spectrum == BeamSpectrum::partons; }
    bool has_effective_bosons() const { return spectrum == BeamSpectrum::eva || spectrum == BeamSpectrum::eva_pt; }
    /// Whether the spectrum is one half of the joint flux of two protons that stay apart.
    bool is_ultraperipheral() const { return spectrum == BeamSpectrum::edff || spectrum == BeamSpectrum::chff; }
    /// Whether the helicities of the incoming particle are not equally likely.
    bool resolves_helicities() const { return polarisation != 0 || has_effective_bosons(); }

    /// The PDG code of the beam's particle.
    int particle = 0;
    BeamSpectrum spectrum = BeamSpectrum::none;
    /// The mean energy in the laboratory, in GeV.
    double energy = 0;
    /// The share of right-handed particles less that of left-handed ones.
    double polarisation = 0;
    /// The standard deviation of the energy, relative to its mean.
    double spread = 0;
    /// E + |pz| of the beam, in GeV. A radiated particle's fraction refers to this.
    double light_cone = 0;
};

}  // namespace hemera
