// A parton-level event, as event files hold it. Momenta are in GeV.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "core/math/four_vector.hpp"

namespace hemera {

/// An event as the Les Houches accord has it (hep-ph/0109068).
struct Event {
    enum Status : std::int8_t { incoming = -1, outgoing = 1, resonance = 2 };

    struct Particle {
        int pdg = 0;
        int status = outgoing;
        /// The indices of the first and the last mother are counted from 1, and 0 stands for none.
        std::array<int, 2> mothers{};
        std::array<int, 2> colours{};
        FourVector<double> momentum{};
        double mass = 0;
        /// The value 9 stands for an unknown helicity.
        int helicity = 9;
        /// The scale at which a shower starts from an outgoing particle of a merged sample, and 0 in other samples.
        /// The collision energy marks a particle that is not to be matched with a jet.
        double shower_scale = 0;
        /// The proper lifetime times c, in millimetres.
        double lifetime = 0;
    };

    /// A ratio of one PDF at two scales in the weight of a merged event. The beam's factorisation scale takes the place
    /// of either scale if it is lower.
    struct PdfRatio {
        std::size_t beam;
        /// The PDG code to look up in a proton.
        int flavour;
        double momentum_fraction;
        double numerator_scale;
        double denominator_scale;
    };

    /// The scales at which alpha_s and the PDFs were taken, if they are not all equal to `scale`.
    struct Scales {
        /// This is 0 if `scale` stands for all of them.
        double renormalisation = 0;
        /// These are for the partons from the first and from the second beam.
        std::array<double, 2> factorisation{};
        /// Each of these replaces the renormalisation scale in one power of alpha_s.
        std::vector<double> emissions{};
        std::vector<PdfRatio> pdf_ratios{};
    };

    int process = 1;
    double weight = 0;
    double scale = 0;
    double alpha_qed = 0;
    double alpha_s = 0;
    std::vector<Particle> particles{};
    std::int64_t number = 0;
    /// The further weights, in the order of RunRecord::weights.
    std::vector<double> weights{};
    Scales scales{};
};

/// The external particles of one event, incoming ones first.
struct ExternalPoint {
    static ExternalPoint of(const Event& event);

    /// Messages use this to say where the event stands in its file.
    std::string place;
    std::vector<FourVector<double>> momenta{};
    /// The PDG codes are empty if the file names no particles.
    std::vector<int> pdgs{};
    std::size_t incoming = 0;
};

}  // namespace hemera
