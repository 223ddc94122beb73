// Numbers that are the same for all sweeps of a plan on lists, such as one for each module of a detector.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "jit/ir/traced_values.hpp"

namespace hemera::lists {

/// A few rows beyond the last may be read too, and have its value.
class Constants {
  public:
    explicit Constants(std::vector<double> values);
    /// Takes one number of each thing, as in `Constants(modules, &Module::thickness)`.
    template <class Thing, class Member>
    Constants(const std::vector<Thing>& things, const Member& member) : Constants(numbers_of(things, member)) {}

    Real operator[](Real row) const;

  private:
    template <class Thing, class Member>
    static std::vector<double> numbers_of(const std::vector<Thing>& things, const Member& member) {
        std::vector<double> values(things.size());
        std::ranges::transform(things, values.begin(),
                               [&](const Thing& thing) { return static_cast<double>(std::invoke(member, thing)); });
        return values;
    }

    jit::Table table_;
    /// The rows at which the value changes. If they are few, comparing with them is quicker than a gather.
    std::vector<std::size_t> changes_;
};

/// Several whole numbers for each row. They share as few doubles as they can, since each of those costs a gather.
class WholeConstants {
  public:
    /// `fields[k][row]` is the number k of that row.
    explicit WholeConstants(const std::vector<std::vector<std::uint32_t>>& fields);

    Reals operator[](Real row) const;

  private:
    struct Place {
        std::size_t word;
        unsigned lowest_bit;
        unsigned bits;
    };

    std::vector<Constants> words_;
    std::vector<Place> places_;
};

/// Some of the bits of a whole number below 2^52.
Real bits_of(Real whole, unsigned lowest_bit, unsigned bits);

}  // namespace hemera::lists
