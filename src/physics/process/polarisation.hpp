// Restricts a particle to some of its helicities, in MadGraph's syntax (Buarque Franzosi, Mattelaer, Ruiz and Shil,
// arXiv:1912.01725).
#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "physics/model/model.hpp"

namespace hemera {

/// The set of helicities that a particle may have. A helicity is a whole number from -3 to 3, and a fermion's +-1/2
/// and +-3/2 are written as +-1 and +-3. The default allows all of them.
class Polarisation {
  public:
    Polarisation() = default;
    /// Parses what stands between the braces in "z{0}" or "t{L}".
    explicit Polarisation(std::string_view text);

    /// Whether a polarisation was written at all.
    bool is_set() const { return bits_ != 0; }
    bool allows(int helicity) const { return bits_ == 0 || (bits_ >> bit_of(helicity) & 1U) != 0; }
    /// A number that differs between any two polarisations, for hashing.
    unsigned key() const { return bits_; }
    /// Gives the particle's allowed helicities, in the order -3, 3, -2, 2, -1, 1, 0. It is an InputError if the
    /// particle's spin is not supported, or if it lacks a helicity that was asked for.
    std::vector<int> helicities(const Particle& particle) const;
    /// Gives the helicities in braces, as in "{-1,1}", or an empty text if none was written.
    std::string text() const;

    auto operator<=>(const Polarisation&) const = default;

  private:
    /// The helicities -2 to 2 have the lowest five bits, and -3 and 3 the next two.
    static int bit_of(int helicity) { return helicity == -3 ? 5 : (helicity == 3 ? 6 : helicity + 2); }

    std::uint8_t bits_ = 0;
};

}  // namespace hemera
