// Chooses the two beams of a collision from a card's [collider] table, and checks that each setting applies to them.
#pragma once

#include "physics/collider/beam.hpp"
#include "physics/collider/card.hpp"

namespace hemera {

struct ChosenBeams {
    std::array<Beam, 2> beams;
    /// The energy in the beams' centre-of-mass frame, without their spread.
    double sqrt_s;
    /// exp(y), where y is the rapidity of that frame in the laboratory.
    double boost;
};

/// Fills in the card's beams, energy and PDFs where it leaves them open. Unless both beams are protons with one PDF,
/// each mirrored subprocess becomes two. Those whose bosons a lepton cannot radiate are removed.
ChosenBeams choose_beams(Card& card, const Model& model, std::vector<Subprocess>& subprocesses, Reporter& reporter);

/// Whether a value of the card's key `pdf` names a PDF set, and not one of `spectrum_names`.
bool is_pdf_set(const std::string& name);

/// The beams, their energies and their spectra in words, for the log.
std::string describe_beams(const Card& card);

}  // namespace hemera
