// The frame in which the polarisations of a process are defined, which the card's me_frame names.
#pragma once

#include <memory>

#include "physics/amplitude/matrix_element.hpp"
#include "physics/collider/card.hpp"
#include "physics/kinematics/legs.hpp"

namespace hemera {

/// The legs in whose rest frame a subprocess's matrix element is evaluated. There are none if the partonic frame will
/// do, as it does without polarisations. It is an InputError if the frame leaves a polarisation undefined.
LegSet polarisation_frame(const Card& card, const Model& model, const Subprocess& subprocess);

/// Makes a matrix element that evaluates `inner` in the rest frame of these legs.
std::unique_ptr<MatrixElement> in_rest_frame_of(LegSet frame, std::unique_ptr<MatrixElement> inner);

}  // namespace hemera
