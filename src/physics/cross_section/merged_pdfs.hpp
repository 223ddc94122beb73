// The ratios of PDFs in the weight of an MLM sample, which carry each parton from the scale of one emission to the
// next.
#pragma once

#include "physics/cross_section/cross_section.hpp"

namespace hemera {

/// Traces the product of the ratios of a point that has this initial state. `fractions` are the momentum fractions of
/// its two incoming partons. As in MadEvent, the product is 0 if a PDF vanishes in a denominator.
Real trace_pdf_ratios(const Collider& collider, const CrossSection& integrand, Real initial_state,
                      std::array<Real, 2> fractions);

}  // namespace hemera
