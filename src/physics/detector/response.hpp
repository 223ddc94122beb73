// The shapes of transfer functions: the distribution of a measured energy or pT, given the true particle.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>

#include "physics/detector/formula_scope.hpp"

namespace hemera {

/// Each call gives another uniform number in (0, 1).
using RandomSource = std::function<Real()>;

/// Two independent standard normal numbers, by the Box-Muller transform.
std::array<Real, 2> normal_numbers(Real first_uniform, Real second_uniform);

/// The shape of a transfer function: how a measured value is distributed, given the truth.
class Response {
  public:
    struct Draw {
        Real measured;
        /// The Monte Carlo weight of the draw. It is 1 on average, and exactly 1 outside a kernel.
        Real weight = 1;
    };
    struct Moments {
        Real mean;
        Real sigma;
    };

    virtual ~Response() = default;
    /// The probability density in `measured`, in 1/GeV.
    virtual Real density(Real measured, const TruthValues& truth) const = 0;
    /// Draws a measured value, with at most three random numbers.
    virtual Draw draw(const TruthValues& truth, const RandomSource& random) const = 0;
    /// The mean and the width of the measured value. They only guide the importance sampling, and may be rough.
    virtual Moments moments(const TruthValues& truth) const = 0;
    /// A hash of whatever the response has read from other files.
    virtual std::uint64_t digest() const { return 0; }
};

/// Reads the shape from a `transfer` table, and returns null for a delta function. `handlers` read the table's other
/// keys.
std::unique_ptr<const Response> read_response(const Entry& table, Entry::Handlers handlers, const FormulaScope& scope);

/// Reads a response from a histogram of the measured minus the true value (y) against the true value (x).
std::unique_ptr<const Response> histogram_response(const std::filesystem::path& file, const std::string& name);

}  // namespace hemera
