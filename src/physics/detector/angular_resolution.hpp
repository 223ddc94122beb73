// The Gaussian errors of an object's pseudorapidity and azimuth.
#pragma once

#include "physics/detector/transfer_function.hpp"

namespace hemera {

/// A difference of pseudorapidity and one of azimuth, in radians, or the standard deviations of these.
struct Angles {
    Real eta;
    Real phi;
};

/// The direction whose pseudorapidity and azimuth are greater by `shift`. A direction along a beam stays as it is.
Direction turned(const Direction& direction, const Angles& shift);

/// The key `angular_resolution` of a kind of object. The two errors are independent of each other, and of the energy's.
class AngularResolution {
  public:
    AngularResolution(const Entry& table, const FormulaScope& scope);

    /// The standard deviations for this particle. They are at most 1, since a formula such as 1/pt has no bound.
    Angles widths(const TruthValues& particle) const;
    /// The probability density of the measured minus the true angles. The azimuths are not taken modulo 2 pi.
    Real density(const Angles& error, const TruthValues& particle) const;
    /// Turns an object's momentum by a drawn error, with two random numbers. The object keeps its mass, and either its
    /// pT or its energy.
    Momentum smear(const Momentum& object, bool keeps_pt, const TruthValues& particle,
                   const RandomSource& random) const;

  private:
    jit::ParsedFormula eta_;
    jit::ParsedFormula phi_;
};

}  // namespace hemera
