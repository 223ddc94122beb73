// A reconstructed object, such as a jet or a lepton.
#pragma once

#include "jit/ir/traced_values.hpp"
#include "physics/kinematics/momentum.hpp"

namespace hemera {

constexpr int electron_code = 11;
constexpr int muon_code = 13;

struct RecoObject {
    Momentum momentum;
    /// The measured charge, or 0 if it is not known.
    Real charge = 0;
    /// This is 1 for a tagged object, and else 0.
    Real tag = 0;
    /// A kernel cannot drop an object at some points only, so it marks the object as absent there.
    Mask is_present{true};
    /// This is `electron_code` or `muon_code` for a lepton whose flavour is known, and else 0.
    Real flavour = 0;
    /// The tagger's output, if the object's kind has `tag_scores`.
    Real score = 0;
    /// The values of the kind's `fields`.
    Reals fields{};
};

/// A momentum outside any trace, in plain numbers.
inline FourVector<double> constant_momentum(const Momentum& p) {
    return {p.e.constant(), p.x.constant(), p.y.constant(), p.z.constant()};
}

}  // namespace hemera
